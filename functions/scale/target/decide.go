package target

import (
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
)

// A Decision is all that a pass has to do for one target.
type Decision struct {
	// Settled are the results that take no request.
	Settled []Result
	// Autoscalers are the policies whose spec.autoscaler is to be written.
	Autoscalers []*rules.Policy
	// Resize is the rule to apply, if there is one. DryRuns are those that would be.
	Resize  *DueRule
	DryRuns []DueRule
	// Waiting, unless nil, has the rule in force, which is due while it is another stage's turn.
	Waiting *rules.Policy
}

// A DueRule is the rule in force, with what it asks of the target.
type DueRule struct {
	ActiveRule
	Need     Need
	Position position
	// WasOverridden says that an Override may have put it off, so that it is not late.
	WasOverridden bool
}

// RequestAt returns what package sizing needs to know in order to apply the rule at that time.
func (r DueRule) RequestAt(t Target, now time.Time) sizing.Request {
	request := r.Request(t, r.Need)
	liftsPause := t.IsPausedByUpkeep() && !request.Sleeps() && r.Rule != releaseRule
	if r.Position.IsAwaited || liftsPause {
		request.StageStarted = now.Truncate(time.Second)
	}
	return request
}

// NeedsRequests reports whether there is anything to write, or to read for a dry run.
func (d Decision) NeedsRequests() bool {
	return len(d.Autoscalers) > 0 || d.Resize != nil || len(d.DryRuns) > 0
}

// Decide returns what to do for a target. It changes nothing.
// A target that is marked keep, or has an Obstacle, gets no rule. For any other, see precedence.
func Decide(t Target, now time.Time) Decision {
	var d Decision
	if t.IsMarkedKeep() {
		return d
	}
	if obstacle := t.Obstacle(); obstacle != nil {
		heldUp := t.Policies
		if t.isResizedByReleaser() && t.leftToAnother() == nil {
			heldUp = t.Concerned()
		}
		for _, p := range heldUp {
			if !isOnlyWarnedOf(p, t) {
				d.Settled = append(d.Settled, Result{Policy: p, Failure: rules.NewFailure(t.Ref().String(), obstacle)})
			}
		}
		return d
	}
	d.Autoscalers, d.Settled = decideAutoscalers(t, now)
	d.DryRuns = DecideDryRuns(t, now)

	active, found := RuleInForce(t, t.LivePolicies(), now)
	if !found {
		return d
	}
	rule := &DueRule{ActiveRule: active, Need: NeedOf(t, active, now), WasOverridden: t.WasOverriddenSince(active.Since)}
	if rule.onlyShrinksInFreeze(t) {
		d.Settled = append(d.Settled, Result{Policy: active.Policy, Rule: rule, Pending: true})
		return d
	}
	var failure *v1alpha1.TargetFailure
	if rule.Need != Nothing {
		failure = t.heldUpBy(active)
	}
	if rule.Need == Apply {
		rule.Position = t.positionUnder(active, now)
	}
	switch {
	case failure == nil && rule.Position.waitsFor != nil:
		d.Waiting = active.Policy
		d.Settled = append(d.Settled, Result{Policy: active.Policy, Rule: rule, Pending: true})
	case failure == nil && rule.takesRequests(t):
		d.Resize = rule
	default:
		d.Settled = append(d.Settled, Result{Policy: active.Policy, Rule: rule, Failure: failure})
	}
	return d
}

// heldUpBy returns the failure because of which a rule cannot be applied now, if it cannot.
func (t Target) heldUpBy(active ActiveRule) *v1alpha1.TargetFailure {
	if err := t.exceedsRights(active); err != nil {
		return rules.NewFailure(t.Ref().String(), err)
	}
	return active.Policy.BackingOffFrom(t.Ref(), active.Since)
}

func (r DueRule) takesRequests(t Target) bool {
	if r.Need == Nothing || r.Need == Apply {
		return r.Need == Apply
	}
	if cannotTell := t.HasUnknownSize() || t.Workload == nil; cannotTell {
		return true
	}
	steps := t.Steps(r.Request(t, r.Need))
	if r.Need == CheckDeploy {
		return t.UndoingDeploy(steps) != ""
	}
	return len(steps) > 0
}

// DecideDryRuns returns what each dry run would apply, were it the only one.
func DecideDryRuns(t Target, now time.Time) []DueRule {
	var rules []DueRule
	for _, p := range t.Policies {
		if !p.Spec.DryRun {
			continue
		}
		active, found := RuleInForce(t, append(t.LivePolicies(), p), now)
		if !found || active.Policy != p {
			continue
		}
		if need := NeedOf(t, active, now); need == Apply || need == CheckDrift {
			rules = append(rules, DueRule{ActiveRule: active, Need: need})
		}
	}
	return rules
}

// MayBeOutdated reports whether the target's labels could be from a pass that knew of newer policies.
func (r DueRule) MayBeOutdated(t Target) bool {
	if r.Hold == HoldAwake && r.Need == Apply && r.Override == nil {
		return false // that comes from the target's own annotation
	}
	return !r.Since.After(t.AppliedSlot())
}
