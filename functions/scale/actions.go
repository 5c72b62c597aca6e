package scale

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// This file sums up a pass's changes, for the status and for events.

// actions sums up the changes, in one outcome for each rule and one for the autoscalers.
func (s *summary) actions() []reconcile.Outcome {
	byCause := map[string][]target.Result{}
	for _, r := range s.unreported {
		cause := "autoscaler"
		if r.Rule != nil {
			cause = r.Rule.Cause()
		}
		byCause[cause] = append(byCause[cause], r)
	}
	var actions []reconcile.Outcome
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		actions = append(actions, s.action(cause, byCause[cause]))
	}
	return actions
}

func (s *summary) action(cause string, results []target.Result) reconcile.Outcome {
	outcome := reconcile.Outcome{Name: "Scaled", Count: len(results)}
	var changes []string
	for _, r := range results {
		changes = append(changes, r.Change)
		if r.Rule == nil {
			outcome.Name = "Configured"
		} else if r.Rule.Need == target.Apply && !r.Rule.Since.IsZero() {
			// What enforce applies for a time before the policy was written is not late.
			outcome.Slot = instant.Latest(r.Rule.Since, s.policy.LastEdit)
			if !r.Rule.Position.Follows && !r.Rule.WasOverridden { // nor is what has waited for its turn, or for an Override
				outcome.Done = instant.Latest(outcome.Done, r.Time)
			}
		}
	}
	slices.Sort(changes)
	outcome.Message = cause + ": " + wording.FirstFew(changes, ", ")
	return outcome
}

// outcomesForTeam returns one for each slot that has changed something in a namespace.
// Its team may not be allowed to see the cluster-wide policy, nor that policy's own Events.
func outcomesForTeam(p *rules.Policy, namespace string, results []target.Result) []reconcile.Outcome {
	bySlot := map[time.Time][]target.Result{}
	for _, r := range results {
		if r.Rule != nil && r.Rule.Need == target.Apply {
			bySlot[r.Rule.Since] = append(bySlot[r.Rule.Since], r)
		}
	}
	var outcomes []reconcile.Outcome
	for slot, ofSlot := range bySlot {
		var changes []string
		for _, r := range ofSlot {
			changes = append(changes, r.Change)
		}
		slices.Sort(changes)
		rule := ofSlot[0].Rule
		message := fmt.Sprintf("%s: %s", rule.Cause(), wording.FirstFew(changes, ", "))
		if rule.Position.IsAwaited {
			message += "; the other stages follow"
		}
		if rule.Goal().Sleeps() && override.LimitOf(p.Spec.OverrideLimit) > 0 {
			message += "; to wake it, run: upkeep wake --for 4h -n " + namespace
		}
		outcomes = append(outcomes, reconcile.Outcome{
			Name: "Scaled", Message: message, Slot: slot, ForTeam: namespace, Rule: rule.Rule.Name,
		})
	}
	return outcomes
}

// failureForTeam tells a namespace that a cluster-wide policy has failed there, unless the policy's status has that already.
func failureForTeam(p *rules.Policy, namespace string, results []target.Result) []reconcile.Outcome {
	failing := p.Status.FailingNamespaces
	if p.Status.Retry != nil && (len(failing) == 0 || slices.Contains(failing, namespace)) {
		return nil
	}
	var failures []string
	for _, r := range results {
		if r.Failure != nil && r.Tried {
			failures = append(failures, r.Failure.Target+": "+r.Failure.Message)
		}
	}
	if len(failures) == 0 {
		return nil
	}
	slices.Sort(failures)
	failed := reconcile.Failed(wording.FirstFew(failures, "; "))
	failed.ForTeam = namespace
	return []reconcile.Outcome{failed}
}
