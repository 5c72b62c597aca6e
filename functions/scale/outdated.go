package scale

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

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

// hasSamePolicies reports whether the live policies that may act in the namespace are as the pass has read them.
func (n *namespaceWork) hasSamePolicies(ctx context.Context) (bool, error) {
	known, current := map[types.UID]int64{}, map[types.UID]int64{}
	for _, p := range slices.Concat(n.Own, n.seen.ClusterWide) {
		if !p.Spec.DryRun {
			known[p.UID] = p.Generation
		}
	}
	policies, err := policy.ListActingIn[policy.Scale](ctx, n.pass.Kube, PolicyKinds, n.Name)
	for _, stored := range policies {
		if p := stored.Object; !p.Spec.DryRun {
			current[p.UID] = p.Generation
		}
	}
	return maps.Equal(known, current), err
}
