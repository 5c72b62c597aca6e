package simulate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

type storedScale = policy.Stored[policy.Scale]

// Scale adds what the policies will do to their targets in a namespace, or in any.
func Scale(ctx context.Context, env reconcile.Env, policies []storedScale, namespace string, out *forecast.Forecast) error {
	seen, err := scale.TakeSurvey(ctx, env, policies, namespace)
	if err != nil {
		return err
	}
	parsed, targets := seen.Policies, seen.Targets
	if err := readSizes(ctx, env.Kube, targets); err != nil {
		return err
	}

	slices.SortFunc(parsed, func(a, b *rules.Policy) int { return byRef(a, b) })
	s := newScaleSimulator(parsed, seen.Followed, out)
	s.sizesAreReal = true
	for _, p := range parsed {
		failures, warnings := p.Unmatched(seen.Matches[p])
		for _, failure := range failures {
			s.note(p, failure.Target+": "+failure.Message)
		}
		for _, warning := range warnings {
			s.note(p, warning)
		}
	}
	for _, t := range targets {
		for _, p := range t.Policies {
			for _, warning := range slices.Concat(target.Warnings(p, t), target.Advice(p, t)) {
				s.note(p, warning)
			}
		}
	}
	return s.followAll(targets)
}

// Targets adds what will become of some targets that have been read with their policies and their sizes.
func Targets(targets []target.Target, out *forecast.Forecast) error {
	policies := sets.New[*rules.Policy]()
	for _, t := range targets {
		policies.Insert(t.Concerned()...)
	}
	sorted := slices.SortedFunc(maps.Keys(policies), func(a, b *rules.Policy) int { return byRef(a, b) })
	s := newScaleSimulator(sorted, policy.Followed{}, out)
	for _, p := range sorted {
		s.parts[p.Scale].Exclude("", p.Exclusions)
	}
	s.sizesAreReal = true
	return s.followAll(targets)
}

// readSizes completes the targets that are custom resources.
func readSizes(ctx context.Context, c *kube.Client, targets []target.Target) (err error) {
	for i, t := range targets {
		if !t.HasUnknownSize() {
			continue
		}
		if targets[i], err = scale.ReadScale(ctx, c, t); err != nil {
			return fmt.Errorf("reading the size of %s: %w", t.Ref(), err)
		}
	}
	return nil
}
