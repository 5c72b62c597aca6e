package target

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// precedence says which rule applies to a target: the first of these that has an answer.
// They are in the order of "Which rule applies" in docs/kinds/scaleschedule.md.
var precedence = []func(Target, []*rules.Policy, time.Time) (ActiveRule, bool){
	keptAwake,
	runningHold,
	putToSleep,
	endOfHold,
	latestSlot,
}

// An ActiveRule is a rule that is in force for a target, or competes to be.
type ActiveRule struct {
	Policy *rules.Policy
	Rule   *rules.Rule
	// Slot is the rule's latest, by which it competes.
	Slot time.Time
	// Since is when it came into force. That is later than Slot if it had to wait for a hold to end, or was edited.
	Since time.Time
	// Hold identifies it in the target's labels, if it is a hold.
	Hold string
	// beneath is the rule that would be in force but for awake-until. It may still raise the size.
	beneath *ActiveRule
	// keepsVolumes says that it must not take the target below its original size.
	keepsVolumes bool
	// Override is the one that the rule stands for, or nil.
	Override *override.Override
	// isFrozen says that it must not shrink the target.
	isFrozen bool
	// nextChange is when a rule will next ask for another size.
	nextChange time.Time
}

// Cause is like `rule "night"`, or "Override wake-x7k2p".
func (a ActiveRule) Cause() string {
	if a.Override != nil {
		return a.Override.String()
	}
	return fmt.Sprintf("rule %q", a.Rule.Name)
}

// Goal returns what the rule asks of its target.
func (a ActiveRule) Goal() sizing.Goal {
	goal := a.Rule.Goal()
	if a.beneath != nil && !a.beneath.Goal().Sleeps() {
		goal = a.beneath.Goal()
	}
	goal.AtLeastOriginal = a.Hold == HoldAwake
	if a.keepsVolumes {
		return goal.NotBelowOriginal()
	}
	return goal
}

// author returns the policy whose rule gives the size.
func (a ActiveRule) author() *rules.Policy {
	return cmp.Or(a.beneath, &a).Policy
}

func (a ActiveRule) isOrHasRunningHold() bool {
	return rules.IsHold(cmp.Or(a.beneath, &a).Rule) && a.Hold != ""
}

// HoldAwake is the Hold of a workload under upkeep.dev/awake-until or an Override that wakes, or one that a backup or a later stage needs.
const HoldAwake = "awake"

// The rules that no policy spells out. All give the original size.
var (
	awakeUntilRule = &rules.Rule{ScaleRule: v1alpha1.ScaleRule{Name: "awake-until", Restore: true}}
	needsAwakeRule = &rules.Rule{ScaleRule: v1alpha1.ScaleRule{Name: "needsAwake", Restore: true}}
	laterStageRule = &rules.Rule{ScaleRule: v1alpha1.ScaleRule{Name: "needed by a later stage", Restore: true}}
	endOfHoldRule  = &rules.Rule{ScaleRule: v1alpha1.ScaleRule{Name: "end of hold", Restore: true}}
	releaseRule    = &rules.Rule{ScaleRule: v1alpha1.ScaleRule{Name: "no longer a target", Restore: true}}
)

// RuleInForce returns the rule that applies to a target under these policies, if one does.
func RuleInForce(t Target, policies []*rules.Policy, now time.Time) (ActiveRule, bool) {
	policies = slices.DeleteFunc(slices.Clone(policies), func(p *rules.Policy) bool { return t.graceEnd(p).After(now) })
	active, found := byPrecedence(t, policies, now)
	isTakenOver := found && t.releasedBy != nil && t.isTakenOverBy(active, now)
	if t.isResizedByReleaser() && !isTakenOver {
		return ActiveRule{Policy: t.releasedBy, Rule: releaseRule, isFrozen: t.Overrides.IsFrozen(now)}, true
	}
	if found {
		active.keepsVolumes = t.keepsVolumesUnder(active.author())
		active.isFrozen, active.nextChange = t.Overrides.IsFrozen(now), active.NextChange(t, now)
	}
	return active, found
}

