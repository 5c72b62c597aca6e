package doctor

import (
	"context"
	"fmt"
	"slices"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/clusterwide"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// checkPolicies gives the advice that a healthy policy's status leaves out: what is valid, but may not be meant.
func (e *examination) checkPolicies(ctx context.Context) (string, error) {
	scalePolicies, err := policiesOf[policy.Scale](ctx, e.Kube, "scale")
	if err != nil {
		return "", err
	}
	schedules, err := policiesOf[v1alpha1.BackupSchedule](ctx, e.Kube, "backup")
	if err != nil {
		return "", err
	}
	for _, p := range scalePolicies {
		e.advise(p, policy.Advice(p, policy.RecordedEdit(p)))
	}
	for _, s := range schedules {
		if clusterwide.OwnerOf(s) == nil { // or else its cluster policy gets the advice, once
			e.advise(s, slices.Concat(policy.Advice(s, policy.RecordedEdit(s)), run.Advice(s)))
		}
	}
	if len(scalePolicies)+len(schedules) == 0 {
		return "", nil
	}
	return "there is no advice on them", e.adviseOnTargets()
}

func (e *examination) takeSurvey(ctx context.Context) (scale.Survey, error) {
	policies, err := policiesOf[policy.Scale](ctx, e.Kube, "scale")
	if err != nil {
		return scale.Survey{}, err
	}
	var stored []policy.Stored[policy.Scale]
	for _, p := range policies {
		stored = append(stored, policy.Stored[policy.Scale]{Object: p})
	}
	return scale.TakeSurvey(ctx, reconcile.Env{Kube: e.Kube, Now: e.Kube.Now, Home: e.Home}, stored, "")
}

func (e *examination) adviseOnTargets() error {
	seen, err := e.survey()
	if err != nil {
		return err
	}
	for _, t := range seen.Targets {
		for _, p := range t.Policies {
			e.advise(p, target.Advice(p, t))
		}
	}
	for _, p := range seen.Policies {
		_, advice := p.Unmatched(seen.Matches[p])
		e.advise(p, advice)
	}
	return nil
}

func (e *examination) advise(p policy.Policy, advice []string) {
	for _, message := range advice {
		e.note(Warning, fmt.Sprintf("%s: %s", policy.Ref(p), message), "")
	}
}
