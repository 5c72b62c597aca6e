package scale

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
)

// A write's precondition covers the target, but not the policies. A slot is safe all the same, since its label
// never goes back. A hold or an enforced size can change without a new slot, as by an edit. So a slow pass could
// undo what a later one did, and looks at the policies again before it makes such a write.

// mayBeOutdated reports whether the target's labels could be from a pass that knew of newer policies.
func (r dueRule) mayBeOutdated(t Target) bool {
	if r.Hold == HoldAwake && r.need == Apply {
		return false // that comes from the target's own annotation
	}
	return !r.Since.After(t.AppliedSlot())
}

// newPolicyCheck returns a targetWork's checkPolicies. The policies must be read after the target,
// so the namespace's targets share one read until they have had a conflict.
func (n *namespaceWork) newPolicyCheck(ctx context.Context) func(afterConflict bool) error {
	check := func() error { return n.requireSamePolicies(ctx) }
	shared := sync.OnceValue(check)
	return func(afterConflict bool) error {
		if afterConflict {
			return check()
		}
		return shared()
	}
}

func (n *namespaceWork) requireSamePolicies(ctx context.Context) error {
	stored, err := policy.ListActingIn[policy.Scale](ctx, n.pass.Kube, PolicyKinds, n.name)
	if err != nil {
		return err
	}
	var known, current []*policy.Scale
	for _, p := range slices.Concat(n.Own, n.observation.ClusterWide) {
		known = append(known, p.Scale)
	}
	for _, s := range stored {
		current = append(current, s.Object)
	}
	if !maps.Equal(liveGenerations(known), liveGenerations(current)) {
		return pass.ErrPostponed
	}
	return nil
}

func liveGenerations(policies []*policy.Scale) map[types.UID]int64 {
	generations := map[types.UID]int64{}
	for _, p := range policies {
		if !p.Spec.DryRun {
			generations[p.UID] = p.Generation
		}
	}
	return generations
}
