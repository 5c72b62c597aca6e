package cleanup

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

type storedPolicy = policy.Stored[policy.Cleanup]

// An extent is how many of the objects a pass reads.
type extent int

const (
	noObjects extent = iota
	oneObject
	oneNamespace
	allNamespaces
)

// An Observation is all that a pass has read.
type Observation struct {
	// Policies are by their namespace, which is "" for the cluster-wide ones.
	Policies map[string][]*Policy

	extent extent
	// within is the namespace that was read, if the extent is one.
	within          string
	namespaceLabels policy.NamespaceLabels
	// readings read their kind when they are first called. So a kind that is slow holds up
	// only the namespaces in which a policy names it.
	readings map[schema.GroupKind]func() reading
	// dueFor, unless empty, is the policy whose status has said that the one object is due. It must get a new next time.
	dueFor types.UID
	// The rest is for Jobs.
	waiters  map[string][]policy.Waiter
	cronJobs kube.Gathered[cronJob]

	// isTaken, unless nil, reports whether an earlier pass is working on the object with that UID.
	isTaken func(uid string) bool
	// busyIn has the namespaces in which such objects were left out.
	busyIn    sync.Map
	dueCounts sync.Map // by kind, a function that returns its dueCounts in all namespaces
}

// observeScope returns nil if there is nothing to do.
func observeScope(ctx context.Context, p *reconcile.Pass) (*Observation, error) {
	switch scope := p.Scope; {
	case scope.IsPing():
		return observeNamespace(ctx, p, scope.Namespace, scope.Name)
	case scope.IsAbout(policy.CleanupPolicies):
		return observePolicy(ctx, p, policy.CleanupPolicies)
	case scope.IsAbout(policy.ClusterCleanupPolicies):
		return observePolicy(ctx, p, policy.ClusterCleanupPolicies)
	case scope.Gone || scope.Name == "":
		return nil, nil
	case scope.IsAbout(kube.Jobs):
		return observeJob(ctx, p.Env, scope.Query())
	}
	return observeObject(ctx, p.Env, p.Scope)
}

// observePolicy answers a change to a policy. Most changes are our own status writes, and cost one read.
func observePolicy(ctx context.Context, p *reconcile.Pass, kind kube.Resource) (*Observation, error) {
	found, err := policy.List[policy.Cleanup](ctx, p.Kube, kind, p.Scope.Query())
	if err != nil {
		return nil, err
	}
	if len(found) > 0 && found[0].Object.Status.ObservedGeneration == found[0].Object.Generation {
		return observeSoleDueJob(ctx, p, found[0].Object)
	}
	if kind.ClusterScoped || p.Scope.Namespace == "" {
		p.Again() // its objects are everywhere, and reading those is a sweep's work
		return newObservation(found, p.OwnNamespaces()), nil
	}
	policies, err := policy.ListActingIn[policy.Cleanup](ctx, p.Kube, PolicyKinds, p.Scope.Namespace)
	if err != nil {
		return nil, err
	}
	return observeAll(ctx, p.Env, policies, p.Scope.Namespace, p.IsTaken)
}

// observeSoleDueJob reads the one Job that a policy has to delete now, if there is one. Otherwise it only sets the alarm.
func observeSoleDueJob(ctx context.Context, p *reconcile.Pass, stored *policy.Cleanup) (*Observation, error) {
	next := instant.OrZero(stored.Status.NextTime)
	job, isSole := soleDueJob(stored)
	if !isSole || next.After(p.Now()) {
		p.LookAt(scopeOf(stored), next)
		return nil, nil
	}
	o, err := observeJob(ctx, p.Env, job.Query())
	if o == nil {
		p.LookAt(reconcile.NamespaceOf(stored), next)
		return nil, err
	}
	o.dueFor = stored.UID
	return o, err
}

// observeJob answers a change to a Job. One that is not finished costs one read.
func observeJob(ctx context.Context, env reconcile.Env, q kube.Query) (*Observation, error) {
	row := rowOf(kube.Jobs.GroupKind())
	jobs := row.gather(ctx, reader{env: env, kind: &row, queries: []kube.Query{q}, withLabels: true})
	if len(jobs.All()) == 0 {
		return nil, jobs.Failure(anyError)
	}
	job := jobs.All()[0]

	o, err := observeAround(ctx, env, job.namespace, kube.Jobs.GroupKind())
	if o == nil {
		return nil, err
	}
	o.readings[kube.Jobs.GroupKind()] = func() reading { return reading{kind: &row, objects: jobs} }
	if o.waiters, err = policy.ListWaiters(ctx, env.Kube, job.namespace); err != nil || job.group == "" {
		return o, err
	}
	return o, o.readCronJobs(ctx, env.Kube, []kube.Query{{Namespace: job.namespace, Name: job.group}})
}

