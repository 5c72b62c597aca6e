package rules

import (
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file says when a policy was last edited, and which work that edit must not drop.

// hashSpec identifies the fields that decide the slots and the targets.
func (p *Policy) hashSpec() string {
	// Statuses hold this hash, so a field that is added to it must count only where it is set.
	fields := []any{p.Spec.Rules, p.Spec.Targets, p.Spec.TimeZone, p.Spec.ExcludeDates, p.Spec.NamespaceSelector}
	if p.Exclusions.Dates != nil {
		fields = append(fields, p.Spec.ExcludeCalendars, p.Exclusions.Dates)
	}
	if p.Spec.Overridable {
		fields = append(fields, "overridable")
	}
	return policy.Hash(fields...)
}

// findLastEdit returns when those fields were last changed.
func (p *Policy) findLastEdit() time.Time {
	seen := policy.SeenSpec{Hash: p.Status.SpecHash, Time: p.Status.SpecTime}
	for _, rule := range p.Status.Rules {
		seen.LastSlot = instant.Latest(seen.LastSlot, instant.OrZero(rule.LastSlot))
	}
	return policy.LastEdit(p, seen, p.SpecHash, p.Exclusions, p.Now)
}

// LastEditOfSpec is lastEdit, less the edits of Calendars.
func (p *Policy) LastEditOfSpec() time.Time {
	if p.Exclusions.Dates == nil {
		return p.LastEdit
	}
	if p.Generation <= 1 {
		return p.CreationTimestamp.UTC()
	}
	return instant.Earliest(p.LastEdit, kube.LastWrite(p, ""))
}

// isUnfinishedIn reports whether the latest slot has failed, or came while Upkeep was not running.
func (r *Rule) isUnfinishedIn(status v1alpha1.RuleStatus) bool {
	hasFailed := status.Outcome == v1alpha1.RuleFailed || status.Outcome == v1alpha1.RulePending
	if hasFailed && r.LatestSlot.Equal(instant.OrZero(status.LastSlot)) {
		return true
	}
	promised := instant.OrZero(status.NextSlot)
	return !promised.IsZero() && !promised.After(r.LatestSlot) && r.Slots.Latest(promised).Equal(promised)
}

// wakeOwedBy returns a slot of the rule that was due, and not done, when the policy was last edited. It stays due
// even if the edit has excluded its day or moved it, or else a half-woken namespace would stay that way.
// With enforce, the edit itself says what should be in force.
func (p *Policy) wakeOwedBy(r *Rule) time.Time {
	if r.Goal().Sleeps() || p.Spec.Enforce {
		return time.Time{}
	}
	status := p.statusBeforeEdit(r)
	due := instant.OrZero(status.NextSlot)
	if due.IsZero() || due.After(p.LastEdit) {
		due = time.Time{}
		if status.Outcome == v1alpha1.RulePending || status.Outcome == v1alpha1.RuleFailed {
			due = instant.OrZero(status.LastSlot)
		}
	}
	if due.After(p.LastEdit) || due.After(p.Now) {
		return time.Time{}
	}
	return due
}

// statusBeforeEdit returns a rule's entry. For a rule that has just been renamed, that is the one in its place.
func (p *Policy) statusBeforeEdit(r *Rule) v1alpha1.RuleStatus {
	entries := p.Status.Rules
	isNew := !slices.ContainsFunc(entries, func(entry v1alpha1.RuleStatus) bool { return entry.Name == r.Name })
	if !isNew || r.Position >= len(entries) {
		return p.Status.Rule(r.Name)
	}
	inItsPlace := entries[r.Position]
	if slices.ContainsFunc(p.Spec.Rules, func(other v1alpha1.ScaleRule) bool { return other.Name == inItsPlace.Name }) {
		return p.Status.Rule(r.Name)
	}
	return inItsPlace
}
