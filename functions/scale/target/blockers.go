package target

import (
	"time"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
)

// This file says what a stage has to wait for.

// A blocker is a target that has not got to where its rule takes it.
type blocker struct {
	name  string
	stage int32
	// isToCome says that it has yet to be resized, so that the timeout has not begun.
	isToCome bool
	// since is when the timeout began, if that is known.
	since time.Time
}

// asBlocker returns the direction in which later stages have to wait for the target, or staying if in neither.
func (t Target) asBlocker(now time.Time) (blocker, direction) {
	if t.Workload == nil || t.IsMarkedKeep() || t.Obstacle() != nil || len(t.LivePolicies()) == 0 {
		return blocker{}, staying
	}
	b := blocker{name: t.Ref().String(), stage: t.stage, since: t.Workload.StageStarted}
	active, found := RuleInForce(t, t.LivePolicies(), now)
	sleeps := found && active.Goal().Sleeps()
	if found && NeedOf(t, active, now) == Apply {
		if d := t.directionUnder(active); d != staying {
			// A write that keeps failing must not hold up the others for ever.
			b.since = rules.FailingSince(active.Policy.Scale, b.name)
			b.isToCome = b.since.IsZero() || t.heldUpBy(active) == nil
			return b, d
		}
	}
	// A copy whose clock is ahead has applied a later slot to it. The other stages wait until our clock gets there too.
	if found && t.AppliedSlot().After(now) {
		if d := t.directionUnder(active); d != staying {
			return b, d
		}
	}
	hasStayedUp := active.keepsVolumes && b.since.IsZero()
	switch {
	case sleeps && t.Workload.IsAsleep() && t.hasPods() && !t.Workload.IsFrozen:
		return b, goingToZero
	case !sleeps && !t.Workload.IsAsleep() && !t.isReady() && !hasStayedUp:
		return b, waking
	}
	return b, staying
}

// unreadEntries returns a blocker for each entry of spec.targets whose objects could not be read in this pass.
// They may be anywhere on their way.
func unreadEntries(matches map[*rules.Policy][]rules.Match) []blocker {
	var unread []blocker
	for p, ofPolicy := range matches {
		for i, match := range ofPolicy {
			if !kinds.IsUnread(match.Err) || p.Spec.DryRun {
				continue
			}
			name := p.Selectors[i].Describe(p.Namespace)
			since := rules.FailingSince(p.Scale, name)
			unread = append(unread, blocker{name: name, stage: p.Selectors[i].Stage, isToCome: since.IsZero(), since: since})
		}
	}
	return unread
}

func (t Target) isReady() bool {
	if t.Workload.Drives == nil || t.Companion == nil {
		return t.Workload.IsReady
	}
	isStarted := t.Workload.MayIdle || t.Companion.HasPods
	return isStarted && t.Companion.IsReady
}

func (t Target) hasPods() bool {
	if t.Workload.Drives == nil || t.Companion == nil {
		return t.Workload.HasPods
	}
	return t.Companion.HasPods
}

// IsUp reports whether a stage that comes after the target's may wake.
func (t Target) IsUp() bool {
	return t.Workload == nil || t.Workload.IsAsleep() || t.isReady()
}

// HasEndedItsStage reports whether the target has a label for the other stages, which have nothing more to wait for.
func (t Target) HasEndedItsStage() bool {
	if t.Workload == nil || t.Workload.StageStarted.IsZero() || t.awaitsKEDA() {
		return false
	}
	if t.Workload.IsAsleep() {
		return !t.hasPods()
	}
	return t.isReady()
}
