package cleanup

import (
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Each deletion on time takes a list of the objects. Under steady churn that is too many, so a
// policy's deletions are then batched. Other policies stay on time.
const (
	// batchDelay leaves the pass itself 5 s of the 30 that an object may be late.
	batchDelay = 25 * time.Second
	// churn is how many different expiry times, within batchDelay either way, make it worth batching.
	churn = 5
)

// batchUntil returns the time before which no further sweep is worth its list, or zero without churn.
func batchUntil(t tally, lastAction *v1alpha1.Action, now time.Time) time.Time {
	var first time.Time
	for due := range t.dueTimes {
		first = instant.EarliestAfter(now, first, time.Unix(due, 0).UTC())
	}
	if first.IsZero() {
		return first
	}
	near := 0
	for due := range t.dueTimes {
		if time.Unix(due, 0).Sub(first).Abs() <= batchDelay {
			near++
		}
	}
	// With a TTL of seconds, few of the objects that will expire exist yet. Then the last deletion shows the pace.
	followsClosely := t.deleted.total() > 0 && lastAction != nil && first.Sub(lastAction.Time.Time).Abs() <= churn*time.Second
	if near >= churn || followsClosely {
		return first.Add(batchDelay)
	}
	return time.Time{}
}

// joinPlannedSweep returns when to sweep for an object that is due at that time.
// Under churn, a sweep that is about to come anyway takes this one too.
func joinPlannedSweep(due time.Time, status *v1alpha1.CleanupPolicyStatus) time.Time {
	planned := instant.OrZero(status.NextTime)
	if planned.IsZero() || due.IsZero() {
		return instant.Earliest(planned, due)
	}
	followsClosely := status.LastAction != nil && planned.Sub(status.LastAction.Time.Time) <= 2*batchDelay
	underChurn := status.Waiting >= churn || followsClosely
	if underChurn && planned.Sub(due) <= batchDelay {
		return planned
	}
	return instant.Earliest(planned, due)
}

// recountTime returns when to sweep because newly finished work may have pushed older out of keepLast.
func recountTime(p *Policy, now time.Time) time.Time {
	if last := p.Status.LastAction; last != nil && now.Sub(last.Time.Time) < batchDelay {
		return reconcile.NextMultiple(now, batchDelay)
	}
	return reconcile.NextMultiple(now, 5*time.Second)
}
