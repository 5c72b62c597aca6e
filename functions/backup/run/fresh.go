package run

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// freshness is how long a schedule's backups count as fresh.
type freshness struct {
	until time.Time
	// stalestPVC is the one that goes stale first.
	stalestPVC string
	// noSuccessYet says that some PVC has never had one.
	noSuccessYet bool
}

// describeFreshness sets freshUntil and condition Fresh, and returns an outcome if the backups have just gone stale.
func (d *Decision) describeFreshness(status *v1alpha1.BackupScheduleStatus) []reconcile.Outcome {
	s := d.Schedule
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
	within := d.Schedule.Spec.FreshWithin
	c := metav1.Condition{
		Type:               v1alpha1.ConditionFresh,
		ObservedGeneration: d.Schedule.Generation,
		LastTransitionTime: *instant.ToAPI(d.Now),
	}
	switch dropped := d.Schedule.describeDroppedPVCs(); {
	case dropped != "":
		c.Status = metav1.ConditionFalse
		c.Reason = reasonPVCDropped
		c.Message = dropped
	case !f.until.After(d.Now):
		c.Status = metav1.ConditionFalse
		c.Reason = "Stale"
		c.Message = fmt.Sprintf("no backup has succeeded within %s", within)
		if f.stalestPVC != "" {
			c.Message = fmt.Sprintf("no backup of claim %s has succeeded within %s", f.stalestPVC, within)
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
	s := d.Schedule
	if d.hasSeenBackups() && len(s.PVCs) > 0 {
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
	s := d.Schedule
	lastSuccess := map[string]time.Time{}
	for _, b := range d.Backups {
		if b.Outcome == retention.Succeeded && !b.Deleting {
			lastSuccess[b.PVC] = instant.Latest(lastSuccess[b.PVC], b.Finished)
		}
	}
	var f freshness
	for _, c := range s.PVCs {
		since, hasSuccess := lastSuccess[c.Name]
		if !hasSuccess {
			since = instant.Latest(s.CreationTimestamp.Time, c.Created)
			f.noSuccessYet = true
		}
		if until := since.Add(s.freshWithin); f.until.IsZero() || until.Before(f.until) {
			f.until = until
			f.stalestPVC = c.Name
		}
	}
	return f
}

// StaleAt returns when a success is too old: by freshWithin, or else once two more slots have come. It is zero if that is never.
func (s *Schedule) StaleAt(newest kinds.Backup) time.Time {
	if s.freshWithin > 0 {
		return newest.Finished.Add(s.freshWithin)
	}
	if next := s.Slots.Next(newest.Finished); !next.IsZero() {
		return s.Slots.Next(next)
	}
	return time.Time{}
}
