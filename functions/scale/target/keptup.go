package target

import (
	"cmp"
	"slices"
	"time"

	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/policy"
)

// A later stage needs the earlier ones. This file keeps those awake while another policy, or awake-until, keeps a later one up.

// A runningTarget is one that is up, or about to be, and that no rule in force takes to 0.
type runningTarget struct {
	name  string
	stage int32
	// policies are those that keep it up. There are none if it is left to a team's policy that is suspended or invalid.
	policies []*rules.Policy
	// isHeldAwake says that awake-until, or a backup, keeps it up whatever its policies' rules are.
	isHeldAwake bool
}

// LinkStages tells each of one namespace's targets which of them are running at that time.
func LinkStages(targets []Target, now time.Time) {
	var running []runningTarget
	for _, t := range targets {
		t.running = nil // one that is up only for a later stage adds nothing to what that stage needs
		if r, isRunning := t.asRunning(now); isRunning {
			running = append(running, r)
		}
	}
	// They are sorted so that a message names the same one in every pass.
	slices.SortFunc(running, func(a, b runningTarget) int { return cmp.Compare(a.name, b.name) })
	for i := range targets {
		targets[i].running = running
	}
}

func (t Target) asRunning(now time.Time) (runningTarget, bool) {
	stage := max(t.stage, t.overriddenStage)
	if stage == 0 || t.Workload == nil || t.IsMarkedKeep() || t.Obstacle() != nil {
		return runningTarget{}, false
	}
	r := runningTarget{name: t.Ref().String(), stage: stage, policies: t.LivePolicies()}
	active, found := byPrecedence(t, r.policies, now)
	if !found {
		return r, !t.Workload.IsAsleep() && (len(r.policies) > 0 || t.isOverridden)
	}
	r.policies = []*rules.Policy{active.Policy}
	r.isHeldAwake = active.Hold == HoldAwake
	isAboutToWake := NeedOf(t, active, now) == Apply && t.directionUnder(active) == waking
	return r, !active.Goal().Sleeps() && (!t.Workload.IsAsleep() || isAboutToWake)
}

// outranks reports whether the running target keeps up an earlier stage that this policy would take to 0.
func (r runningTarget) outranks(sleeper *rules.Policy) bool {
	if r.isHeldAwake || len(r.policies) == 0 {
		return true
	}
	if slices.ContainsFunc(r.policies, func(p *rules.Policy) bool { return p.Scale == sleeper.Scale }) {
		return false // the policy's own rule is about to reach it, or has passed it by
	}
	// A team may go to sleep before the rest of the cluster does.
	return policy.IsClusterWide(sleeper) || slices.ContainsFunc(r.policies, func(p *rules.Policy) bool { return !policy.IsClusterWide(p) })
}

// neededBy returns a running target of a later stage, if this target would sleep but for that.
func (t Target) neededBy(policies []*rules.Policy, now time.Time) *runningTarget {
	if len(t.running) == 0 {
		return nil
	}
	sleeper, wouldSleep := t.wouldSleep(policies, now)
	if !wouldSleep {
		return nil
	}
	i := slices.IndexFunc(t.running, func(r runningTarget) bool { return r.stage > t.stage && r.outranks(sleeper) })
	if i < 0 {
		return nil
	}
	return &t.running[i]
}

// wouldSleep reports whether a policy has put the target to sleep, or is about to, if nothing keeps it awake.
func (t Target) wouldSleep(policies []*rules.Policy, now time.Time) (*rules.Policy, bool) {
	for _, check := range []func(Target, []*rules.Policy, time.Time) (ActiveRule, bool){runningHold, putToSleep, endOfHold, latestSlot} {
		if active, found := check(t, policies, now); found {
			return active.Policy, active.Goal().Sleeps() && (t.isPutToSleep() || NeedOf(t, active, now) != Nothing)
		}
	}
	return policies[0], t.isPutToSleep()
}

func (t Target) isPutToSleep() bool {
	return t.Workload != nil && t.Workload.HasSaved && t.Workload.IsAsleep()
}
