package cleanup

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// world is what a pass has seen.
type world struct {
	plans []*plan
	jobs  []*job
	whole bool // jobs holds every Job that the plans match
}

// observe returns nil if the scope holds nothing to decide.
func (f *Function) observe(ctx context.Context, scope chore.Scope) (*world, error) {
	c, w := f.env.Kube, &world{whole: !scope.About(kube.Jobs)}
	var one []*batchv1.Job
	var err error
	switch {
	case scope.Gone:
		return nil, nil
	case scope.About(kube.Jobs):
		if one, err = kube.All[batchv1.Job](ctx, c, kube.Jobs, scope.Query()); len(one) == 0 || !finished(one[0]) {
			return nil, err
		}
	case !scope.Ping() && !scope.About(kube.CleanupPolicies):
		return nil, nil
	}
	policies, err := policy.List[v1alpha1.CleanupPolicy](ctx, c, kube.CleanupPolicies, kube.Query{Namespace: scope.Namespace})
	if len(policies) == 0 {
		return nil, err
	}
	for _, p := range policies {
		w.plans = append(w.plans, newPlan(p))
	}
	waiters, err := policy.Waiters(ctx, c, scope.Namespace)
	if err != nil {
		return nil, err
	}
	if w.whole {
		w.jobs, err = kube.List(ctx, c, kube.Jobs, kube.Query{Namespace: scope.Namespace}, func(j *batchv1.Job) (*job, bool) { return readJob(j, w.plans, waiters[j.Namespace]) })
	} else if j, ok := readJob(one[0], w.plans, waiters[scope.Namespace]); ok {
		w.jobs = []*job{j}
	}
	return w, err
}
