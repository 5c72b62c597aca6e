package backup

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// freshness is how long a schedule's backups count as fresh.
type freshness struct {
	until time.Time
	// stalestClaim is the one that goes stale first.
	stalestClaim string
	// noSuccessYet says that some claim has never had one.
	noSuccessYet bool
}

// describeFreshness sets freshUntil and condition Fresh, and returns an outcome if the backups have just gone stale.
func (d *Decision) describeFreshness(status *v1alpha1.BackupScheduleStatus) []reconcile.Outcome {
	s := d.schedule
	if s.Spec.FreshWithin == "" && !s.specUnreadable {
		status.FreshUntil = nil
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionFresh)
		return nil
	}
	f := d.freshness()
	if f.until.IsZero() {
		return nil
	}
	status.FreshUntil = instant.ToAPI(f.until)

	wasStale := meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionFresh)
	condition := d.freshCondition(f)
	meta.SetStatusCondition(&status.Conditions, condition)
	if condition.Status == metav1.ConditionFalse && !wasStale {
		return []reconcile.Outcome{{Name: "Stale", Warning: true, Slot: f.until, Message: condition.Message}}
	}
	return nil
}

func (d *Decision) freshCondition(f freshness) metav1.Condition {
	within := d.schedule.Spec.FreshWithin
	c := metav1.Condition{
		Type:               v1alpha1.ConditionFresh,
		ObservedGeneration: d.schedule.Generation,
		LastTransitionTime: *instant.ToAPI(d.now),
	}
	switch dropped := d.schedule.describeDroppedClaims(); {
	case dropped != "":
		c.Status = metav1.ConditionFalse
		c.Reason = reasonClaimDropped
		c.Message = dropped
	case !f.until.After(d.now):
		c.Status = metav1.ConditionFalse
		c.Reason = "Stale"
		c.Message = fmt.Sprintf("no backup has succeeded within %s", within)
		if f.stalestClaim != "" {
			c.Message = fmt.Sprintf("no backup of claim %s has succeeded within %s", f.stalestClaim, within)
		}
	case f.noSuccessYet:
		c.Status = metav1.ConditionUnknown
		c.Reason = "NoBackupYet"
		c.Message = "waiting for a first success"
	default:
		c.Status = metav1.ConditionTrue
		c.Reason = "Fresh"
		c.Message = fmt.Sprintf("a backup has succeeded within %s", within)
	}
	return c
}

func (d *Decision) freshness() freshness {
	s := d.schedule
	if d.hasSeenBackups() && len(s.claims) > 0 {
		return d.freshnessOfBackups()
	}
	// Without the backups, the time that was stored runs out, so that a broken schedule alerts too.
	stored := freshness{until: instant.OrZero(d.Status.FreshUntil), noSuccessYet: d.Status.LastSuccessfulTime == nil}
	if within, err := duration.Parse(string(s.Spec.FreshWithin)); err == nil && stored.until.IsZero() {
		stored.until = s.CreationTimestamp.Add(within)
	}
	return stored
}

// freshnessOfBackups counts only the successes that still exist.
func (d *Decision) freshnessOfBackups() freshness {
	s := d.schedule
	lastSuccess := map[string]time.Time{}
	for _, b := range d.Backups {
		if b.Outcome == retention.Succeeded && !b.Deleting {
			lastSuccess[b.Claim] = instant.Latest(lastSuccess[b.Claim], b.Finished)
		}
	}
	var f freshness
	for _, c := range s.claims {
		since, hasSuccess := lastSuccess[c.name]
		if !hasSuccess {
			since = instant.Latest(s.CreationTimestamp.Time, c.created)
			f.noSuccessYet = true
		}
		if until := since.Add(s.freshWithin); f.until.IsZero() || until.Before(f.until) {
			f.until = until
			f.stalestClaim = c.name
		}
	}
	return f
}
