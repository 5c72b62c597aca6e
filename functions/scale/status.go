package scale

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/policy"
)

var errWaiting = errors.New("waiting to retry")

func (f *Function) record(ctx context.Context, p *plan) (time.Time, error) {
	var outcomes []chore.Outcome
	saved, _, err := policy.Update(ctx, f.env.Kube, p.ScaleSchedule, func(s *v1alpha1.ScaleSchedule) { outcomes = p.describe(s) })
	p.ScaleSchedule = saved
	policy.Report(ctx, f.env, p, outcomes)
	return policy.From(saved.Status.NextTime), err
}

// describe writes what the pass found and did into the status, and returns what is worth reporting.
func (p *plan) describe(s *v1alpha1.ScaleSchedule) (outcomes []chore.Outcome) {
	status, faults, waiting := &s.Status, slices.Clone(p.notFound), false
	for _, t := range p.targets {
		switch {
		case t.done == nil || t.done.plan != p:
		case errors.Is(t.err, errWaiting):
			waiting = true
		case t.err != nil:
			faults = append(faults, fmt.Sprintf("%s: %v", t.ref, t.err))
		default:
			message := fmt.Sprintf("rule %q: %s", t.done.rule.Name, t.change)
			status.LastAction = policy.Action(message, t.at)
			outcomes = append(outcomes, chore.Outcome{Name: "Scaled", Message: message, Slot: t.done.slot, Done: t.at})
		}
	}
	status.Rules = nil
	for _, r := range p.rules {
		status.Rules = append(status.Rules, v1alpha1.RuleStatus{Name: r.Name, LastSlot: policy.Time(r.slots.Latest(p.now)), NextSlot: policy.Time(r.slots.Next(p.now))})
		if r.slots.Err != nil {
			faults = append(faults, fmt.Sprintf("rule %q: %v", r.Name, r.slots.Err))
		}
	}
	if !waiting {
		health, retry := policy.Working(p.Spec.Switches), (*v1alpha1.Retry)(nil)
		if p.invalid != nil {
			health = policy.Invalid(p.invalid)
		} else if len(faults) > 0 {
			health, retry = policy.Health{Reason: "TargetFailed", Message: chore.Some(faults, "; ")}, policy.BackOff(s, p.now)
		}
		status.Retry = retry
		outcomes = append(outcomes, policy.SetReady(&status.PolicyStatus, health, p.Generation, p.now)...)
	}
	next := policy.RetryTime(&status.PolicyStatus)
	for _, r := range p.rules {
		if !p.Spec.Suspend {
			next = chore.Earliest(next, r.slots.Next(p.now))
		}
	}
	status.NextTime, status.Targets = policy.Time(next), int32(len(p.targets))
	status.SpecHash, status.SpecTime = p.hash, policy.Time(p.since)
	return outcomes
}
