package scale

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// This file sums up a pass's changes, for the status and for events.

// actions sums up the changes, in one outcome for each rule and one for the autoscalers.
func (s *summary) actions() []reconcile.Outcome {
	byCause := map[string][]result{}
	for _, r := range s.unreported {
		cause := "autoscaler"
		if r.rule != nil {
			cause = fmt.Sprintf("rule %q", r.rule.Rule.Name)
		}
		byCause[cause] = append(byCause[cause], r)
	}
	var actions []reconcile.Outcome
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		actions = append(actions, s.action(cause, byCause[cause]))
	}
	return actions
}

func (s *summary) action(cause string, results []result) reconcile.Outcome {
	outcome := reconcile.Outcome{Name: "Scaled", Count: len(results)}
	var changes []string
	for _, r := range results {
		changes = append(changes, r.change)
		if r.rule == nil {
			outcome.Name = "Configured"
		} else if r.rule.need == Apply && !r.rule.Since.IsZero() {
			// What enforce applies for a time before the policy was written is not late.
			outcome.Slot = instant.Latest(r.rule.Since, s.policy.lastEdit)
			if !r.rule.turn.follows { // nor is a stage that has waited for its turn
				outcome.Done = instant.Latest(outcome.Done, r.time)
			}
		}
	}
	slices.Sort(changes)
	outcome.Message = cause + ": " + wording.FirstFew(changes, ", ")
	return outcome
}

// outcomesForTeam returns one for each slot that has changed something in a namespace.
// Its team may not be allowed to see the cluster-wide policy, nor that policy's own Events.
func outcomesForTeam(namespace string, results []result) []reconcile.Outcome {
	bySlot := map[time.Time][]result{}
	for _, r := range results {
		if r.rule != nil && r.rule.need == Apply {
			bySlot[r.rule.Since] = append(bySlot[r.rule.Since], r)
		}
	}
	var outcomes []reconcile.Outcome
	for slot, ofSlot := range bySlot {
		var changes []string
		for _, r := range ofSlot {
			changes = append(changes, r.change)
		}
		slices.Sort(changes)
		rule := ofSlot[0].rule
		message := fmt.Sprintf("rule %q: %s", rule.Rule.Name, wording.FirstFew(changes, ", "))
		if rule.turn.isAwaited {
			message += "; the other stages follow"
		}
		if rule.Goal().Sleeps() {
			message += "; to work on, run: upkeep wake --for 4h -n " + namespace
		}
		outcomes = append(outcomes, reconcile.Outcome{
			Name: "Scaled", Message: message, Slot: slot, ForTeam: namespace, Rule: rule.Rule.Name,
		})
	}
	return outcomes
}
