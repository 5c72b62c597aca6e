package backup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// observe reads the schedules' backups, in a number of requests that grows with kinds and pages.
func (f *Function) observe(ctx context.Context, schedules ...*v1alpha1.BackupSchedule) (plans []*plan, err error) {
	var timings []*policy.Timing
	byKind := map[schema.GroupVersionKind][]*plan{}
	for _, s := range schedules {
		p := newPlan(s)
		if plans = append(plans, p); p.invalid == nil {
			timings, byKind[templateKind(&s.Spec)] = append(timings, p.slots), append(byKind[templateKind(&s.Spec)], p)
		}
	}
	if err := policy.Resolve(ctx, f.env.Kube, timings); err != nil {
		return nil, err
	}
	return plans, kube.Each(f.env.Kube, slices.Collect(maps.Values(byKind)), func(plans []*plan) error {
		return errors.Join(f.observeBackups(ctx, plans), f.observeClaims(ctx, plans))
	})
}

// observeBackups reads for plans of one kind. It fails only if the server itself is unavailable.
func (f *Function) observeBackups(ctx context.Context, plans []*plan) error {
	c, gvk := f.env.Kube, templateKind(&plans[0].Spec)
	resource, cluster, err := kube.Jobs, "", error(nil)
	if gvk != kube.Jobs.GVR().GroupVersion().WithKind("Job") {
		resource, err = c.Discover(ctx, gvk, "")
	}
	if err == nil && plans[0].kind.shared {
		cluster, err = c.Identity(ctx)
	}

	type owner struct{ namespace, label string }
	type owned struct {
		*backup
		by *plan
	}
	owners, queries := map[owner]*plan{}, []kube.Query{}
	for _, p := range plans {
		p.resource, p.cluster = resource, cluster
		if p.cannotSee(err); err == nil {
			p.invalid = policy.CheckPlural(resource, p.Spec.Template.Resource)
		}
		if p.unseen == nil && p.invalid == nil {
			q := kube.Query{Namespace: p.Namespace, Selector: v1alpha1.LabelSchedule}
			if len(plans) == 1 {
				q.Selector += "=" + policy.ScheduleLabel(p.Name)
			}
			owners[owner{p.Namespace, policy.ScheduleLabel(p.Name)}], queries = p, append(queries, q)
		}
	}
	errs := map[string]error{}
	for q, found := range kube.Gather(ctx, c, resource, queries, func(o *object) (b owned, ok bool) {
		if b.by = owners[owner{o.Namespace, o.Labels[v1alpha1.LabelSchedule]}]; b.by != nil {
			b.backup, ok = b.by.read(o)
		}
		return b, ok
	}) {
		if errs[q.Namespace] = found.Err; kube.IsUnavailable(found.Err) && resource == kube.Jobs {
			return found.Err
		}
		for _, b := range found.Items {
			b.by.backups = append(b.by.backups, b.backup)
		}
	}
	for _, p := range owners {
		p.cannotSee(errs[p.Namespace])
		slices.SortFunc(p.backups, newestFirst)
	}
	if plans[0].kind.shared {
		observeDeleteRequests(ctx, c, slices.Collect(maps.Values(owners)))
	}
	if plans[0].kind.base != "" {
		observeIncrementals(ctx, c, resource, slices.Collect(maps.Values(owners)))
	}
	return nil
}

// observeIncrementals finds the bases that other schedules' backups, or those made by hand, build on.
func observeIncrementals(ctx context.Context, c *kube.Client, r kube.Resource, plans []*plan) {
	all := kube.Gather(ctx, c, r, namespacesOf(plans), func(o *object) (*object, bool) { return o, plans[0].kind.base.text(o.fields) != "" })
	for _, p := range plans {
		found := all[kube.Query{Namespace: p.Namespace}]
		p.cannotSee(found.Err)
		for _, o := range found.Items {
			if _, own := p.identify(o); !own {
				p.retention.bases[p.kind.base.text(o.fields)] = o.Name
			}
		}
	}
}

func namespacesOf(plans []*plan) (queries []kube.Query) {
	for _, p := range plans {
		queries = append(queries, kube.Query{Namespace: p.Namespace})
	}
	return queries
}

func (p *plan) cannotSee(err error) {
	switch {
	case errors.Is(err, kube.ErrNotInstalled), apierrors.IsNotFound(err):
		p.unseen = &policy.Health{Reason: "KindNotInstalled", Message: fmt.Sprintf("kind %s of %s is %v", p.Spec.Template.Kind, p.Spec.Template.APIVersion, kube.ErrNotInstalled)}
	case apierrors.IsForbidden(err):
		p.unseen = &policy.Health{Reason: "Forbidden", Message: err.Error() + `; see "Any other kind" in docs/backup.md`}
	case err != nil:
		p.unseen = &policy.Health{Reason: "ReadFailed", Message: err.Error()}
	}
}

func (f *Function) observeClaims(ctx context.Context, plans []*plan) error {
	plans = slices.DeleteFunc(slices.Clone(plans), func(p *plan) bool { return p.Spec.ClaimSelector == nil })
	query := func(p *plan) kube.Query { return kube.Query{Namespace: p.Namespace, Selector: p.claims.String()} }
	var queries []kube.Query
	for _, p := range plans {
		queries = append(queries, query(p))
	}
	all := kube.Gather(ctx, f.env.Kube, kube.Claims, queries, func(c *corev1.PersistentVolumeClaim) (volume, bool) {
		return volume{c.Name, c.CreationTimestamp.UTC()}, c.DeletionTimestamp == nil
	})
	for _, p := range plans {
		found := all[query(p)]
		switch p.volumes = found.Items; {
		case kube.IsUnavailable(found.Err):
			return found.Err
		case found.Err != nil:
			p.cannotSee(found.Err)
		case len(p.volumes) == 0:
			p.unmet = &policy.Health{Reason: "NoClaims", Message: "claimSelector matches no PersistentVolumeClaim, so nothing is backed up; correct it"}
		case len(p.volumes) > maxClaims:
			p.unmet = &policy.Health{Reason: "TooManyClaims", Message: fmt.Sprintf("claimSelector matches %d claims, and the limit is %d; split the schedule", len(p.volumes), maxClaims)}
		}
	}
	return nil
}
