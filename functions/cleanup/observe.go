package cleanup

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

type storedPolicy = policy.Stored[policy.Cleanup]

// An Observation is all that a pass has read.
type Observation struct {
	// Policies are by their namespace, which is "" for the cluster-wide ones.
	Policies map[string][]*Policy

	// within is the namespace that was read, or "" for all.
	within          string
	namespaceLabels policy.NamespaceLabels
	// readings read their kind when they are first called. So a kind that is slow holds up
	// only the namespaces in which a policy names it.
	readings map[schema.GroupKind]func() reading
	// The rest is for Jobs.
	waiters  map[string][]policy.Waiter
	cronJobs kube.Gathered[cronJob]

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
	for kind, entries := range o.entriesByKind() {
		r := reader{env: env, entries: entries, queries: placesOf(entries, namespace)}
		if kind != kube.Jobs.GroupKind() {
			o.planReading(ctx, r)
		} else if err := o.readJobs(ctx, r, namespace); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// placesOf returns where the entries act, within a namespace or within all.
func placesOf(entries []*Entry, namespace string) []kube.Query {
	var places []kube.Query
	for _, e := range entries {
		if policy.IsClusterWide(e.Policy) {
			return []kube.Query{{Namespace: namespace}}
		}
		places = append(places, kube.Query{Namespace: e.Policy.Namespace})
	}
	return places
}

func (o *Observation) planReading(ctx context.Context, r reader) {
	o.readings[r.entries[0].Kind] = sync.OnceValue(func() reading { return readKind(ctx, r) })
}

// readJobs fails the event if it cannot, since every install may read them.
func (o *Observation) readJobs(ctx context.Context, r reader, namespace string) (err error) {
	if o.waiters, err = policy.ListWaiters(ctx, r.env.Kube, namespace); err != nil {
		return err
	}
	r.withLabels = len(o.waiters) > 0
	o.planReading(ctx, r)
	if err := o.readings[kube.Jobs.GroupKind()]().objects.Failure(anyError); err != nil {
		return err
	}
	return o.readCronJobs(ctx, r.env.Kube, r.queries)
}

func (o *Observation) readNamespaces(ctx context.Context, c *kube.Client, namespace string) (err error) {
	if len(o.Policies[""]) > 0 {
		o.namespaceLabels, err = policy.ReadNamespaces(ctx, c, namespace)
	}
	return err
}

func newObservation(policies []storedPolicy, ownNamespaces []string) *Observation {
	o := &Observation{Policies: map[string][]*Policy{}, readings: map[schema.GroupKind]func() reading{}}
	for _, stored := range policies {
		p := Parse(stored, ownNamespaces)
		o.Policies[p.Namespace] = append(o.Policies[p.Namespace], p)
	}
	return o
}

func (o *Observation) entriesByKind() map[schema.GroupKind][]*Entry {
	byKind := map[schema.GroupKind][]*Entry{}
	for _, policies := range o.Policies {
		for _, e := range entriesOf(policies) {
			byKind[e.Kind] = append(byKind[e.Kind], e)
		}
	}
	return byKind
}

// Namespaces returns, sorted, those in which a policy may act.
func (o *Observation) Namespaces() []string {
	return sets.List(sets.KeySet(o.Policies).Union(sets.KeySet(o.namespaceLabels)).Delete(""))
}

func (o *Observation) sawAllObjectsOf(p *Policy) bool {
	return o.within == "" || !policy.IsClusterWide(p)
}
