package scale

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

var policyKinds = []kube.Resource{policy.ScaleSchedules, policy.ClusterScaleSchedules}

// concerned returns the policies that a pass is about, and any time at which the event's own object needs another look.
func (f *Function) concerned(ctx context.Context, scope chore.Scope) (policies []*policy.Scale, wake time.Time, err error) {
	for _, r := range builtIn {
		if scope.About(r) {
			return f.concernedWith(ctx, r.Ref(scope.Namespace, scope.Name))
		}
	}
	for _, r := range policyKinds {
		some, err := policy.Concerned[policy.Scale](ctx, f.env.Kube, r, scope, policy.ScaleTimings)
		if err != nil {
			return nil, wake, err
		}
		policies = append(policies, some...)
	}
	return policies, wake, nil
}

// concernedWith answers a change to a workload. Most are our own resizes and
// their pods coming and going, and for those its labels are enough.
func (f *Function) concernedWith(ctx context.Context, ref kube.Ref) (policies []*policy.Scale, wake time.Time, err error) {
	o, err := reread(ctx, f.env.Kube, ref)
	if o == nil {
		return nil, wake, err
	}
	until, unreadable := (&target{workload: o}).awakeUntil()
	if until.After(f.env.Now()) {
		wake = until
	}
	drifted := o.enforced != "" && o.enforced != fmt.Sprint(o.size.max)
	if !drifted && unreadable == nil && wake.IsZero() != (o.hold == awake) {
		return nil, wake, nil
	}
	policies, err = policy.Acting[policy.Scale](ctx, f.env.Kube, policyKinds, ref.Namespace)
	return slices.DeleteFunc(policies, func(s *policy.Scale) bool {
		return !slices.ContainsFunc(newPlan(s, f.env.Home).wishes, func(w wish) bool {
			return w.kind == hpaKind || w.kind == ref.GroupKind() && (w.Name == "" || w.Name == ref.Name)
		})
	}), wake, err
}

func (f *Function) observeWithPeers(ctx context.Context, policies []*policy.Scale) (*world, error) {
	namespace, inScope := policies[0].Namespace, map[types.UID]bool{}
	for _, s := range policies {
		if inScope[s.UID] = true; s.Namespace != namespace {
			namespace = ""
		}
	}
	peers, err := policy.Acting[policy.Scale](ctx, f.env.Kube, policyKinds, namespace)
	if err != nil {
		return nil, err
	}
	return f.observe(ctx, policies, slices.DeleteFunc(peers, func(s *policy.Scale) bool { return inScope[s.UID] || s.Spec.DryRun }), namespace)
}
