package scale

import (
	"fmt"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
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
			entry.LastSlot = instant.ToAPI(r.LatestSlot)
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
		entry.NextSlot = instant.ToAPI(r.NextSlot)
		if entry.Spent != "" || s.policy.Spec.Suspend {
			entry.NextSlot = nil
		}
		entries = append(entries, entry)
	}
	status.Rules = entries
}

// recordUnreported sets the last action for a slot that was applied by a pass which did not get to say so.
func recordUnreported(status *v1alpha1.ScaleScheduleStatus, r *rules.Rule) {
	if status.LastAction == nil || status.LastAction.Time.Time.Before(r.LatestSlot) {
		reconcile.RecordAction(&status.PolicyStatus, fmt.Sprintf("rule %q was applied", r.Name), r.LatestSlot)
	}
}

// isWorthRecording reports whether the outcome of a rule's latest slot should replace what its entry has.
func (s *summary) isWorthRecording(r *rules.Rule, entry v1alpha1.RuleStatus, outcome v1alpha1.RuleOutcome, attempted bool) bool {
	slot := r.LatestSlot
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
func (s *summary) outcomeOf(r *rules.Rule, unmatched []v1alpha1.TargetFailure) (outcome v1alpha1.RuleOutcome, attempted bool) {
	var inForce, pending bool
	failed := len(unmatched) > 0
	for _, result := range s.results {
		// A namespace that has listed for itself has its own copy of the rule.
		isOfRule := result.Rule != nil && result.Rule.Rule.Name == r.Name && result.Rule.Rule.LatestSlot.Equal(r.LatestSlot)
		if isOfRule {
			inForce = true
			pending = pending || result.Pending
			attempted = attempted || result.Rule.Need == target.Apply
		}
		// A failure that belongs to no rule holds up all of them.
		if result.HoldsUpRules() && (isOfRule || result.Rule == nil) {
			failed = true
		}
	}
	// A target may have been left before anyone found out which rule is in force for it.
	if !inForce && (failed || s.left > 0) {
		inForce = s.policy.WouldWin(r)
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
