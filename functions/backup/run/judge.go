package run

import (
	"time"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file says how each backup stands. Its status cannot tell that alone: an operator may lose it, a snapshot may stop
// being ready, and a schedule's outcome may have a typo. So a backup fails only on evidence, and otherwise stays.

// The longest waits between looks at a running backup.
const (
	poll           = 2 * time.Minute
	pollWithEvents = 5 * time.Minute
)

// deletionGrace is how long an unfinished backup that is being deleted is still in the way.
const deletionGrace = 5 * time.Minute

// Judged is a backup as it stands at the time of a decision.
type Judged struct {
	*kinds.Backup
	// Outcome, MarkedKeep and Verified follow from the backup, its labels and the schedule's status together.
	Outcome              retention.Outcome
	MarkedKeep, Verified bool
	// Overdue says that it has failed, and still runs: past its timeout, or after its hooks have failed.
	Overdue bool
	// Blocks says that no other backup of its PVC may start.
	Blocks bool
}

// HasFailed reports whether the backup counts as failed.
func (b Judged) HasFailed() bool {
	return b.Outcome == retention.Failed
}

func (d *Decision) judgeBackups() {
	s := d.Schedule
	lastStarted := map[string]time.Time{} // by PVC
	for _, b := range s.Backups {
		lastStarted[b.PVC] = instant.Latest(lastStarted[b.PVC], b.Started)
	}
	lastVerified := ptr.Deref(d.Status.LastVerified, v1alpha1.Verification{}).Backup
	attempt := d.outcomeOfAttempt()
	for _, b := range s.Backups {
		j := Judged{Backup: b, MarkedKeep: b.MarkedKeep, Verified: b.HasVerifiedLabel || b.Name == lastVerified}
		d.recallMarks(&j)
		j.Outcome = d.outcomeOf(j)
		if b.IsHooked {
			j.Outcome = d.outcomeUnderHooks(j, j.Outcome, attempt)
		}
		j.Overdue = j.HasFailed() && b.Outcome == retention.Running && (b.Recorded != v1alpha1.OutcomeFailed || b.IsHooked)
		j.Blocks = d.blocks(j, lastStarted[b.PVC])
		d.planLookAt(j)
		d.Backups = append(d.Backups, j)
	}
}

func (d *Decision) outcomeOf(b Judged) retention.Outcome {
	says := b.Backup.Outcome
	runSucceeded := d.isOfCurrentRun(b.Backup) && d.Status.Run.Phase == v1alpha1.RunSucceeded
	isPastTimeout := d.isPastTimeout(b)
	switch {
	case says == retention.Succeeded:
		return retention.Succeeded
	case b.Recorded == v1alpha1.OutcomeSucceeded, b.Verified, runSucceeded:
		return retention.NotReady
	case b.MayBeSuccess && (isPastTimeout || !d.isFollowed(b.Backup) || says == retention.Failed):
		return retention.Unknown
	case says == retention.Failed, b.Recorded == v1alpha1.OutcomeFailed:
		return retention.Failed
	case !isPastTimeout:
		return retention.Running
	case d.isFollowed(b.Backup):
		return retention.Failed
	}
	return retention.Unknown
}

func (d *Decision) isPastTimeout(b Judged) bool {
	return !b.Started.Add(d.Schedule.timeout).After(d.Now)
}

func (d *Decision) isOfCurrentRun(b *kinds.Backup) bool {
	return isOfRun(b, d.Status.Run)
}

func isOfRun(b *kinds.Backup, run *v1alpha1.BackupRun) bool {
	return run != nil && b.Slot.Equal(run.Slot.Time) && b.Retry == run.Retry
}

// isFollowed reports whether Upkeep has followed a backup since it began, and so would know if it had succeeded.
func (d *Decision) isFollowed(b *kinds.Backup) bool {
	if b.Recorded == v1alpha1.OutcomeRunning || b.Recorded == v1alpha1.OutcomeTimedOut {
		return true
	}
	if !d.isOfCurrentRun(b) {
		return false
	}
	// A failed run of several PVCs does not say which of them failed.
	phase := d.Status.Run.Phase
	return phase == v1alpha1.RunClaimed || phase == v1alpha1.RunRunning || phase == v1alpha1.RunFailed && b.PVC == ""
}

// blocks reports whether a backup keeps the next of its PVC from starting.
func (d *Decision) blocks(b Judged, lastStartedOfPVC time.Time) bool {
	isAsGoodAsGone := b.Deleting && !d.Now.Before(b.DeletedAt.Add(deletionGrace))
	switch {
	case isAsGoodAsGone:
		return false
	case b.Overdue:
		isOvertaken := lastStartedOfPVC.After(b.Started)
		return !d.Schedule.Adapter.OverdueIsHarmless && !isOvertaken
	}
	return b.Outcome == retention.Running || b.HasFailed() && b.IsStuck
}

// planLookAt says when to look at a backup again, if it is running, or in the way until it has gone.
func (d *Decision) planLookAt(b Judged) {
	if b.Deleting && b.Blocks {
		d.lookAgainAt(reconcile.NextPoll(b.DeletedAt, d.Now, poll))
	}
	if b.Deleting || b.Outcome != retention.Running {
		return
	}
	d.lookAgainAt(b.Started.Add(d.Schedule.timeout))
	if d.Schedule.Adapter.SendsEvents {
		d.lookAgainAt(reconcile.NextMultiple(d.Now, pollWithEvents))
	} else {
		d.lookAgainAt(reconcile.NextPoll(b.Started, d.Now, poll))
	}
}
