package cleanup

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// This file lets one pass delete a large backlog, since each further pass would list all that is left again.
// A delete's preconditions cover the object, so the pass only has to check the rest of what it went by.

// longestCheck keeps the policies that a long pass goes by as fresh as those of a short one.
const longestCheck = 5 * time.Second

// StaysValid reports whether the verdicts hold for as long as IsCurrent does.
// Those by keepLast or maxDeletions do not, since they depend on the other objects too.
func (o *Observation) StaysValid() bool {
	for _, policies := range o.Policies {
		for _, p := range policies {
			if !goesByTTLAlone(p.Spec.CleanupPolicySpec) {
				return false
			}
		}
	}
	return o.extent == oneNamespace || o.extent == allNamespaces
}

// IsCurrent reports whether the policies, and the labels by which they reach namespaces, are still as they were read.
func (o *Observation) IsCurrent(ctx context.Context, c *kube.Client) bool {
	ctx, cancel := context.WithTimeout(ctx, longestCheck)
	defer cancel()
	policies, err := policy.ListActingIn[policy.Cleanup](ctx, c, PolicyKinds, o.within)
	if err != nil {
		return false
	}
	fresh := newObservation(policies, nil)
	if !maps.Equal(fresh.generations(), o.generations()) {
		return false
	}
	if err := fresh.readNamespaces(ctx, c, o.within); err != nil {
		return false
	}
	for name, labels := range o.namespaceLabels {
		if current, exists := fresh.namespaceLabels[name]; exists && !maps.Equal(current, labels) {
			return false
		}
	}
	return true
}

func (o *Observation) generations() map[types.UID]int64 {
	generations := map[types.UID]int64{}
	for _, policies := range o.Policies {
		for _, p := range policies {
			generations[p.UID] = p.Generation
		}
	}
	return generations
}
