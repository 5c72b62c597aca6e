package cleanup

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

type storedPolicy = policy.Stored[policy.Cleanup]

// An extent is how many of the Jobs a pass has read.
type extent int

const (
	noJobs extent = iota
	oneJob
	oneNamespace
	allNamespaces
)

// An Observation is all that a pass has read.
type Observation struct {
	// Policies are by their namespace, which is "" for the cluster-wide ones.
	Policies map[string][]*Policy

	extent          extent
	namespaceLabels policy.NamespaceLabels
	waiters         map[string][]policy.Waiter
	jobs            []kube.Gathered[*Job] // one for each kind
	cronJobs        kube.Gathered[cronJob]
}

// observeScope is the function's pass.Observer.
func observeScope(ctx context.Context, p *pass.Pass) (pass.Work, error) {
	var seen *Observation
	var err error
	switch scope := p.Scope; {
	case scope.IsPing():
		seen, err = observeNamespace(ctx, p.Env, scope.Namespace, scope.Name)
	case scope.IsAbout(policy.CleanupPolicies):
		seen, err = observePolicy(ctx, p, policy.CleanupPolicies)
	case scope.IsAbout(policy.ClusterCleanupPolicies):
		seen, err = observePolicy(ctx, p, policy.ClusterCleanupPolicies)
	case !scope.Gone:
		seen, err = observeJob(ctx, p.Env, scope)
	}
	if err != nil || seen == nil {
		return pass.Work{}, err
	}
	return newWork(p, seen), nil
}

// observePolicy answers a change to a policy. Most changes are our own status writes, and cost one read.
func observePolicy(ctx context.Context, p *pass.Pass, kind kube.Resource) (*Observation, error) {
	found, err := policy.List[policy.Cleanup](ctx, p.Kube, kind, p.Scope.Query())
	if err != nil {
		return nil, err
	}
	if len(found) > 0 && found[0].Object.Status.ObservedGeneration == found[0].Object.Generation {
		p.WakeAt(instant.OrZero(found[0].Object.Status.NextTime))
		return nil, nil
	}
	if kind.ClusterScoped || p.Scope.Namespace == "" {
		p.Again() // its Jobs are everywhere, and reading those is a sweep's work
		return newObservation(found, p.OwnNamespaces()), nil
	}
	return observeNamespace(ctx, p.Env, p.Scope.Namespace, "")
}

// observeJob answers a change to a Job. One that is not finished costs one read.
func observeJob(ctx context.Context, env pass.Env, scope pass.Scope) (*Observation, error) {
	i := slices.IndexFunc(kinds, func(k kind) bool { return scope.IsAbout(k.resource) })
	if i < 0 {
		return nil, nil
	}
	jobs := kinds[i].gather(ctx, env.Kube, []kube.Query{scope.Query()}, true)
	namespaces := jobs.Namespaces()
	if len(namespaces) == 0 {
		return nil, jobs.Err(scope.Query())
	}
	job := jobs.In(namespaces[0], "")[0]

	policies, err := policy.ListActingIn[policy.Cleanup](ctx, env.Kube, PolicyKinds, job.namespace)
	if err != nil || len(policies) == 0 {
		return nil, err
	}
	o := newObservation(policies, env.OwnNamespaces())
	o.extent = oneJob
	o.jobs = append(o.jobs, jobs)
	if err := o.readContext(ctx, env.Kube, job.namespace); err != nil {
		return nil, err
	}
	if job.cronJob == "" {
		return o, nil
	}
	return o, o.readCronJobs(ctx, env.Kube, []kube.Query{{Namespace: job.namespace, Name: job.cronJob}})
}

// observeNamespace reads the Jobs of a namespace, or of all, for the policies of that name, or for all.
func observeNamespace(ctx context.Context, env pass.Env, namespace, name string) (*Observation, error) {
	policies, err := policy.ListActingIn[policy.Cleanup](ctx, env.Kube, PolicyKinds, namespace)
	if err != nil {
		return nil, err
	}
	isInScope := func(p storedPolicy) bool { return name == "" || p.Object.Name == name }
	if !slices.ContainsFunc(policies, isInScope) {
		return nil, nil
	}
	o, err := Observe(ctx, env, policies, namespace)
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

// Observe reads all that the policies need in a namespace, or in all if that is empty.
func Observe(ctx context.Context, env pass.Env, policies []storedPolicy, namespace string) (*Observation, error) {
	o := newObservation(policies, env.OwnNamespaces())
	if len(policies) == 0 {
		return o, nil
	}
	o.extent = oneNamespace
	if namespace == "" {
		o.extent = allNamespaces
	}
	if err := o.readContext(ctx, env.Kube, namespace); err != nil {
		return nil, err
	}

	places := []kube.Query{{Namespace: namespace}}
	if len(o.Policies[""]) == 0 {
		places = nil
		for own := range o.Policies {
			places = append(places, kube.Query{Namespace: own})
		}
	}
	hasSelector := func(p storedPolicy) bool { return p.Object.Spec.Selector != nil }
	needsLabels := len(o.waiters) > 0 || slices.ContainsFunc(policies, hasSelector)
	for _, k := range kinds {
		jobs := k.gather(ctx, env.Kube, places, needsLabels)
		if err := jobs.Failure(anyError); err != nil {
			return nil, err
		}
		o.jobs = append(o.jobs, jobs)
	}
	return o, o.readCronJobs(ctx, env.Kube, places)
}

func anyError(error) bool { return true }

func newObservation(policies []storedPolicy, ownNamespaces []string) *Observation {
	o := &Observation{Policies: map[string][]*Policy{}}
	for _, stored := range policies {
		p := Parse(stored, ownNamespaces)
		o.Policies[p.Namespace] = append(o.Policies[p.Namespace], p)
	}
	return o
}

// readContext reads what else has a say on a Job: its namespace's labels, and the policies that wait for it.
func (o *Observation) readContext(ctx context.Context, c *kube.Client, namespace string) (err error) {
	if len(o.Policies[""]) > 0 {
		o.namespaceLabels, err = policy.ReadNamespaces(ctx, c, namespace)
		if err != nil {
			return err
		}
	}
	o.waiters, err = policy.ListWaiters(ctx, c, namespace)
	return err
}

// Namespaces returns, sorted, those that have a policy or something for one to decide about.
func (o *Observation) Namespaces() []string {
	names := sets.KeySet(o.Policies).Delete("")
	names.Insert(o.cronJobs.Namespaces()...)
	for _, jobs := range o.jobs {
		names.Insert(jobs.Namespaces()...)
	}
	return sets.List(names)
}

// recorded returns the policies of a namespace, or the cluster-wide ones, whose status is this pass's to write.
func (o *Observation) recorded(namespace string) []*Policy {
	return slices.DeleteFunc(slices.Clone(o.Policies[namespace]), func(p *Policy) bool { return p.isPeer })
}

func (o *Observation) sawAllJobsOf(p *Policy) bool {
	return o.extent == allNamespaces || o.extent == oneNamespace && !policy.IsClusterWide(p)
}
