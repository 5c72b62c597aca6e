package scale

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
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
			b.since = failingSince(active.Policy.Scale, b.name)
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
	case sleeps && t.Workload.IsAsleep() && t.hasPods() && !t.Workload.isFrozen:
		return b, goingToZero
	case !sleeps && !t.Workload.IsAsleep() && !t.isReady() && !hasStayedUp:
		return b, waking
	}
	return b, staying
}

// failingSince returns since when a policy's status has had a failure of a target, or zero if it has none yet.
func failingSince(p *policy.Scale, target string) time.Time {
	listed := p.Status.Failures
	i := slices.IndexFunc(listed, func(f v1alpha1.TargetFailure) bool { return f.Target == target })
	if i >= 0 && listed[i].Since != nil {
		return listed[i].Since.UTC()
	}
	// The status lists only the first few. For the others, the policy's own failure is all there is to go by.
	ready := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionReady)
	if mayBeFailing := i >= 0 || int(p.Status.Failed) > len(listed); mayBeFailing && ready != nil {
		return ready.LastTransitionTime.UTC()
	}
	return time.Time{}
}

func (p *Policy) hasStages() bool {
	return slices.ContainsFunc(p.Spec.Targets, func(t v1alpha1.Target) bool { return t.Stage != 0 })
}

// unreadEntries returns a blocker for each entry of spec.targets whose objects could not be read in this pass.
// They may be anywhere on their way.
func unreadEntries(matches map[*Policy][]Match) []blocker {
	var unread []blocker
	for p, ofPolicy := range matches {
		for i, match := range ofPolicy {
			if !isUnread(match.Err) || p.Spec.DryRun {
				continue
			}
			name := p.Selectors[i].describe(p.Namespace)
			since := failingSince(p.Scale, name)
			unread = append(unread, blocker{name: name, stage: p.Selectors[i].Stage, isToCome: since.IsZero(), since: since})
		}
	}
	return unread
}

func (t Target) isReady() bool {
	if t.Workload.Drives == nil || t.Companion == nil {
		return t.Workload.isReady
	}
	isStarted := t.Workload.mayIdle || t.Companion.hasPods
	return isStarted && t.Companion.isReady
}

func (t Target) hasPods() bool {
	if t.Workload.Drives == nil || t.Companion == nil {
		return t.Workload.hasPods
	}
	return t.Companion.hasPods
}

// IsUp reports whether a stage that comes after the target's may wake.
func (t Target) IsUp() bool {
	return t.Workload == nil || t.Workload.IsAsleep() || t.isReady()
}

// hasEndedItsStage reports whether the target has a label for the other stages, which have nothing more to wait for.
func (t Target) hasEndedItsStage() bool {
	if t.Workload == nil || t.Workload.StageStarted.IsZero() || t.awaitsKEDA() {
		return false
	}
	if t.Workload.IsAsleep() {
		return !t.hasPods()
	}
	return t.isReady()
}
