package scale

import (
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A decision is all that a pass has to do for one target.
type decision struct {
	// settled are the results that take no request.
	settled []result
	// autoscalers are the policies whose spec.autoscaler is to be written.
	autoscalers []*Policy
	// resize is the rule to apply, if there is one. dryRuns are those that would be.
	resize  *dueRule
	dryRuns []dueRule
	// waiting, unless nil, has the rule in force, which is due while it is another stage's turn.
	waiting *Policy
}

// A dueRule is the rule in force, with what it asks of the target.
type dueRule struct {
	ActiveRule
	need Need
	turn turn
}

// request returns what package sizing needs to know in order to apply the rule at that time.
func (r dueRule) request(t Target, now time.Time) sizing.Request {
	request := r.Request(t, r.need)
	liftsPause := t.IsPausedByUpkeep() && !request.Sleeps() && r.Rule != releaseRule
	if r.turn.isAwaited || liftsPause {
		request.StageStarted = now.Truncate(time.Second)
	}
	return request
}

func (d decision) needsRequests() bool {
	return len(d.autoscalers) > 0 || d.resize != nil || len(d.dryRuns) > 0
}

// decide returns what to do for a target. It changes nothing.
// A target that is marked keep, or has an Obstacle, gets no rule. For any other, see precedence.
func decide(t Target, now time.Time) decision {
	var d decision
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
				d.settled = append(d.settled, result{policy: p, failure: newFailure(t.Ref().String(), obstacle)})
			}
		}
		return d
	}
	d.autoscalers, d.settled = decideAutoscalers(t)
	d.dryRuns = decideDryRuns(t, now)

	active, found := RuleInForce(t, t.LivePolicies(), now)
	if !found {
		return d
	}
	rule := &dueRule{ActiveRule: active, need: NeedOf(t, active, now)}
	var failure *v1alpha1.TargetFailure
	if rule.need != Nothing {
		failure = t.heldUpBy(active)
	}
	if rule.need == Apply {
		rule.turn = t.turnUnder(active, now)
	}
	switch {
	case failure == nil && rule.turn.waitsFor != nil:
		d.waiting = active.Policy
		d.settled = append(d.settled, result{policy: active.Policy, rule: rule, pending: true})
	case failure == nil && rule.takesRequests(t):
		d.resize = rule
	default:
		d.settled = append(d.settled, result{policy: active.Policy, rule: rule, failure: failure})
	}
	return d
}

// heldUpBy returns the failure because of which a rule cannot be applied now, if it cannot.
func (t Target) heldUpBy(active ActiveRule) *v1alpha1.TargetFailure {
	if err := t.exceedsRights(active); err != nil {
		return newFailure(t.Ref().String(), err)
	}
	return active.Policy.backingOffFrom(t.Ref(), active.Since)
}

func (r dueRule) takesRequests(t Target) bool {
	if r.need == Nothing || r.need == Apply {
		return r.need == Apply
	}
	if cannotTell := t.HasUnknownSize() || t.Workload == nil; cannotTell {
		return true
	}
	steps := t.Steps(r.Request(t, r.need))
	if r.need == CheckDeploy {
		return t.UndoingDeploy(steps) != ""
	}
	return len(steps) > 0
}

// decideDryRuns returns what each dry run would apply, were it the only one.
func decideDryRuns(t Target, now time.Time) []dueRule {
	var rules []dueRule
	for _, p := range t.Policies {
		if !p.Spec.DryRun {
			continue
		}
		active, found := RuleInForce(t, append(t.LivePolicies(), p), now)
		if !found || active.Policy != p {
			continue
		}
		if need := NeedOf(t, active, now); need == Apply || need == CheckDrift {
			rules = append(rules, dueRule{ActiveRule: active, need: need})
		}
	}
	return rules
}

// backingOffFrom returns the failure because of which work on an object must wait, if it must.
func (p *Policy) backingOffFrom(object kube.Ref, dueSince time.Time) *v1alpha1.TargetFailure {
	if !reconcile.MustWait(p, object.Namespace, dueSince, p.now) {
		return nil
	}
	name := object.String()
	listed := p.Status.Failures
	if i := slices.IndexFunc(listed, func(f v1alpha1.TargetFailure) bool { return f.Target == name }); i >= 0 {
		if listed[i].Reason == reasonNotStarted {
			return nil // no write has failed
		}
		return &listed[i]
	}
	// The status lists only the first few failures, by name. An object that sorts after them may be among the rest.
	hasUnlisted := len(listed) > 0 && int(p.Status.Failed) > len(listed)
	if hasUnlisted && !dueSince.IsZero() && name > listed[len(listed)-1].Target {
		return &v1alpha1.TargetFailure{Target: name, Reason: reasonTargetFailed, Message: "waiting for the next attempt"}
	}
	return nil
}
