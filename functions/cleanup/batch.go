package cleanup

import (
	"time"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	// batchDelay leaves the pass itself 5 s of the 30 that a Job may be late.
	batchDelay = 25 * time.Second
	// churn is how many different expiry times, within batchDelay either way, make it worth batching.
	churn = 5
)

// batchUntil returns the time before which no further sweep is worth its list, or zero without churn.
func batchUntil(verdicts []*verdict, now time.Time) time.Time {
	var first time.Time
	for _, v := range verdicts {
		if v.rehearsal == nil && v.kept == nil && v.due.After(now) {
			first = instant.Earliest(first, v.due)
		}
	}
	near := map[int64]bool{}
	for _, v := range verdicts {
		if v.rehearsal == nil && v.kept == nil && v.due.Sub(first).Abs() <= batchDelay {
			near[v.due.Unix()] = true
		}
		// With a TTL of seconds there is little to foresee, so go by the last deletion.
		if last := v.by.Status.LastAction; v.deleted && last != nil && first.Sub(last.Time.Time).Abs() <= churn*time.Second {
			return first.Add(batchDelay)
		}
	}
	if len(near) < churn {
		return time.Time{}
	}
	return first.Add(batchDelay)
}

// recount returns when to sweep because a new Job may have pushed an old one out of keepLast.
func recount(p *plan, now time.Time) time.Time {
	grid := 5 * time.Second
	if last := p.Status.LastAction; last != nil && now.Sub(last.Time.Time) < batchDelay {
		grid = batchDelay
	}
	return now.Truncate(grid).Add(grid)
}
