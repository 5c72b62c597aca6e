package scale

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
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
	var known []*policy.Scale
	for _, p := range slices.Concat(n.Own, n.observation.ClusterWide) {
		known = append(known, p.Scale)
	}
	return requirePolicies(ctx, n.pass.Kube, n.name, liveGenerations(known))
}

// requirePolicies fails unless the live policies that may act in a namespace, or in any, are the known ones.
func requirePolicies(ctx context.Context, c *kube.Client, namespace string, known map[types.UID]int64) error {
	current := map[types.UID]int64{}
	for _, kind := range PolicyKinds {
		// Nothing is kept of the list, which may be as large as all else that the pass holds.
		_, err := kube.List(ctx, c, kind, kube.Query{Namespace: namespace}, func(s *storedPolicy) (_ struct{}, keep bool) {
			if s.Object.DeletionTimestamp == nil && !isDryRun(*s) {
				current[s.Object.UID] = s.Object.Generation
			}
			return
		})
		if err != nil {
			return err
		}
	}
	if !maps.Equal(known, current) {
		return reconcile.ErrPostponed
	}
	return nil
}

func unwrap(stored []storedPolicy) []*policy.Scale {
	policies := make([]*policy.Scale, len(stored))
	for i, s := range stored {
		policies[i] = s.Object
	}
	return policies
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
