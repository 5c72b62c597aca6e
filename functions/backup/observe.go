package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

type storedSchedule = policy.Stored[v1alpha1.BackupSchedule]

// An observation is what the namespaces of a pass share.
type observation struct {
	client    *kube.Client
	schedules []*Schedule
	followed  policy.Followed
	claims    kube.Gathered[claim]
	peers     kube.Gathered[peer]
	// kinds has a function for each kind, which gives all of its schedules their backups the first time that it is called.
	kinds map[schema.GroupVersionKind]func() error
}

// Observe reads all that it takes to decide for the schedules.
func Observe(ctx context.Context, env reconcile.Env, stored []storedSchedule) ([]*Schedule, error) {
	o, err := observeShared(ctx, env, stored)
	if err != nil {
		return nil, err
	}
	o.awaitBackups(ctx, o.schedules)
	for _, s := range o.schedules {
		o.complete(s)
	}
	return o.schedules, nil
}

// observeShared reads what is built into the API server, in a number of requests that grows with pages.
// Other kinds are left to awaitBackups, since the server that has them may be slow, or down.
func observeShared(ctx context.Context, env reconcile.Env, stored []storedSchedule) (*observation, error) {
	o := &observation{client: env.Kube, kinds: map[schema.GroupVersionKind]func() error{}}
	byKind := map[schema.GroupVersionKind][]*Schedule{}
	var sources []policy.Source
	var withClaims, withPeers []*Schedule
	for _, one := range stored {
		// The lists may be made ahead of the very pass in which a costly schedule is to be tried again.
		s := parseTemplate(one, reconcile.NewShare(one.Object, env.Now().Add(reconcile.LongestReadAhead)))
		o.schedules = append(o.schedules, s)
		if s.Invalid != nil || s.share.Err() != nil {
			continue
		}
		byKind[templateKind(&s.Spec)] = append(byKind[templateKind(&s.Spec)], s)
		sources = append(sources, policy.BackupSources(s.BackupSchedule)...)
		if s.Spec.ClaimSelector != nil {
			withClaims = append(withClaims, s)
		}
		if s.needsPeers() {
			withPeers = append(withPeers, s)
		}
	}

	var err error
	if o.followed, err = policy.ReadFollowed(ctx, env.Kube, sources); err != nil {
		return nil, err
	}
	o.claims = kube.Gather(ctx, env.Kube, kube.Claims, namespacesOf(withClaims), readClaim)
	o.peers = kube.Gather(ctx, env.Kube, policy.BackupSchedules, namespacesOf(withPeers), readPeer)
	if err := cmp.Or(o.claims.Failure(kube.IsUnavailable), o.peers.Failure(kube.IsUnavailable)); err != nil {
		return nil, err
	}
	for name, schedules := range byKind {
		o.kinds[name] = sync.OnceValue(func() error { return observeBackups(ctx, env.Kube, schedules) })
		if !schedules[0].isOfServersOwnKind() {
			continue
		}
		if err := o.kinds[name](); kube.IsUnavailable(err) {
			return nil, err
		}
	}
	return o, nil
}

// awaitBackups returns when these schedules have their backups, or a ReadFault, and the workloads that they need.
func (o *observation) awaitBackups(ctx context.Context, schedules []*Schedule) {
	kinds := sets.New[schema.GroupVersionKind]()
	for _, s := range schedules {
		kinds.Insert(templateKind(&s.Spec))
	}
	needy := slices.DeleteFunc(slices.Clone(schedules), func(s *Schedule) bool { return len(s.Spec.NeedsAwake) == 0 })
	_ = kube.Each(o.client, needy, func(s *Schedule) error {
		s.observeNeeded(ctx, o.client)
		return nil
	})
	_ = kube.Each(o.client, kinds.UnsortedList(), func(name schema.GroupVersionKind) error {
		if read, isWanted := o.kinds[name]; isWanted {
			return read()
		}
		return nil
	})
}

// complete does the part of observing that takes no request, but may take a schedule's share of the time.
func (o *observation) complete(s *Schedule) {
	if s.needsPeers() && s.Invalid == nil {
		s.peers = o.peers.In(s.Namespace, "")
		s.noteReadError(o.peers.Err(kube.Query{Namespace: s.Namespace}))
	}
	if s.Spec.ClaimSelector != nil && s.Invalid == nil {
		o.selectClaims(s)
	}
	s.parseSlots(o.followed)
}

func (s *Schedule) isOfServersOwnKind() bool {
	template := s.Spec.Template
	return s.kind.resource.TypeMeta() == metav1.TypeMeta{APIVersion: template.APIVersion, Kind: template.Kind}
}

