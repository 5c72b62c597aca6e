package policy

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// Health is the content of a condition.
type Health struct {
	OK              bool
	Reason, Message string
}

// The states that every kind of policy can be in.
var (
	Spent     = Health{true, "NoSlotLeft", "no slot is to come: the dates have passed, or are all excluded"}
	Active    = Health{true, "Active", "the policy is in force"}
	DryRun    = Health{true, "DryRun", "the policy only reports what it would do, until spec.dryRun is removed"}
	Suspended = Health{true, "Suspended", "the policy changes nothing until spec.suspend is removed"}
)

// Invalid is the state of a policy whose spec must be mended. It is not retried.
func Invalid(err error) Health { return Health{false, "InvalidSpec", err.Error()} }

// Working is the state of a policy that has no fault.
func Working(s v1alpha1.Switches) Health {
	switch {
	case s.Suspend:
		return Suspended
	case s.DryRun:
		return DryRun
	}
	return Active
}

// SetCondition sets a condition, and reports whether it says something new.
func SetCondition(conditions *[]metav1.Condition, kind string, h Health, generation int64, now time.Time) bool {
	c := metav1.Condition{
		Type: kind, Status: metav1.ConditionFalse, Reason: h.Reason, Message: wording.Shorten(h.Message),
		ObservedGeneration: generation, LastTransitionTime: *instant.ToAPI(now),
	}
	if h.OK {
		c.Status = metav1.ConditionTrue
	}
	old := meta.FindStatusCondition(*conditions, kind)
	news := old == nil || old.Status != c.Status || old.Message != c.Message
	meta.SetStatusCondition(conditions, c)
	return news
}

// Fault returns the fault in a status, or a Health that is OK.
func Fault(s *v1alpha1.PolicyStatus) Health {
	if c := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionReady); c != nil && c.Status == metav1.ConditionFalse {
		return Health{Reason: c.Reason, Message: c.Message}
	}
	return Active
}

// SetReady records the health of that generation of a policy, and returns the outcome to report if a fault is new.
func SetReady(s *v1alpha1.PolicyStatus, h Health, generation int64, now time.Time) []chore.Outcome {
	s.ObservedGeneration = generation
	if SetCondition(&s.Conditions, v1alpha1.ConditionReady, h, generation, now) && !h.OK {
		return []chore.Outcome{chore.Failed(h.Message)}
	}
	return nil
}

// SetLastAction records the last of a pass's actions. A dry run finds the same ones
// in pass after pass, so for one it returns them only when they are news.
func SetLastAction(s *v1alpha1.PolicyStatus, actions []chore.Outcome, dryRun bool, now time.Time) (news []chore.Outcome) {
	if len(actions) == 0 {
		return nil
	}
	last := actions[len(actions)-1]
	newSlot := func(o chore.Outcome) bool { return o.Slot.After(s.LastAction.Time.Time) }
	if dryRun && s.LastAction != nil && s.LastAction.Message == wording.Shorten(last.Message) && !slices.ContainsFunc(actions, newSlot) {
		return nil
	}
	if s.LastAction = Action(last.Message, instant.Latest(now, last.Done)); dryRun {
		return actions
	}
	return nil
}

// SetWarnings keeps the first few warnings in a status, and returns the new ones among them.
func SetWarnings(s *v1alpha1.PolicyStatus, warnings []string) (news []chore.Outcome) {
	warnings = slices.Compact(slices.Sorted(slices.Values(warnings)))
	warnings = warnings[:min(len(warnings), wording.Few)]
	for _, w := range warnings {
		if !slices.Contains(s.Warnings, w) {
			news = append(news, chore.Outcome{Name: "Warned", Message: w, Warning: true})
		}
	}
	s.Warnings = warnings
	return news
}

// Action describes something done now.
func Action(message string, now time.Time) *v1alpha1.Action {
	return &v1alpha1.Action{Time: *instant.ToAPI(now), Message: wording.Shorten(message)}
}
