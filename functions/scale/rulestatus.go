package scale

import (
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

func (p *plan) ruleStatuses(old *v1alpha1.ScaleScheduleStatus, results []result) (statuses []v1alpha1.RuleStatus) {
	for _, r := range p.rules {
		s, slot := old.Rule(r.Name), r.latest(p.now)
		outcome, acted := p.outcome(r, slot, results)
		settled := slot.Equal(instant.OrZero(s.LastSlot)) && (s.Outcome == v1alpha1.RuleApplied || s.Outcome == v1alpha1.RuleSkipped)
		switch {
		case slot.IsZero(), settled && !acted:
		case slot.Before(instant.OrZero(s.LastSlot)) && !acted:
		case outcome == v1alpha1.RuleSkipped && (slot.Before(p.CreationTimestamp.Time) || p.Spec.Suspend && !r.slots.Open()):
			// Nothing came of it, and cleanup is not waiting to see it recorded.
		default:
			s.LastSlot, s.Outcome = instant.ToAPI(slot), outcome
			if outcome == v1alpha1.RuleApplied && !acted && (old.LastAction == nil || old.LastAction.Time.Time.Before(slot)) {
				old.LastAction = policy.Action(fmt.Sprintf("rule %q was applied", r.Name), slot) // by a pass that did not get to say so
			}
			if r.Once && outcome == v1alpha1.RuleApplied {
				s.Spent = hash(r.ScaleRule)
			}
		}
		if r.Once && s.Spent == hash(r.ScaleRule) {
			r.spent = instant.OrZero(s.LastSlot)
		} else {
			s.Spent = ""
		}
		if s.NextSlot = instant.ToAPI(r.next(p.now)); p.Spec.Suspend {
			s.NextSlot = nil
		}
		statuses = append(statuses, s)
	}
	return statuses
}

// outcome sums up a rule's latest slot over all targets, and says whether this pass tried to apply it.
func (p *plan) outcome(r *rule, slot time.Time, results []result) (outcome v1alpha1.RuleOutcome, acted bool) {
	inForce, pending := false, false
	failed := len(p.failures) > 0
	for _, res := range results {
		mine := res.order != nil && res.order.rule == r && res.order.slot.Equal(slot)
		failed = failed || res.failure != nil && res.failure.Reason != contested && (mine || res.order == nil)
		inForce, pending, acted = inForce || mine, pending || mine && res.pending, acted || mine && res.order.due
	}
	if len(p.targets) == 0 && failed {
		// With no target to decide for, the blame goes to the rule that would have won.
		inForce = !slot.Before(p.since) && !slices.ContainsFunc(p.rules, func(other *rule) bool { return other.latest(p.now).After(slot) })
	}
	switch {
	case !inForce:
		return v1alpha1.RuleSkipped, false
	case failed:
		return v1alpha1.RuleFailed, acted
	case p.Spec.DryRun:
		return v1alpha1.RuleDryRun, acted
	case pending:
		return v1alpha1.RulePending, acted
	}
	return v1alpha1.RuleApplied, acted
}