// observeObject answers a change to an object of another kind, which a source of the user's own has sent.
func observeObject(ctx context.Context, env reconcile.Env, scope reconcile.Scope) (*Observation, error) {
	namespace := scope.Namespace
	if rowOf(scope.Kind).resource.ClusterScoped {
		namespace = scope.Name
		scope.Namespace = ""
	}
	if namespace == "" {
		return nil, nil
	}
	o, err := observeAround(ctx, env, namespace, scope.Kind)
	if o != nil {
		o.planReading(ctx, reader{env: env, entries: o.entriesFor(scope.Kind), queries: []kube.Query{scope.Query()}})
	}
	return o, err
}

// observeAround reads the policies for one object. It returns nil if none names its kind.
func observeAround(ctx context.Context, env reconcile.Env, namespace string, kind schema.GroupKind) (*Observation, error) {
	policies, err := policy.ListActingIn[policy.Cleanup](ctx, env.Kube, PolicyKinds, namespace)
	o := newObservation(policies, env.OwnNamespaces())
	if err != nil || len(o.entriesFor(kind)) == 0 {
		return nil, err
	}
	o.extent = oneObject
	if err := o.readNamespaces(ctx, env.Kube, namespace); err != nil {
		return nil, err
	}
	return o, nil
}

// observeNamespace reads the objects of a namespace, or of all, for the policies of that name, or for all.
func observeNamespace(ctx context.Context, p *reconcile.Pass, namespace, name string) (*Observation, error) {
	policies, err := policy.ListActingIn[policy.Cleanup](ctx, p.Kube, PolicyKinds, namespace)
	if err != nil {
		return nil, err
	}
	isInScope := func(s storedPolicy) bool { return name == "" || s.Object.Name == name }
	if !slices.ContainsFunc(policies, isInScope) {
		return nil, nil
	}
	o, err := observeAll(ctx, p.Env, policies, namespace, p.IsTaken)
	if err != nil {
		return nil, err
	}
	for _, ofNamespace := range o.Policies {
		for _, p := range ofNamespace {
			p.isPeer = name != "" && p.Name != name
		}
	}
	return o, nil
}

// Observe reads what the policies need in a namespace, or in all if that is empty.
// It reads Jobs at once, and each other kind, under ctx, when it is first needed.
func Observe(ctx context.Context, env reconcile.Env, policies []storedPolicy, namespace string) (*Observation, error) {
	return observeAll(ctx, env, policies, namespace, nil)
}

func observeAll(
	ctx context.Context, env reconcile.Env, policies []storedPolicy, namespace string, isTaken func(string) bool,
) (*Observation, error) {
	o := newObservation(policies, env.OwnNamespaces())
	o.isTaken = isTaken
	o.extent, o.within = oneNamespace, namespace
	if namespace == "" {
		o.extent = allNamespaces
	}
	if err := o.readNamespaces(ctx, env.Kube, namespace); err != nil {
		return nil, err
	}
	for kind, entries := range o.entriesByKind() {
		r := reader{env: env, entries: entries, queries: placesOf(entries, namespace), leavesOut: o.leavesOut}
		if kind != kube.Jobs.GroupKind() {
			o.planReading(ctx, r)
		} else if err := o.readJobs(ctx, r, namespace); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// leavesOut keeps a sweep that starts beside a long one from holding all of that one's objects in memory too.
func (o *Observation) leavesOut(object metav1.Object) bool {
	if o.isTaken == nil || !o.isTaken(string(object.GetUID())) {
		return false
	}
	o.busyIn.Store(object.GetNamespace(), true)
	return true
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

func (o *Observation) entriesFor(kind schema.GroupKind) []*Entry {
	return o.entriesByKind()[kind]
}

// Namespaces returns, sorted, those in which a policy may act.
func (o *Observation) Namespaces() []string {
	return sets.List(sets.KeySet(o.Policies).Union(sets.KeySet(o.namespaceLabels)).Delete(""))
}

// recorded returns the policies of a namespace, or the cluster-wide ones, whose status is this pass's to write.
func (o *Observation) recorded(namespace string) []*Policy {
	return slices.DeleteFunc(slices.Clone(o.Policies[namespace]), func(p *Policy) bool { return p.isPeer })
}

func (o *Observation) sawAllObjectsOf(p *Policy) bool {
	return o.extent == allNamespaces || o.extent == oneNamespace && !policy.IsClusterWide(p)
}
