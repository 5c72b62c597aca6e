package target

import (
	"slices"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/sizing"
)

// IsHandedBack reports whether HandBack would have nothing to do.
func (t Target) IsHandedBack() bool {
	isUntidy := func(o *kinds.Object) bool { return o.MustRelease || o.HasUnsavedDeploy() }
	return !slices.ContainsFunc(t.Objects(), isUntidy) && !t.HasEndedItsStage()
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
