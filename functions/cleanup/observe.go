package cleanup

import (
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/labels"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// world is what a pass has seen.
type world struct {
	now        time.Time
	plans      []*plan
	byPlace    map[string][]*plan // by their namespace, which is "" for the cluster-wide ones
	namespaces policy.Namespaces
	waiters    map[string][]policy.Waiter
	jobs       []*job
	oneJob     bool
}

func newWorld(policies []*Policy, home string) *world {
	w := &world{byPlace: map[string][]*plan{}}
	for _, c := range policies {
		p := newPlan(c, home)
		w.plans, w.byPlace[p.Namespace] = append(w.plans, p), append(w.byPlace[p.Namespace], p)
	}
	return w
}

// matching returns the plans that match a Job, the namespaced ones first.
func (w *world) matching(namespace, name string, set labels.Set) (plans []*plan) {
	for _, place := range []string{namespace, ""} {
		for _, p := range w.byPlace[place] {
			if p.reach.Includes(namespace, w.namespaces) && p.matches(name, set) {
				plans = append(plans, p)
			}
		}
	}
	return plans
}

// observe returns no world if the scope holds nothing to decide, and a time if it calls for a sweep.
func (f *Function) observe(ctx context.Context, scope chore.Scope) (w *world, wake time.Time, err error) {
	switch {
	case scope.Ping():
		w, err = f.observeAll(ctx, scope.Namespace, scope.Name)
	case scope.About(kube.Jobs) && !scope.Gone:
		w, err = f.observeJob(ctx, scope)
	case scope.About(policy.CleanupPolicies):
		return f.observePolicy(ctx, policy.CleanupPolicies, scope)
	case scope.About(policy.ClusterCleanupPolicies):
		return f.observePolicy(ctx, policy.ClusterCleanupPolicies, scope)
	}
	return w, wake, err
}

// observePolicy answers a change to a policy. Most are our own status writes, and cost one read.
func (f *Function) observePolicy(ctx context.Context, r kube.Resource, scope chore.Scope) (w *world, wake time.Time, err error) {
	found, err := policy.List[Policy](ctx, f.env.Kube, r, scope.Query())
	switch {
	case err != nil:
		return nil, wake, err
	case len(found) > 0 && found[0].Status.ObservedGeneration == found[0].Generation:
		return nil, instant.OrZero(found[0].Status.NextTime), nil
	case r.ClusterScoped || scope.Namespace == "":
		return newWorld(found, f.env.Home), f.env.Now(), nil // its Jobs are everywhere, which is a sweep's work
	}
	w, err = f.observeAll(ctx, scope.Namespace, "")
	return w, wake, err
}

func (f *Function) observeJob(ctx context.Context, scope chore.Scope) (*world, error) {
	c := f.env.Kube
	found, err := kube.All[batchv1.Job](ctx, c, kube.Jobs, scope.Query())
	if len(found) == 0 || !finished(found[0]) {
		return nil, err
	}
	w, err := f.observePolicies(ctx, found[0].Namespace)
	if err != nil {
		return nil, err
	}
	j, ok := w.readJob(found[0])
	if !ok {
		return nil, nil
	}
	w.plans, w.jobs, w.oneJob = j.plans, []*job{j}, true
	if j.cronJob == "" {
		return w, nil
	}
	return w, w.observeCronJobs(ctx, c, kube.Query{Namespace: j.namespace, Name: j.cronJob})
}

// observeAll reads the Jobs of a namespace, or of all, for the policies of that name, or for all.
func (f *Function) observeAll(ctx context.Context, namespace, name string) (*world, error) {
	w, err := f.observePolicies(ctx, namespace)
	if err != nil {
		return nil, err
	}
	if name != "" && !slices.ContainsFunc(w.plans, func(p *plan) bool { return p.Name == name }) {
		return nil, nil
	}
	return w, f.observeJobs(ctx, w, namespace, name)
}

func (f *Function) observeJobs(ctx context.Context, w *world, namespace, name string) error {
	var places []kube.Query
	for _, p := range w.plans {
		p.peer, p.whole = name != "" && p.Name != name, namespace == "" || p.Namespace != ""
		places = append(places, kube.Query{Namespace: p.Namespace})
	}
	if len(w.byPlace[""]) > 0 {
		places = []kube.Query{{Namespace: namespace}}
	}
	for _, found := range kube.Gather(ctx, f.env.Kube, kube.Jobs, places, w.readJob) {
		if found.Err != nil {
			return found.Err
		}
		w.jobs = append(w.jobs, found.Items...)
	}
	return w.observeCronJobs(ctx, f.env.Kube, places...)
}

// observePolicies reads all that has a say on Jobs in a namespace, or in any.
func (f *Function) observePolicies(ctx context.Context, namespace string) (*world, error) {
	policies, err := policy.Acting[Policy](ctx, f.env.Kube, policyKinds, namespace)
	if err != nil {
		return nil, err
	}
	return f.observeAround(ctx, policies, namespace)
}

func (f *Function) observeAround(ctx context.Context, policies []*Policy, namespace string) (w *world, err error) {
	if w = newWorld(policies, f.env.Home); len(policies) == 0 {
		return w, nil
	}
	if len(w.byPlace[""]) > 0 {
		if w.namespaces, err = policy.ReadNamespaces(ctx, f.env.Kube, namespace); err != nil {
			return nil, err
		}
	}
	w.waiters, err = policy.Waiters(ctx, f.env.Kube, namespace)
	return w, err
}
