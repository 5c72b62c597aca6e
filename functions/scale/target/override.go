package target

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file says what Overrides mean for one target.

// HoldAsleep begins the Hold of a workload that an Override has put to sleep. The rest tells one Override from the next.
const HoldAsleep = "asleep-"

// EndOf returns when an Override ends for the target, or zero if it is not for this one.
// Asleep is only for a target that some rule takes to 0. Without until, it ends at the first slot that does not,
// or with a hold at 0.
func (t Target) EndOf(o override.Override, policies []*rules.Policy) time.Time {
	if o.Spec.Effect != v1alpha1.EffectAsleep {
		return o.End
	}
	if !slices.ContainsFunc(policies, (*rules.Policy).HasRuleToZero) {
		return time.Time{}
	}
	end := o.End
	for _, p := range policies {
		for _, r := range p.Rules {
			if o.Spec.Until == "" {
				end = instant.Earliest(end, r.FirstWakeAfter(o.Written))
			}
		}
	}
	return end
}

// IsUnder reports whether an Awake or an Asleep is for the target at that time.
func (t Target) IsUnder(o override.Override, now time.Time) bool {
	return len(t.LivePolicies()) > 0 && !t.IsMarkedKeep() && t.EndOf(o, t.LivePolicies()).After(now)
}

// StateUnder says how far such an Override has got with the target, given what has come of deciding and applying.
func (t Target) StateUnder(o override.Override, results []Result, now time.Time) v1alpha1.OverrideTarget {
	ref := t.UserFacingObject().Ref
	in := func(state v1alpha1.TargetState, message string) v1alpha1.OverrideTarget {
		return v1alpha1.OverrideTarget{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, State: state, Message: message}
	}
	if i := slices.IndexFunc(results, func(r Result) bool { return r.Failure != nil }); i >= 0 {
		return in(v1alpha1.TargetFailed, results[i].Failure.Message)
	}
	isPending := slices.ContainsFunc(results, func(r Result) bool { return r.Pending })
	active, found := RuleInForce(t, t.LivePolicies(), now)
	wantsSleep := o.Spec.Effect == v1alpha1.EffectAsleep
	hasItsWay := active.Hold == HoldAwake && !wantsSleep || strings.HasPrefix(active.Hold, HoldAsleep) && wantsSleep
	switch {
	case !found && wantsSleep:
		return in(v1alpha1.TargetOutranked, "it is new, and has its grace period")
	case found && !hasItsWay:
		return in(v1alpha1.TargetOutranked, active.Cause()+" is in force")
	case wantsSleep && !active.Goal().Sleeps():
		return in(v1alpha1.TargetOutranked, "it would lose its volumes")
	case isPending && wantsSleep && active.isFrozen:
		return in(v1alpha1.TargetOutranked, t.Overrides.ExplainFreeze())
	case isPending && t.AppliedHold() != active.Hold:
		return in(v1alpha1.TargetPending, "it waits for its turn")
	case isPending || t.Workload == nil || t.HasUnknownSize():
	case wantsSleep && !t.Workload.IsAsleep() && t.AppliedHold() == active.Hold:
		return in(v1alpha1.TargetOutranked, cmp.Or(t.Workload.SizedBy, "someone")+" has scaled it up since")
	case !wantsSleep && (t.Workload.IsAsleep() && !t.Workload.HasSaved || t.Workload.HasNoSizeToWakeAt(t.Workload.Measure)):
		return in(v1alpha1.TargetHeld, "stopped, and not by Upkeep")
	}
	return in(v1alpha1.TargetHeld, "")
}

func (t Target) sizingOverride(policies []*rules.Policy, now time.Time) *override.Override {
	return t.Overrides.Sizing(now, func(o override.Override) time.Time { return t.EndOf(o, policies) })
}

// putToSleep takes the target to 0 for an Override, in the name of the first policy that has a rule to 0.
func putToSleep(t Target, policies []*rules.Policy, now time.Time) (ActiveRule, bool) {
	o := t.sizingOverride(policies, now)
	if o == nil || o.Spec.Effect != v1alpha1.EffectAsleep {
		return ActiveRule{}, false
	}
	return ActiveRule{
		Policy:   policies[slices.IndexFunc(policies, (*rules.Policy).HasRuleToZero)],
		Rule:     &rules.Rule{ScaleRule: v1alpha1.ScaleRule{Name: o.String(), Replicas: new(int32(0))}},
		Hold:     HoldAsleep + policy.Hash(o.UID, o.Generation),
		Override: o,
	}, true
}

// nextOverrideEnd returns the first that is still to come, or zero.
func (t Target) nextOverrideEnd(now time.Time) (next time.Time) {
	for _, o := range t.Overrides {
		next = instant.EarliestAfter(now, next, t.EndOf(o, t.Policies))
	}
	return next
}

// WasOverriddenSince reports whether an Override may have put a slot off, so that it is not late.
func (t Target) WasOverriddenSince(slot time.Time) bool {
	return slices.ContainsFunc(t.Overrides, func(o override.Override) bool { return o.End.After(slot) })
}

// IsPutOff reports whether a freeze holds back some of a request. The caller has read the size of a custom resource.
func (t Target) IsPutOff(r sizing.Request) bool {
	if !r.Frozen {
		return false
	}
	r.Frozen = false
	return slices.ContainsFunc(t.Steps(r), sizing.Step.Shrinks)
}

// onlyShrinksInFreeze reports whether a rule that is due has nothing to do before the freeze ends.
func (r DueRule) onlyShrinksInFreeze(t Target) bool {
	if !r.isFrozen || r.Need == Nothing || t.Workload == nil && r.Goal().Sleeps() {
		return false
	}
	if t.HasUnknownSize() {
		return r.Goal().Sleeps()
	}
	request := r.Request(t, r.Need)
	return t.IsPutOff(request) && len(t.Steps(request)) == 0
}

// NextChange returns when a rule will next ask for another size than this one does, or zero.
func (a ActiveRule) NextChange(t Target, now time.Time) time.Time {
	policies := t.LivePolicies()
	switch {
	case a.Override != nil && a.Hold == HoldAwake:
		return instant.Latest(t.WakeEnd(now), t.Overrides.Last(v1alpha1.EffectAwake).End)
	case a.Override != nil:
		if end := t.EndOf(*a.Override, policies); end.Before(override.Never) {
			return end
		}
		return time.Time{}
	case a.Hold == HoldAwake:
		return t.WakeEnd(now)
	case a.Hold != "":
		return a.Rule.HoldEnd()
	case a.Rule == releaseRule:
		return time.Time{}
	}
	var next time.Time
	for _, p := range policies {
		for _, r := range p.Rules {
			if !r.Goal().IsSameAs(a.Rule.Goal()) {
				next = instant.Earliest(next, r.NextSlot)
			}
		}
	}
	return next
}