func byPrecedence(t Target, policies []*rules.Policy, now time.Time) (ActiveRule, bool) {
	if len(policies) == 0 {
		return ActiveRule{}, false
	}
	for _, check := range precedence {
		if active, found := check(t, policies, now); found {
			return active, true
		}
	}
	return ActiveRule{}, false
}

// keptAwake holds a workload at its original size, or above, until the time in its annotation,
// under an Override, or while a backup or a later stage needs it.
func keptAwake(t Target, policies []*rules.Policy, now time.Time) (ActiveRule, bool) {
	var rule *rules.Rule
	var byOverride *override.Override
	switch o := t.sizingOverride(policies, now); {
	case o != nil && o.Spec.Effect == v1alpha1.EffectAwake:
		rule, byOverride = &rules.Rule{ScaleRule: v1alpha1.ScaleRule{Name: o.String(), Restore: true}}, o
	case !t.WakeEnd(now).IsZero():
		rule = awakeUntilRule
	case t.isWokenForBackup(policies, now):
		rule = needsAwakeRule
	case t.neededBy(policies, now) != nil:
		rule = laterStageRule
	default:
		return ActiveRule{}, false
	}
	// Some policy has to report the change, and the first is the same in every pass.
	awake := ActiveRule{Policy: policies[0], Rule: rule, Hold: HoldAwake, Override: byOverride}
	beneath, found := runningHold(t, policies, now)
	if !found {
		beneath, found = latestSlot(t, policies, now)
	}
	if found {
		awake.beneath = &beneath
	}
	lastHoldEnd, _ := lastEnd(t, policies, now)
	awake.Since = instant.Latest(beneath.Since, lastHoldEnd)
	return awake, true
}

// runningHold picks among the rules with holdFor whose time has not run out.
func runningHold(t Target, policies []*rules.Policy, now time.Time) (ActiveRule, bool) {
	var running []ActiveRule
	for _, hold := range rulesWithASlot(policies, rules.IsHold) {
		if !hold.Rule.HoldEnd().After(now) {
			continue
		}
		if edited := hold.Policy.LastEditOfSpec(); edited.After(hold.Policy.CreationTimestamp.Time) {
			hold.Since = instant.Latest(hold.Since, edited) // an edit to a hold applies at once
		}
		// A target that is under a hold stays under one, even if that began before the target had its autoscaler.
		if t.AppliedHold() != "" || slotCounts(hold, t) {
			running = append(running, hold)
		}
	}
	best, found := winner(running)
	if found {
		// Labels hold this hash, so a field that is added to it must count only where it is set.
		fields := []any{best.Slot, best.Rule.Replicas, best.Rule.MinReplicas, best.Rule.MaxReplicas}
		if best.Rule.Percent != nil || best.Rule.AtLeast != nil {
			fields = append(fields, best.Rule.Percent, best.Rule.AtLeast)
		}
		best.Hold = policy.Hash(fields...)
	}
	return best, found
}

// endOfHold applies once a hold or an awake-until has ended, and until the next slot. The target
// then gets the rule that the hold kept out, or else its original size.
func endOfHold(t Target, policies []*rules.Policy, now time.Time) (ActiveRule, bool) {
	end, endedBy := lastEnd(t, policies, now)
	ordinary, _ := latestSlot(t, policies, now)
	endedLast := end.After(ordinary.Since)
	stillLabelled := t.AppliedHold() != ""
	if !endedLast && !stillLabelled {
		return ActiveRule{}, false
	}

	next, found := ruleAfterHold(t, policies, now)
	if !found {
		next = ActiveRule{Policy: cmp.Or(endedBy, policies[0]), Rule: endOfHoldRule, Slot: end}
	}
	next.Since = instant.Latest(next.Since, end)
	return next, true
}

