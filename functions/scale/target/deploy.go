package target

import (
	"slices"
	"time"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
)

// IsHandedBack reports whether HandBack would have nothing to do.
func (t Target) IsHandedBack() bool {
	isUntidy := func(o *kinds.Object) bool {
		return o.MustRelease || o.HasUnsavedDeploy() || !t.NextSlotOf(o).Equal(o.NextSlot)
	}
	return !slices.ContainsFunc(t.Objects(), isUntidy) && !t.HasEndedItsStage()
}

// renewedNextSlot returns the time for the target's label, if it has that and a policy has been edited since. Otherwise it is nil.
func (t Target) renewedNextSlot(now time.Time) *time.Time {
	isLabelled := slices.ContainsFunc(t.Objects(), func(o *kinds.Object) bool { return !o.NextSlot.IsZero() })
	if !isLabelled || t.AppliedSlot().After(now) || t.IsMarkedKeep() || t.Obstacle() != nil || len(t.LivePolicies()) == 0 {
		return nil
	}
	active, found := RuleInForce(t, t.LivePolicies(), now)
	if !found { // after an edit no slot counts, but the last one has given the size
		active, found = winner(rulesWithASlot(t.LivePolicies(), rules.IsOrdinary))
	} else if NeedOf(t, active, now) == Apply {
		return nil
	}
	if !found {
		return nil
	}
	return new(active.NextChange(t, now))
}

// NextSlotOf returns what the label upkeep.dev/next-slot of one of the target's objects should say.
func (t Target) NextSlotOf(o *kinds.Object) time.Time {
	if t.nextSlot == nil || o.NextSlot.IsZero() {
		return o.NextSlot
	}
	return *t.nextSlot
}

// UndoingDeploy returns the field manager whose deploy the steps would undo, if they would.
func (t Target) UndoingDeploy(steps []sizing.Step) string {
	for _, step := range steps {
		if o := t.Part(step.Part); o.IsUndoneByDeploy(step) {
			return o.SizedBy
		}
	}
	return ""
}

// wasDeployed reports whether a deploy tool has written any of the target's size since Upkeep did.
func (t Target) wasDeployed() bool {
	return slices.ContainsFunc(t.Objects(), func(o *kinds.Object) bool { return o.Deployed.Any() })
}
