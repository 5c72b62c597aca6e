package target

import (
	"errors"
	"fmt"
	"slices"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
)

// Admission checks a policy's author against the objects that the policy names. It cannot see which workload is
// behind an autoscaler. For a rule to 0 it therefore checks Deployments and StatefulSets, and the rest is left to here.

// mayBeStartedBy reports whether a policy's author was checked for the right to take the workload from 0 and back.
func (t Target) mayBeStartedBy(p *rules.Policy) bool {
	if !slices.Contains(t.onlyByHPA, p) {
		return true
	}
	return p.HasRuleToZero() && !t.isCustom()
}

// isCustom reports whether the workload is of a kind that not every install may resize.
func (t Target) isCustom() bool {
	return t.HasUnknownSize() || t.isOptIn() || t.Workload != nil && t.Workload.Sleep.IsSet()
}

func (t Target) isOptIn() bool {
	return t.Workload != nil && kinds.FindKind(kinds.OptIn, t.UserFacingObject().Ref.GroupKind()) != nil
}

// exceedsRights returns an error if the rule would do what its author was not checked for.
func (t Target) exceedsRights(a ActiveRule) error {
	isCustomBehindHPA := t.isCustom() && slices.Contains(t.onlyByHPA, a.Policy)
	if isCustomBehindHPA && a.Goal().Sleeps() && a.Policy.HasStrictTargets() {
		return fmt.Errorf("the policy names only its autoscaler, which gives no right to take a %s to 0; "+
			"add it to spec.targets", t.Workload.Ref.Kind)
	}
	// When such a policy was stored, patch on /scale was enough, since nothing else was ever written.
	isBeyondScale := t.isOptIn() && (a.Goal().Sleeps() || !t.Workload.CanHaveHPA())
	if isBeyondScale && !a.Policy.HasStrictTargets() {
		return errors.New("the policy is older than the check of its author's right to this; edit its targets or rules")
	}
	return nil
}
