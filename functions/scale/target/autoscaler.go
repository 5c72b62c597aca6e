package target

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/policy"
)

// decideAutoscalers returns the policies whose autoscaler is to be written for a target, and the failures of the others.
func decideAutoscalers(t Target, now time.Time) (toWrite []*rules.Policy, failed []Result) {
	if t.Workload == nil || !t.Workload.CanHaveHPA() {
		return nil, nil
	}
	for _, p := range t.Policies {
		if p.Spec.Autoscaler == nil {
			continue
		}
		if t.HPA != nil && !p.Keeps(t.HPA) {
			failed = append(failed, Result{Policy: p, Failure: autoscalerExists(t)})
			continue
		}
		if t.HPA != nil && t.HPA.MadeFrom == policy.Hash(t.AutoscalerOf(p)) {
			continue
		}
		if t.Overrides.IsFrozen(now) && AutoscalerMayShrink(t, p, now) {
			continue
		}
		if failure := p.BackingOffFrom(t.Ref(), t.created()); failure != nil {
			failed = append(failed, Result{Policy: p, Failure: failure})
			continue
		}
		toWrite = append(toWrite, p)
	}
	return toWrite, failed
}

// AutoscalerMayShrink reports whether writing the policy's autoscaler could take pods away. A new one always could.
func AutoscalerMayShrink(t Target, p *rules.Policy, now time.Time) bool {
	return t.HPA == nil || sizing.Step{From: t.HPA.State, To: WantedState(t, p, now)}.Shrinks()
}

// WantedState returns the autoscaler's state with the policy's bounds as its
// original, and the rule that was last applied still on top of them.
func WantedState(t Target, p *rules.Policy, now time.Time) sizing.State {
	spec := t.AutoscalerOf(p)
	base := sizing.Size{Min: ptr.Deref(spec.MinReplicas, 1), Max: spec.MaxReplicas}
	var state sizing.State
	if t.HPA != nil {
		state = t.HPA.State
	}
	live := t.LivePolicies()
	active, found := RuleInForce(t, live, now)
	if found && NeedOf(t, active, now) != Apply && !active.Goal().Sleeps() {
		state = sizing.Rebase(state, base, new(active.Goal()))
		if state.HasSaved {
			state.ResizedBy = active.author().ResizedBy
		}
		return state
	}
	if !slices.ContainsFunc(live, func(p *rules.Policy) bool { return len(p.Rules) > 0 }) {
		state = state.WithoutSaved() // no rule is left that would ever restore the bounds
	}
	return sizing.Rebase(state, base, nil)
}

// An UnwantedHPA is one that a policy made, and no longer asks for.
type UnwantedHPA struct {
	*kinds.Object
	Owner *rules.Policy
}
