package scale

import (
	"context"
	"slices"

	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A Survey is what some policies have in all their namespaces, for the command line.
type Survey struct {
	Policies []*rules.Policy
	Targets  []target.Target
	// Matches has, for each active policy, what Policy.Unmatched takes.
	Matches   map[*rules.Policy][][]rules.Match
	Followed  policy.Followed
	Overrides override.All
}

// TakeSurvey finds the policies' targets in a namespace, or in all, as a pass would.
func TakeSurvey(ctx context.Context, env reconcile.Env, policies []storedPolicy, namespace string) (Survey, error) {
	seen, err := observe(ctx, env, policies, namespace)
	if err != nil {
		return Survey{}, err
	}
	namespaces := seen.split(env.Now())
	survey := Survey{Policies: slices.Clone(seen.ClusterWide), Matches: map[*rules.Policy][][]rules.Match{}, Followed: seen.Followed}
	survey.Overrides = seen.overrides
	for _, n := range namespaces {
		seen.awaitKinds(n)
		found := n.FindTargets()
		survey.Policies = append(survey.Policies, n.Own...)
		survey.Targets = append(survey.Targets, found.Targets...)
		for p, matches := range found.Matches {
			survey.Matches[p] = append(survey.Matches[p], matches)
		}
	}
	return survey, nil
}
