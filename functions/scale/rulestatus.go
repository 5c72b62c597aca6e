package scale

import (
	"fmt"
	"slices"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// describeRules gives the status an entry for each rule.
func (s *summary) describeRules(status *v1alpha1.ScaleScheduleStatus, unmatched []v1alpha1.TargetFailure) {
	var entries []v1alpha1.RuleStatus
	for _, r := range s.policy.Rules {
		entry := status.Rule(r.Name)
		outcome, attempted := s.outcomeOf(r, unmatched)
		if s.isWorthRecording(r, entry, outcome, attempted) {
			entry.LastSlot = instant.ToAPI(r.latestSlot)
			entry.Outcome = outcome
			if outcome == v1alpha1.RuleApplied && r.Once {
				entry.Spent = policy.Hash(r.ScaleRule)
			}
			if outcome == v1alpha1.RuleApplied && !attempted {
				recordUnreported(status, r)
			}
		}

		if !policy.IsSpent(r.ScaleRule, entry) {
			entry.Spent = ""
		}
		entry.NextSlot = instant.ToAPI(r.nextSlot)
		if entry.Spent != "" || s.policy.Spec.Suspend {
			entry.NextSlot = nil
		}
		entries = append(entries, entry)
	}
	status.Rules = entries
}

// recordUnreported sets the last action for a slot that was applied by a pass which did not get to say so.
func recordUnreported(status *v1alpha1.ScaleScheduleStatus, r *Rule) {
	if status.LastAction == nil || status.LastAction.Time.Time.Before(r.latestSlot) {
		status.LastAction = reconcile.NewAction(fmt.Sprintf("rule %q was applied", r.Name), r.latestSlot)
	}
}

// isWorthRecording reports whether the outcome of a rule's latest slot should replace what its entry has.
func (s *summary) isWorthRecording(r *Rule, entry v1alpha1.RuleStatus, outcome v1alpha1.RuleOutcome, attempted bool) bool {
	slot := r.latestSlot
	if slot.IsZero() {
		return false
	}
	if attempted {
		return true
	}
	recorded := instant.OrZero(entry.LastSlot)
	isFinal := entry.Outcome == v1alpha1.RuleApplied || entry.Outcome == v1alpha1.RuleSkipped
	if slot.Before(recorded) || slot.Equal(recorded) && isFinal {
		return false
	}
	if outcome != v1alpha1.RuleSkipped {
		return true
	}
	if slot.Before(s.policy.CreationTimestamp.Time) {
		return false
	}
	// A suspended policy records only the slots of afterJob, because cleanup waits for that.
	return !s.policy.Spec.Suspend || r.Slots.FromJobs
}

// outcomeOf sums up a rule's latest slot over all targets, and says whether it was due for any in this pass.
func (s *summary) outcomeOf(r *Rule, unmatched []v1alpha1.TargetFailure) (outcome v1alpha1.RuleOutcome, attempted bool) {
	var inForce, pending bool
	failed := len(unmatched) > 0
	for _, result := range s.results {
		// A namespace that has listed for itself has its own copy of the rule.
		isOfRule := result.rule != nil && result.rule.Rule.Name == r.Name && result.rule.Rule.latestSlot.Equal(r.latestSlot)
		if isOfRule {
			inForce = true
			pending = pending || result.pending
			attempted = attempted || result.rule.need == Apply
		}
		// A failure that belongs to no rule holds up all of them.
		if result.holdsUpRules() && (isOfRule || result.rule == nil) {
			failed = true
		}
	}
	// A target may have been left before anyone found out which rule is in force for it.
	if !inForce && (failed || s.left > 0) {
		inForce = s.policy.wouldWin(r)
		pending = s.left > 0
	}

	switch {
	case !inForce:
		return v1alpha1.RuleSkipped, false
	case failed:
		return v1alpha1.RuleFailed, attempted
	case s.policy.Spec.DryRun:
		return v1alpha1.RuleDryRun, attempted
	case pending:
		return v1alpha1.RulePending, attempted
	}
	return v1alpha1.RuleApplied, attempted
}

// wouldWin reports whether the rule has the policy's latest slot, and that slot counts.
func (p *Policy) wouldWin(r *Rule) bool {
	isOutranked := slices.ContainsFunc(p.Rules, func(other *Rule) bool { return other.latestSlot.After(r.latestSlot) })
	return !isOutranked && (r.isUnfinished || !r.latestSlot.Before(p.lastEdit))
}