// observeBackups gives schedules of one kind their backups. It returns an error only to show an outage.
func observeBackups(ctx context.Context, c *kube.Client, schedules []*Schedule) error {
	schedules = locateBackups(ctx, c, schedules)
	if len(schedules) == 0 {
		return nil
	}
	selector := v1alpha1.LabelSchedule
	if len(schedules) == 1 {
		selector += "=" + policy.ScheduleLabel(schedules[0].Name)
	}
	byName, byLabel := map[types.NamespacedName]*Schedule{}, map[types.NamespacedName]*Schedule{}
	var queries []kube.Query
	for _, s := range schedules {
		byName[types.NamespacedName{Namespace: s.Namespace, Name: s.Name}] = s
		byLabel[types.NamespacedName{Namespace: s.Namespace, Name: policy.ScheduleLabel(s.Name)}] = s
		queries = append(queries, kube.Query{Namespace: s.Namespace, Selector: selector, Slim: true})
	}

	gathered := gatherBackups(ctx, c, schedules, queries, func(o metav1.Object) *Schedule {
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
		s.noteReadError(gathered.Err(queries[i]))
		slices.SortFunc(s.Backups, func(a, b *Backup) int { return retention.NewestFirst(a.Backup, b.Backup) })
	}
	observeRestores(ctx, c, schedules)
	if observeMore := schedules[0].kind.observeMore; observeMore != nil {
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
type ownerFinder func(metav1.Object) *Schedule

func gatherBackups(
	ctx context.Context, c *kube.Client, schedules []*Schedule, queries []kube.Query, ownerOf ownerFinder,
) kube.Gathered[*ownedBackup] {
	first := schedules[0]
	hasOwnOutcome := func(s *Schedule) bool { return s.Spec.Outcome != nil }
	if first.kind.gather != nil && first.isOfServersOwnKind() && !slices.ContainsFunc(schedules, hasOwnOutcome) {
		return first.kind.gather(ctx, c, queries, ownerOf)
	}
	shares := map[string]*reconcile.Share{} // by namespace
	for _, s := range schedules {
		shares[s.Namespace] = &reconcile.Share{}
	}
	return kube.Gather(ctx, c, first.Resource, queries, func(o *fieldpath.Object) (*ownedBackup, bool) {
		return readOwned(ownerOf(o), o, shares[o.Namespace])
	})
}

// readOwned runs a tenant's JSONPath inside a list that all tenants share, so its cost and its panics are bounded.
func readOwned(owner *Schedule, o *fieldpath.Object, ofNamespace *reconcile.Share) (b *ownedBackup, keep bool) {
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
func locateBackups(ctx context.Context, c *kube.Client, schedules []*Schedule) []*Schedule {
	first := schedules[0]
	resource := first.kind.resource
	var cluster string
	var err error
	if !first.isOfServersOwnKind() {
		resource, err = c.Discover(ctx, templateKind(&first.Spec), "")
	}
	if err == nil && first.kind.isSyncedFromBucket {
		cluster, err = c.Identity(ctx)
	}

	var located []*Schedule
	for _, s := range schedules {
		if err != nil {
			s.noteReadError(err)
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
func observeIncrementals(ctx context.Context, c *kube.Client, schedules []*Schedule) {
	type incremental struct{ name, base string }
	first := schedules[0]
	gathered := kube.Gather(ctx, c, first.Resource, namespacesOf(schedules), func(o *fieldpath.Object) (incremental, bool) {
		base := first.kind.base.Text(o.Fields)
		return incremental{name: o.Name, base: base}, base != ""
	})
	for _, s := range schedules {
		s.noteReadError(gathered.Err(kube.Query{Namespace: s.Namespace}))
		own := sets.New[string]()
		for _, b := range s.Backups {
			own.Insert(b.Name)
		}
		for _, other := range gathered.In(s.Namespace, "") {
			if !own.Has(other.name) {
				s.neededBases[other.base] = other.name
			}
		}
	}
}

func namespacesOf(schedules []*Schedule) []kube.Query {
	var queries []kube.Query
	for _, s := range schedules {
		queries = append(queries, kube.Query{Namespace: s.Namespace})
	}
	return queries
}

func (s *Schedule) noteReadError(err error) {
	template := s.Spec.Template
	switch {
	case errors.Is(err, kube.ErrNotInstalled), apierrors.IsNotFound(err):
		message := fmt.Sprintf("kind %s of %s is %v", template.Kind, template.APIVersion, kube.ErrNotInstalled)
		s.ReadFault = &reconcile.Health{Reason: "KindNotInstalled", Message: message}
	case apierrors.IsForbidden(err):
		s.ReadFault = &reconcile.Health{Reason: "Forbidden", Message: err.Error() + `; see "Any other kind" in docs/backup.md`}
	case err != nil:
		s.ReadFault = &reconcile.Health{Reason: "ReadFailed", Message: err.Error()}
	}
}
