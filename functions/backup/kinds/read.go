package kinds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// IsOfServersOwnKind reports whether the backups are of a kind that every API server has.
func (s *Series) IsOfServersOwnKind() bool {
	template := s.Spec.Template
	return s.Adapter.resource.TypeMeta() == metav1.TypeMeta{APIVersion: template.APIVersion, Kind: template.Kind}
}

// Read gives schedules of one kind their backups. It returns an error only to show an outage.
func Read(ctx context.Context, c *kube.Client, schedules []*Series) error {
	schedules = locateBackups(ctx, c, schedules)
	if len(schedules) == 0 {
		return nil
	}
	selector := v1alpha1.LabelSchedule
	if len(schedules) == 1 {
		selector += "=" + policy.ScheduleLabel(schedules[0].Name)
	}
	byName, byLabel := map[types.NamespacedName]*Series{}, map[types.NamespacedName]*Series{}
	var queries []kube.Query
	for _, s := range schedules {
		byName[types.NamespacedName{Namespace: s.Namespace, Name: s.Name}] = s
		byLabel[types.NamespacedName{Namespace: s.Namespace, Name: policy.ScheduleLabel(s.Name)}] = s
		queries = append(queries, kube.Query{Namespace: s.Namespace, Selector: selector, Slim: true})
	}

	gathered := gatherBackups(ctx, c, schedules, queries, func(o metav1.Object) *Series {
		return byLabel[types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetLabels()[v1alpha1.LabelSchedule]}]
	})
	for _, namespace := range gathered.Namespaces() {
		for _, b := range gathered.In(namespace, "") {
			if owner := byName[types.NamespacedName{Namespace: namespace, Name: b.owner}]; owner != nil {
				owner.Backups = append(owner.Backups, &b.Backup)
				owner.Invalid = cmp.Or(owner.Invalid, b.err)
			}
		}
	}
	for i, s := range schedules {
		s.NoteReadError(gathered.Err(queries[i]))
		slices.SortFunc(s.Backups, func(a, b *Backup) int { return retention.NewestFirst(a.Backup, b.Backup) })
	}
	observeRestores(ctx, c, schedules)
	if observeMore := schedules[0].Adapter.observeMore; observeMore != nil {
		observeMore(ctx, c, schedules)
	}
	return gathered.Failure(kube.IsUnavailable)
}

type ownedBackup struct {
	Backup
	// owner is the name of its schedule.
	owner string
	err   error
}

// An ownerFinder returns the schedule that an object's label names, or nil.
type ownerFinder func(metav1.Object) *Series

func gatherBackups(
	ctx context.Context, c *kube.Client, schedules []*Series, queries []kube.Query, ownerOf ownerFinder,
) kube.Gathered[*ownedBackup] {
	first := schedules[0]
	hasOwnOutcome := func(s *Series) bool { return s.Spec.Outcome != nil }
	if first.Adapter.gather != nil && first.IsOfServersOwnKind() && !slices.ContainsFunc(schedules, hasOwnOutcome) {
		return first.Adapter.gather(ctx, c, queries, ownerOf)
	}
	budgets := map[string]*reconcile.Budget{} // by namespace
	for _, s := range schedules {
		budgets[s.Namespace] = &reconcile.Budget{}
	}
	return kube.Gather(ctx, c, first.Resource, queries, func(o *fieldpath.Object) (*ownedBackup, bool) {
		return readOwned(ownerOf(o), o, budgets[o.Namespace])
	})
}

// readOwned runs a tenant's JSONPath inside a list that all tenants share, so its cost and its panics are bounded.
func readOwned(owner *Series, o *fieldpath.Object, ofNamespace *reconcile.Budget) (b *ownedBackup, keep bool) {
	if owner == nil {
		return nil, false
	}
	b = &ownedBackup{owner: owner.Name}
	if owner.Spec.Outcome == nil {
		b.Backup, keep = owner.read(o)
		return b, keep
	}
	ofNamespace.Spend(func() { b.Backup, keep = owner.read(o) })
	b.err = ofNamespace.Err()
	return b, keep || b.err != nil
}

// locateBackups finds out where one kind is served. It returns the schedules that may go on to read it.
func locateBackups(ctx context.Context, c *kube.Client, schedules []*Series) []*Series {
	first := schedules[0]
	resource := first.Adapter.resource
	var cluster string
	var err error
	if !first.IsOfServersOwnKind() {
		resource, err = c.Discover(ctx, TemplateKind(&first.Spec), "")
	}
	if err == nil && first.Adapter.IsSyncedFromBucket {
		cluster, err = c.Identity(ctx)
	}

	var located []*Series
	for _, s := range schedules {
		if err != nil {
			s.NoteReadError(err)
			continue
		}
		s.Resource = resource
		s.cluster = cluster
		s.Invalid = policy.CheckPlural(resource, s.Spec.Template.Resource)
		if s.Invalid == nil {
			located = append(located, s)
		}
	}
	return located
}

// observeIncrementals finds the bases that other schedules' backups, or those made by hand, build on.
func observeIncrementals(ctx context.Context, c *kube.Client, schedules []*Series) {
	type incremental struct{ name, base string }
	first := schedules[0]
	gathered := kube.Gather(ctx, c, first.Resource, NamespacesOf(schedules), func(o *fieldpath.Object) (incremental, bool) {
		base := first.Adapter.base.Text(o.Fields)
		return incremental{name: o.Name, base: base}, base != ""
	})
	for _, s := range schedules {
		s.NoteReadError(gathered.Err(kube.Query{Namespace: s.Namespace}))
		own := sets.New[string]()
		for _, b := range s.Backups {
			own.Insert(b.Name)
		}
		for _, other := range gathered.In(s.Namespace, "") {
			if !own.Has(other.name) {
				s.NeededBases[other.base] = other.name
			}
		}
	}
}

// NamespacesOf returns a query for the namespace of each schedule.
func NamespacesOf(schedules []*Series) []kube.Query {
	var queries []kube.Query
	for _, s := range schedules {
		queries = append(queries, kube.Query{Namespace: s.Namespace})
	}
	return queries
}

// NoteReadError makes an error the ReadFault, unless it is nil.
func (s *Series) NoteReadError(err error) {
	template := s.Spec.Template
	switch {
	case errors.Is(err, kube.ErrNotInstalled), apierrors.IsNotFound(err):
		message := fmt.Sprintf("kind %s of %s is %v", template.Kind, template.APIVersion, kube.ErrNotInstalled)
		s.ReadFault = &reconcile.Health{Reason: "KindNotInstalled", Message: message}
	case apierrors.IsForbidden(err):
		const advice = `; see "Any other kind" in docs/kinds/backupschedule.md`
		s.ReadFault = &reconcile.Health{Reason: "Forbidden", Message: err.Error() + advice}
	case err != nil:
		s.ReadFault = &reconcile.Health{Reason: "ReadFailed", Message: err.Error()}
	}
}
