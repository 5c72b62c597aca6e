package scale

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A write's precondition covers the target, but not the policies. A slot is safe all the same, since its label
// never goes back. A hold or an enforced size can change without a new slot, as by an edit. So a slow pass could
// undo what another copy has done since, and looks at the policies again before it makes such a write.

// checkPolicies fails if the policies have changed. They must be read after the
// target, so the namespace's targets share one read until they have had a conflict.
func (n *namespaceWork) checkPolicies(ctx context.Context, afterConflict bool) error {
	check := n.samePolicies
	if afterConflict {
		check = reconcile.NewRecheck(n.hasSamePolicies)
	}
	areSame, _, err := check.Get(ctx)
	if err == nil && !areSame {
		return reconcile.ErrPostponed
	}
	return err
}

// hasSamePolicies reports whether the live policies that may act in the namespace, and its Overrides, are as the pass has read them.
func (n *namespaceWork) hasSamePolicies(ctx context.Context) (bool, error) {
	known, current := map[types.UID]int64{}, map[types.UID]int64{}
	for _, p := range slices.Concat(n.Own, n.seen.ClusterWide) {
		if !p.Spec.DryRun {
			known[p.UID] = p.Generation
		}
	}
	policies, err := policy.ListActingIn[policy.Scale](ctx, n.pass.Kube, PolicyKinds, n.Name)
	if err != nil {
		return false, err
	}
	for _, stored := range policies {
		if p := stored.Object; !p.Spec.DryRun {
			current[p.UID] = p.Generation
		}
	}
	overrides, err := override.Read(ctx, n.pass.Env, n.Name)
	isSame := func(a, b override.Override) bool { return a.UID == b.UID && a.Generation == b.Generation }
	return maps.Equal(known, current) && slices.EqualFunc(n.Overrides, overrides.In(n.Name, override.Scale), isSame), err
}

// shrink makes a write that takes pods away, unless a freeze has begun since the pass read the Overrides.
func (n *namespaceWork) shrink(ctx context.Context, write func(*kube.Client) error) error {
	isUnfrozen := func(ctx context.Context) (bool, time.Time, error) {
		isAllowed, readAt, err := n.isUnfrozen(ctx)
		if err == nil && !isAllowed {
			err = reconcile.ErrPostponed // to read the target again would not help
		}
		return isAllowed, readAt, err
	}
	return reconcile.WriteIfUnchanged(ctx, n.pass.Kube, []reconcile.Check{isUnfrozen}, write)
}
