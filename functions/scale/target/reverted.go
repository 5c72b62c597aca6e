package target

import (
	"fmt"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/wording"
)

// Reverted returns the target's object whose size Flux or Argo CD has undone, or nil.
func (t Target) Reverted() *kinds.Object {
	if t.IsMarkedKeep() {
		return nil
	}
	for _, o := range t.Objects() {
		if o.IsReverted() {
			return o
		}
	}
	return nil
}

// RevertedFailure is the failure of such a target, and nil for any other.
func (t Target) RevertedFailure() *v1alpha1.TargetFailure {
	o := t.Reverted()
	if o == nil {
		return nil
	}
	message := fmt.Sprintf("%s has put %s back to its size in Git; run upkeep doctor for the lines to add", o.AppliedBy, o.Ref)
	return &v1alpha1.TargetFailure{Target: t.Ref().String(), Reason: rules.ReasonReverted, Message: wording.Shorten(message)}
}