// lastEnd returns the last end of a hold, or of awake-until, that has passed, and whose it was. Both are zero for none.
func lastEnd(t Target, policies []*rules.Policy, now time.Time) (time.Time, *rules.Policy) {
	var ends []ActiveRule
	addEnd := func(p *rules.Policy, at time.Time) {
		end := ActiveRule{Policy: p, Rule: endOfHoldRule, Slot: at, Since: at}
		if !at.IsZero() && !at.After(now) && slotCounts(end, t) {
			ends = append(ends, end)
		}
	}
	for _, hold := range rulesWithASlot(policies, rules.IsHold) {
		addEnd(hold.Policy, hold.Rule.HoldEnd())
	}
	until, _ := t.ParseAwakeUntil()
	addEnd(policies[0], until)
	last, _ := winner(ends)
	return last.Slot, last.Policy
}

// ruleAfterHold returns the ordinary rule with the latest slot, even if that is older than the target or the policy.
func ruleAfterHold(t Target, policies []*rules.Policy, now time.Time) (ActiveRule, bool) {
	until, _ := t.ParseAwakeUntil()
	wasWoken := t.AppliedHold() == HoldAwake || !until.IsZero()
	if wasWoken && t.AppliedSlot().IsZero() {
		// No rule has touched this target yet. Last night's rule must not put it to sleep
		// only because someone asked for it to stay awake.
		return latestSlot(t, policies, now)
	}
	return winner(rulesWithASlot(policies, rules.IsOrdinary))
}

// latestSlot picks among the rules without holdFor.
func latestSlot(t Target, policies []*rules.Policy, _ time.Time) (ActiveRule, bool) {
	candidates := rulesWithASlot(policies, rules.IsOrdinary)
	return winner(slices.DeleteFunc(candidates, func(c ActiveRule) bool { return !slotCounts(c, t) }))
}

// winner returns the candidate with the latest slot. Slots that a gap of the clocks has joined keep their order.
// Among equal slots, the rule that is further down in its spec.rules wins,
// even across policies; then the policy whose name sorts later; then the namespaced one.
func winner(candidates []ActiveRule) (ActiveRule, bool) {
	if len(candidates) == 0 {
		return ActiveRule{}, false
	}
	return slices.MaxFunc(candidates, func(a, b ActiveRule) int {
		return cmp.Or(
			a.Slot.Compare(b.Slot),
			cmp.Compare(b.Rule.Slots.Delay(b.Slot), a.Rule.Slots.Delay(a.Slot)),
			cmp.Compare(a.Rule.Position, b.Rule.Position),
			cmp.Compare(a.Policy.Name, b.Policy.Name),
			cmp.Compare(a.Policy.Namespace, b.Policy.Namespace),
		)
	}), true
}

// slotCounts is the manual's "no surprises". Nothing happens because of a time that had passed before
// the target, the policy, its PingSource or their last edit existed. A policy with enforce asks for just that.
func slotCounts(candidate ActiveRule, t Target) bool {
	if candidate.Policy.Spec.Enforce {
		return true
	}
	if candidate.Since.Before(t.created()) {
		return false
	}
	lastEdit := instant.Latest(candidate.Policy.LastEdit, candidate.Rule.Slots.Since)
	if !candidate.Since.Before(lastEdit) {
		return true
	}
	// An edit drops no work that was unfinished, but neither does it bring that work to a new target.
	return candidate.Rule.IsUnfinished && hadTarget(candidate.Policy, t)
}

// hadTarget reports whether there is a sign that the target was one before the policy's last edit.
func hadTarget(p *rules.Policy, t Target) bool {
	hasFailed := func(f v1alpha1.TargetFailure) bool { return f.Target == t.Ref().String() }
	return !t.AppliedSlot().IsZero() || slices.ContainsFunc(p.Status.Failures, hasFailed)
}

// rulesWithASlot returns the rules of one sort that have had a slot, each with its latest.
func rulesWithASlot(policies []*rules.Policy, isWanted func(*rules.Rule) bool) []ActiveRule {
	var candidates []ActiveRule
	for _, p := range policies {
		for _, r := range p.Rules {
			if isWanted(r) && !r.LatestSlot.IsZero() {
				candidates = append(candidates, ActiveRule{Policy: p, Rule: r, Slot: r.LatestSlot, Since: r.LatestSlot})
			}
		}
	}
	return candidates
}
