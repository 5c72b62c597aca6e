package scale

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A Workload is a target as the command line deals with it. That takes no policy, and no running Upkeep.
type Workload struct {
	t     *target
	kinds map[kube.Resource][]string
	// Governed says that a policy in force has it as a target.
	Governed bool
}

// Workloads returns all that can be resized in a namespace, or in any, and a warning for each kind that could not be read.
func (f *Function) Workloads(ctx context.Context, policies []*policy.Scale, namespace string) (all []*Workload, warnings []error, err error) {
	kinds, err := f.env.Kube.Scalable(ctx)
	if err != nil {
		return nil, nil, err
	}
	kinds[kube.Autoscalers], kinds[kube.CronJobs] = []string{"hpa"}, []string{"cj"}
	a, q := &assembly{targets: map[identity]*target{}, scaled: newSurvey()}, kube.Query{Namespace: namespace}
	for r := range kinds {
		found := gather(ctx, f.env.Kube, r, q)[q]
		if kube.IsUnavailable(found.Err) && slices.Contains(builtIn, r) {
			return nil, nil, found.Err
		} else if found.Err != nil {
			warnings = append(warnings, found.Err)
		}
		for _, o := range found.Items {
			a.targetOf(o)
		}
	}
	w, err := f.observe(ctx, policies, nil, namespace)
	if err != nil {
		return nil, nil, err
	}
	governed := map[identity]bool{}
	for _, t := range w.targets {
		governed[t.objects()[0].subject()] = len(t.live()) > 0
	}
	for id, t := range a.targets {
		all = append(all, &Workload{t, kinds, governed[id]})
	}
	slices.SortFunc(all, func(a, b *Workload) int { return cmp.Compare(a.Ref().String(), b.Ref().String()) })
	return all, warnings, nil
}

// Ref is the workload's address.
func (w *Workload) Ref() kube.Ref { return w.t.ref() }

// Kept reports whether it is marked hands off.
func (w *Workload) Kept() bool { return w.t.kept() }

// Is reports whether it, or its autoscaler, goes by that name as kubectl takes it: web, deploy/web or deployments.apps/web.
func (w *Workload) Is(text string) bool {
	kind, name, typed := strings.Cut(strings.ToLower(text), "/")
	kind, group, _ := strings.Cut(kind, ".")
	return slices.ContainsFunc(w.t.objects(), func(o *object) bool {
		if !typed {
			return o.ref.Name == text
		}
		names := append([]string{strings.ToLower(o.ref.Kind), o.ref.Plural}, w.kinds[o.ref.Resource]...)
		return o.ref.Name == name && slices.Contains(names, kind) && strings.HasPrefix(o.ref.Group, group)
	})
}

// Original returns the saved size, or nothing if there is none.
func (w *Workload) Original() string {
	var sizes []string
	for _, o := range w.t.objects() {
		if o.hasSaved {
			sizes = append(sizes, o.format(o.saved))
		}
	}
	return strings.Join(sizes, ", ")
}

// Restore puts the saved size back, and says what changed. The slot stays recorded, so a policy leaves it until its next.
func (f *Function) Restore(ctx context.Context, w *Workload) (string, error) {
	return f.byHand(ctx, w.t, func(o *order) bool {
		_, o.hold = w.t.marks()
		o.rule = releaseRule
		return w.Original() != ""
	})
}

// Wake holds the workload at its original size until then, and says what changed.
func (f *Function) Wake(ctx context.Context, w *Workload, until time.Time) (string, error) {
	// First, or the function would see a hold without a reason, and end it.
	var annotate kube.Patch
	annotate.Metadata.Annotations = map[string]string{v1alpha1.AnnotationAwakeUntil: instant.Format(until)}
	if err := f.env.Kube.Patch(ctx, w.Ref(), annotate, nil); err != nil {
		return "", err
	}
	if o := w.t.workload; o != nil && o.shape == replicated && o.size.max == 0 && !o.hasSaved {
		return o.ref.String() + " stays at 0, since it has no saved size", nil
	}
	if !w.Governed { // no rule would follow the hold, and clear the saved size
		return f.Restore(ctx, w)
	}
	return f.byHand(ctx, w.t, func(o *order) bool {
		o.rule, o.hold = wakeRule, awake
		return w.Original() != ""
	})
}

// byHand carries out an order that no policy gave, if fill says that there is need.
func (f *Function) byHand(ctx context.Context, t *target, fill func(*order) bool) (change string, err error) {
	for range 2 * policy.Attempts {
		if gone, err := f.refresh(ctx, t); gone || err != nil {
			return "", cmp.Or(err, errors.New("it has just been deleted"))
		}
		o := &order{plan: &plan{Scale: &policy.Scale{}}, due: true}
		if err := t.damage(); err != nil || !fill(o) {
			return "", err
		}
		var steps []step
		steps, err = f.prepare(ctx, t, o)
		change = cmp.Or(change, describe(steps))
		if err == nil {
			err = take(ctx, f.env.Kube, steps)
		}
		if !kube.IsStale(err) {
			break
		}
	}
	return change, err
}
