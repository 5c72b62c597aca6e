package cleanup

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

type storedPolicy = policy.Stored[policy.Cleanup]

// An Observation is all that a pass has read.
type Observation struct {
	// Policies are by their namespace, which is "" for the cluster-wide ones.
	Policies map[string][]*verdict.Policy

	// within is the namespace that was read, or "" for all.
	within          string
	namespaceLabels policy.NamespaceLabels
	overrides       override.All
	// readings read their kind when they are first called. So a kind that is slow holds up
	// only the namespaces in which a policy names it.
	readings map[schema.GroupKind]func() kinds.Reading
	// The rest is for Jobs.
	waiters  map[string][]policy.Waiter
	cronJobs kube.Gathered[kinds.CronJob]

	dueCounts sync.Map // by kind, a function that returns its dueCounts in all namespaces
}

// Observe reads what the policies need in a namespace, or in all if that is empty.
// It reads Jobs at once, and each other kind, under ctx, when it is first needed.
func Observe(ctx context.Context, env reconcile.Env, policies []storedPolicy, namespace string) (*Observation, error) {
	o := newObservation(policies, env.OwnNamespaces())
	o.within = namespace
	if err := o.readNamespaces(ctx, env.Kube, namespace); err != nil {
		return nil, err
	}
	var err error
	if o.overrides, err = override.Read(ctx, env, namespace); err != nil {
		return nil, err
	}
	byKind := o.entriesByKind()
	jobEntries := byKind[kube.Jobs.GroupKind()]
	if len(jobEntries) > 0 {
		if o.waiters, err = policy.ListWaiters(ctx, env.Kube, namespace); err != nil {
			return nil, err
		}
	}
	for name, entries := range byKind {
		needed := verdict.NeedsOf(entries)
		needed.Labels = needed.Labels || name == kube.Jobs.GroupKind() && len(o.waiters) > 0
		o.readings[name] = sync.OnceValue(func() kinds.Reading { return kinds.Read(ctx, env, name, placesOf(entries, namespace), needed) })
	}
	if len(jobEntries) == 0 {
		return o, nil
	}
	// Every install may read Jobs, so an error here fails the event.
	if err := o.readings[kube.Jobs.GroupKind()]().Objects.Failure(kinds.AnyError); err != nil {
		return nil, err
	}
	o.cronJobs = kinds.ReadCronJobs(ctx, env.Kube, placesOf(jobEntries, namespace))
	return o, o.cronJobs.Failure(kinds.AnyError)
}

// Namespace returns what there is to decide in one, once the kinds that its policies name have been read.
// All namespaces of an Observation take the same now.
func (o *Observation) Namespace(name string, now time.Time) verdict.Namespace {
	n := o.namespaceWith(name, now, func(schema.GroupKind) bool { return true })
	n.DueEverywhere = verdict.DueCounts{}
	for _, e := range verdict.EntriesOf(n.Policies) {
		if policy.IsClusterWide(e.Policy) && e.Age != nil {
			n.DueEverywhere[e] = o.dueEverywhere(e.Kind, now)[e]
		}
	}
	return n
}

func (o *Observation) namespaceWith(name string, now time.Time, isWanted func(schema.GroupKind) bool) verdict.Namespace {
	n := verdict.Namespace{Name: name, Now: now, Readings: map[schema.GroupKind]kinds.Reading{}, CronJobs: o.cronJobs.In(name, ""), Waiters: o.waiters[name]}
	n.Overrides = o.overrides.In(name, override.Cleanup)
	n.Policies = slices.DeleteFunc(slices.Concat(o.Policies[name], o.Policies[""]), func(p *verdict.Policy) bool {
		return !p.Reach.Includes(name, o.namespaceLabels)
	})
	for _, e := range verdict.EntriesOf(n.Policies) {
		if isWanted(e.Kind) {
			n.Readings[e.Kind] = o.readings[e.Kind]()
		}
	}
	return n
}

// dueEverywhere counts the objects of one kind in all namespaces. The first namespace that asks does the work.
func (o *Observation) dueEverywhere(kind schema.GroupKind, now time.Time) verdict.DueCounts {
	count, _ := o.dueCounts.LoadOrStore(kind, sync.OnceValue(func() verdict.DueCounts {
		counts := verdict.DueCounts{}
		for _, name := range o.Namespaces() {
			o.namespaceWith(name, now, func(k schema.GroupKind) bool { return k == kind }).CountDue(counts)
		}
		return counts
	}))
	return count.(func() verdict.DueCounts)()
}

// placesOf returns where the entries act, within a namespace or within all.
func placesOf(entries []*verdict.Entry, namespace string) []kube.Query {
	var places []kube.Query
	for _, e := range entries {
		if policy.IsClusterWide(e.Policy) {
			return []kube.Query{{Namespace: namespace}}
		}
		places = append(places, kube.Query{Namespace: e.Policy.Namespace})
	}
	return places
}

func (o *Observation) readNamespaces(ctx context.Context, c *kube.Client, namespace string) (err error) {
	if len(o.Policies[""]) > 0 {
		o.namespaceLabels, err = policy.ReadNamespaces(ctx, c, namespace)
	}
	return err
}

func newObservation(policies []storedPolicy, ownNamespaces []string) *Observation {
	o := &Observation{Policies: map[string][]*verdict.Policy{}, readings: map[schema.GroupKind]func() kinds.Reading{}}
	for _, stored := range policies {
		p := verdict.Parse(stored, ownNamespaces)
		o.Policies[p.Namespace] = append(o.Policies[p.Namespace], p)
	}
	return o
}

func (o *Observation) entriesByKind() map[schema.GroupKind][]*verdict.Entry {
	byKind := map[schema.GroupKind][]*verdict.Entry{}
	for _, policies := range o.Policies {
		for _, e := range verdict.EntriesOf(policies) {
			byKind[e.Kind] = append(byKind[e.Kind], e)
		}
	}
	return byKind
}

// Namespaces returns, sorted, those in which a policy may act, or that have an Override.
func (o *Observation) Namespaces() []string {
	names := sets.KeySet(o.Policies).Union(sets.KeySet(o.namespaceLabels)).Insert(o.overrides.Namespaces(override.Cleanup)...)
	return sets.List(names.Delete(""))
}

func (o *Observation) sawAllObjectsOf(p *verdict.Policy) bool {
	return o.within == "" || !policy.IsClusterWide(p)
}

// withdrawn returns the objects whose announcements no longer hold. It also
// looks at the kinds of cluster-wide policies that do not act here, since they may have before.
func (o *Observation) withdrawn(namespace string, verdicts []verdict.Verdict, now time.Time) []*kinds.Object {
	byAge := sets.New[schema.GroupKind]()
	for _, e := range verdict.EntriesOf(slices.Concat(o.Policies[namespace], o.Policies[""])) {
		if _, isRead := o.readings[e.Kind]; isRead && e.Age != nil {
			byAge.Insert(e.Kind)
		}
	}
	var objects []*kinds.Object
	for kind := range byAge {
		if read := o.readings[kind](); read.ErrIn(namespace) == nil {
			objects = append(objects, read.In(namespace)...)
		}
	}
	return verdict.ToWithdraw(objects, verdicts, now)
}
