package simulate

import (
	"context"
	"fmt"
	"time"

	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/internal/cli/forecast"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

type storedCleanup = policy.Stored[policy.Cleanup]

// Cleanup adds what becomes of the finished Jobs in a namespace, or in any, if no more of them finish.
func Cleanup(ctx context.Context, env pass.Env, policies []storedCleanup, namespace string, out *forecast.Forecast) error {
	seen, err := cleanup.Observe(ctx, env, policies, namespace)
	if err != nil {
		return err
	}
	parts := map[*policy.Cleanup]*forecast.Policy{}
	for _, stored := range policies {
		p := cleanup.Parse(stored, env.OwnNamespaces())
		parts[stored.Object] = out.Add(p, p.Spec.Switches, "", nil, p.Invalid)
	}
	for _, name := range seen.Namespaces() {
		matched := seen.Match(name, out.Now)
		for p, warnings := range matched.Warnings {
			parts[p].Notes = append(parts[p].Notes, warnings...)
		}
		for _, v := range cleanup.Decide(matched.Candidates) {
			// A verdict that was found for a dry run is shown only if it is that policy's own.
			if v.DryRunOf == nil || v.DryRunOf == v.By {
				part := parts[v.By.Cleanup]
				part.Fates = append(part.Fates, fateOfJob(v, out.Now))
			}
		}
	}
	return nil
}

func fateOfJob(v cleanup.Verdict, now time.Time) forecast.Fate {
	fate := forecast.Fate{Object: v.String(), Why: v.Why()}
	if v.Kept == nil {
		fate.Goes = instant.Latest(v.Due, now)
	}
	return fate
}

// CleanupOffline can only put the policies into words, since their work depends on the Jobs.
func CleanupOffline(policies []storedCleanup, out *forecast.Forecast) {
	for _, stored := range policies {
		p := cleanup.Parse(stored, nil)
		part := out.Add(p, p.Spec.Switches, "", nil, p.Invalid)
		for _, outcome := range cleanup.Outcomes {
			part.Notes = append(part.Notes, describeExpiry(p, outcome))
		}
	}
}

func describeExpiry(p *cleanup.Policy, outcome cleanup.Outcome) string {
	expiry, namesOutcome := p.Expiries[outcome]
	if !namesOutcome {
		return fmt.Sprintf("it has no say on Jobs that %s", outcome)
	}
	note := fmt.Sprintf("Jobs that %s go after %s", outcome, duration.Format(expiry.TTL))
	if expiry.KeepLast > 0 {
		note += fmt.Sprintf(", but the last %d stay", expiry.KeepLast)
	}
	return note
}
