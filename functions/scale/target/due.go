package target

import (
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Need says what the rule in force asks of a target now.
type Need int

// The needs.
const (
	Nothing     Need = iota // the rule has been applied
	Apply                   // it has not
	CheckDrift              // it has, but its policy undoes changes by others
	CheckDeploy             // it has, but it is a hold, which a deploy may have undone
)

// NeedOf compares the rule in force with what the target's labels record.
func NeedOf(t Target, active ActiveRule, now time.Time) Need {
	applied := t.AppliedSlot()
	if applied.After(now) {
		return Nothing // our clock is behind that of the copy that wrote the label
	}
	if active.Rule == releaseRule {
		return Apply
	}
	if applied.IsZero() && t.HPA == nil && statusShowsApplied(t, active) {
		return Nothing // the label was on an autoscaler, which has been deleted since
	}
	isHold := active.Hold != ""
	holdHasChanged := active.Hold != t.AppliedHold()
	// Under awake-until, a slot can still raise the size.
	isNewSlot := (!isHold || active.Hold == HoldAwake) && active.Since.After(applied)
	if holdHasChanged || isNewSlot {
		return Apply
	}
	// A newer slot, from a policy that has gone since, stands unless this policy was written after it.
	newerSlotStands := !isHold && applied.After(instant.Latest(active.Since, active.Policy.LastEdit))
	if active.Policy.Spec.Enforce && !newerSlotStands {
		return CheckDrift
	}
	if active.isOrHasRunningHold() && t.wasDeployed() {
		return CheckDeploy
	}
	return Nothing
}

// statusShowsApplied reports whether the policy's status vouches for this slot on this target.
// It can do so only for a target that the policy names, and a slot whose label would have gone on an autoscaler.
func statusShowsApplied(t Target, active ActiveRule) bool {
	p := active.Policy
	if active.Hold != "" || p.Spec.Enforce || active.Rule.Goal().Sleeps() {
		return false
	}
	status := p.Status.Rule(active.Rule.Name)
	if status.Outcome != v1alpha1.RuleApplied || !active.Since.Equal(instant.OrZero(status.LastSlot)) {
		return false
	}
	return slices.ContainsFunc(p.Selectors, func(s rules.Selector) bool { return s.Name == t.Ref().Name })
}

// Request returns what package sizing needs to know in order to apply the rule to a target.
func (a ActiveRule) Request(t Target, need Need) sizing.Request {
	author := a.author()
	slot := instant.Latest(a.Since, t.AppliedSlot()) // the label never goes back
	if !t.IsInUse() {
		slot = time.Time{} // except so that a Revision which returns to the traffic gets the rule in force again
	}
	return sizing.Request{
		Goal:            a.Goal(),
		Slot:            slot,
		NextSlot:        a.nextChange,
		Hold:            a.Hold,
		Frozen:          a.isFrozen,
		ResizedBy:       author.ResizedBy,
		NeverShrinks:    a.Hold == HoldAwake && t.AppliedHold() != HoldAwake || a.Goal().AtLeast != nil,
		MayStart:        t.mayBeStartedBy(author),
		LeaveAutoscaler: author.Spec.LeaveAutoscalers,
		Enforce:         a.Policy.Spec.Enforce,
		Applied:         need != Apply,
		Stage:           t.stage,
	}
}
