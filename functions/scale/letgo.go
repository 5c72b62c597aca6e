package scale

import "slices"

// This file says whether a target that a policy has let go is that policy's to restore.

// mayBeResizedBy reports whether the target's last slot could be from a policy. Its marks do not name one.
func (t Target) mayBeResizedBy(p *Policy) bool {
	applied := t.AppliedSlot()
	until, _ := t.parseAwakeUntil()
	// An edit may have taken the rule away, and the end of awake-until is a slot of every policy.
	if applied.Before(p.lastEdit) || applied.Equal(until) || !t.IsInUse() {
		return true
	}
	return slices.ContainsFunc(p.Rules, func(r *Rule) bool {
		slot := r.Slots.Latest(applied)
		return slot.Equal(applied) || isHold(r) && slot.Add(r.holdFor).Equal(applied)
	})
}

// isResizedByItsOwn reports whether a target that one policy has let go has its size from another, or is about to.
func (t Target) isResizedByItsOwn(active ActiveRule, found bool) bool {
	applied := t.AppliedSlot()
	if found && (active.Hold != "" || !active.Since.Before(applied)) {
		return true
	}
	// A policy that has been edited or suspended since has no rule in force, but its status remembers.
	return slices.ContainsFunc(t.ownSlots, applied.Equal)
}
