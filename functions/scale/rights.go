package scale

import (
	"fmt"
	"slices"
)

// Admission checks a policy's author against the objects that the policy names. It cannot see which workload is
// behind an autoscaler. For a rule to 0 it therefore checks Deployments and StatefulSets, and the rest is left to here.

// mayBeStartedBy reports whether a policy's author was checked for the right to take the workload from 0 and back.
func (t Target) mayBeStartedBy(p *Policy) bool {
	if !slices.Contains(t.onlyByHPA, p) {
		return true
	}
	return p.hasRuleToZero() && !t.HasUnknownSize()
}

// exceedsRights returns an error if the rule would do what its author was not checked for.
func (t Target) exceedsRights(a ActiveRule) error {
	isCustomBehindHPA := t.HasUnknownSize() && slices.Contains(t.onlyByHPA, a.Policy)
	if isCustomBehindHPA && a.Goal().Sleeps() && a.Policy.hasStrictTargets() {
		return fmt.Errorf("the policy names only its autoscaler, which gives no right to take a %s to 0; "+
			"add it to spec.targets", t.Workload.Ref.Kind)
	}
	return nil
}
