package target

import (
	"cmp"
	"fmt"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Explain says why a target is not at the size that its rule gives, or nothing if it is. The caller
// has read the size of a custom resource. It changes nothing, and makes no request.
func Explain(t Target, now time.Time) string {
	policies := t.LivePolicies()
	active, counts := RuleInForce(t, policies, now)
	if !counts {
		var found bool
		if active, found = winner(rulesWithASlot(policies, rules.IsOrdinary)); !found {
			return ""
		}
	}
	if active.Rule == laterStageRule && NeedOf(t, active, now) != Apply {
		later := t.neededBy(policies, now)
		return fmt.Sprintf("it stays up for as long as %s, in stage %d, is kept up", later.name, later.stage)
	}
	active.keepsVolumes = t.keepsVolumesUnder(active.author()) // the policy warns of that
	request := active.Request(t, Apply)
	request.MayStart, request.Frozen = true, false
	request.LeaveAutoscaler = false
	change := t.Describe(t.Steps(request))
	if change == "" {
		return ""
	}
	return fmt.Sprintf("%s would give %s, but %s", active.Source(), change, whyNotApplied(t, active, counts, now))
}

// Source is Cause, with the policy of a rule.
func (a ActiveRule) Source() string {
	if a.Override != nil {
		return a.Cause()
	}
	return fmt.Sprintf("%s of %s", a.Cause(), policy.Ref(a.Policy))
}

func whyNotApplied(t Target, active ActiveRule, counts bool, now time.Time) string {
	if t.IsMarkedKeep() {
		return "it is marked " + v1alpha1.Keep
	}
	if err := cmp.Or(t.Obstacle(), t.exceedsRights(active)); err != nil {
		return err.Error()
	}
	if end := t.graceEnd(active.Policy); end.After(now) {
		return "it is new, and has its grace period until " + instant.Format(end)
	}
	if !counts {
		return "its last slot is older than the target, the policy or its last edit, so it waits for the next"
	}
	if need := NeedOf(t, active, now); need != Nothing && t.IsPutOff(active.Request(t, need)) {
		return t.Overrides.ExplainFreeze()
	}
	if turn := t.positionUnder(active, now); turn.waitsFor != nil && NeedOf(t, active, now) == Apply {
		return "it waits for " + turn.waitsFor.describe(turn.Direction)
	}
	if Decide(t, now).Resize != nil || NeedOf(t, active, now) == Apply {
		return cmp.Or(failureOf(t, active.Policy), "Upkeep has yet to apply that")
	}
	if t.Describe(t.Steps(active.Request(t, Apply))) == "" {
		return "it is left to its autoscaler; see the policy's warnings"
	}
	who := "someone"
	for _, o := range t.Objects() {
		who = cmp.Or(o.SizedBy, who)
	}
	return cmp.Or(failureOf(t, active.Policy), who+" has set its size since, which lasts until the next slot")
}

func failureOf(t Target, p *rules.Policy) string {
	for _, failure := range p.Status.Failures {
		if failure.Target == t.Ref().String() {
			return "that failed: " + failure.Message
		}
	}
	return ""
}
