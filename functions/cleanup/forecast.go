package cleanup

import (
	"context"
	"fmt"

	"upkeep.dev/upkeep/internal/cli/forecast"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Forecast adds what becomes of the finished Jobs in a namespace, or in any, if no more of them finish.
func (f *Function) Forecast(ctx context.Context, policies []*Policy, namespace string, out *forecast.Forecast) error {
	w, err := f.observeAround(ctx, policies, namespace)
	if err == nil {
		err = f.observeJobs(ctx, w, namespace, "")
	}
	if err != nil {
		return err
	}
	parts := map[*plan]*forecast.Policy{}
	for _, p := range w.plans {
		parts[p] = out.Add(p, p.Spec.Switches, "", nil, p.invalid)
		parts[p].Notes = append(parts[p].Notes, p.tally.warnings...)
	}
	for _, v := range decide(w) {
		fate := forecast.Fate{Object: v.job.String(), Why: v.why()}
		if v.kept == nil {
			fate.Goes = instant.Latest(v.due, out.Now)
		}
		if v.rehearsal == nil || v.rehearsal == v.by {
			parts[v.by].Fates = append(parts[v.by].Fates, fate)
		}
	}
	return nil
}

// ForecastOffline can only put the policies into words, since their work depends on the Jobs.
func ForecastOffline(policies []*Policy, out *forecast.Forecast) {
	for _, p := range newWorld(policies, "").plans {
		part := out.Add(p, p.Spec.Switches, "", nil, p.invalid)
		for o, e := range p.expiries {
			note := fmt.Sprintf("it has no say on Jobs that %s", outcome(o))
			if e != nil {
				note = fmt.Sprintf("Jobs that %s go after %s", outcome(o), duration.Format(e.ttl))
			}
			if e != nil && e.keepLast > 0 {
				note += fmt.Sprintf(", but the last %d stay", e.keepLast)
			}
			part.Notes = append(part.Notes, note)
		}
	}
}
