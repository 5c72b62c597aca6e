package backup

import (
	"time"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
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
	*Backup
	// Outcome, MarkedKeep and Verified follow from the backup, its labels and the schedule's status together.
	Outcome              retention.Outcome
	MarkedKeep, Verified bool
	// Overdue says that it has failed by running past its timeout.
	Overdue bool
	// Blocks says that no other backup of its claim may start.
	Blocks bool
}

// HasFailed reports whether the backup counts as failed.
func (b Judged) HasFailed() bool {
	return b.Outcome == retention.Failed
}

func (d *Decision) judgeBackups() {
	s := d.schedule
	lastStarted := map[string]time.Time{} // by claim
	for _, b := range s.Backups {
		lastStarted[b.Claim] = instant.Latest(lastStarted[b.Claim], b.Started)
	}
	lastVerified := ptr.Deref(d.Status.LastVerified, v1alpha1.Verification{}).Backup
	for _, b := range s.Backups {
		j := Judged{Backup: b, MarkedKeep: b.MarkedKeep, Verified: b.hasVerifiedLabel || b.Name == lastVerified}
		d.recallMarks(&j)
		j.Outcome = d.outcomeOf(j)
		j.Overdue = j.HasFailed() && b.Outcome == retention.Running && b.recorded != v1alpha1.OutcomeFailed
		j.Blocks = d.blocks(j, lastStarted[b.Claim])
		d.planLookAt(j)
		d.Backups = append(d.Backups, j)
	}
}

func (d *Decision) outcomeOf(b Judged) retention.Outcome {
	says := b.Backup.Outcome
	runSucceeded := d.isOfCurrentRun(b.Backup) && d.Status.Run.Phase == v1alpha1.RunSucceeded
	isPastTimeout := !b.Started.Add(d.schedule.timeout).After(d.now)
	switch {
	case says == retention.Succeeded:
		return retention.Succeeded
	case b.recorded == v1alpha1.OutcomeSucceeded, b.Verified, runSucceeded:
		return retention.NotReady
	case b.mayBeSuccess && (isPastTimeout || !d.isFollowed(b.Backup) || says == retention.Failed):
		return retention.Unknown
	case says == retention.Failed, b.recorded == v1alpha1.OutcomeFailed:
		return retention.Failed
	case !isPastTimeout:
		return retention.Running
	case d.isFollowed(b.Backup):
		return retention.Failed
	}
	return retention.Unknown
}

func (d *Decision) isOfCurrentRun(b *Backup) bool {
	run := d.Status.Run
	return run != nil && b.Slot.Equal(run.Slot.Time) && b.Retry == run.Retry
}

// isFollowed reports whether Upkeep has followed a backup since it began, and so would know if it had succeeded.
func (d *Decision) isFollowed(b *Backup) bool {
	if b.recorded == v1alpha1.OutcomeRunning || b.recorded == v1alpha1.OutcomeTimedOut {
		return true
	}
	if !d.isOfCurrentRun(b) {
		return false
	}
	// A failed run of several claims does not say which of them failed.
	phase := d.Status.Run.Phase
	return phase == v1alpha1.RunClaimed || phase == v1alpha1.RunRunning || phase == v1alpha1.RunFailed && b.Claim == ""
}

// blocks reports whether a backup keeps the next of its claim from starting.
func (d *Decision) blocks(b Judged, lastStartedOfClaim time.Time) bool {
	isAsGoodAsGone := b.Deleting && !d.now.Before(b.deletedAt.Add(deletionGrace))
	switch {
	case isAsGoodAsGone:
		return false
	case b.Overdue:
		isOvertaken := lastStartedOfClaim.After(b.Started)
		return !d.schedule.kind.overdueIsHarmless && !isOvertaken
	}
	return b.Outcome == retention.Running || b.HasFailed() && b.isStuck
}

// planLookAt says when to look at a backup again, if it is running, or in the way until it has gone.
func (d *Decision) planLookAt(b Judged) {
	if b.Deleting && b.Blocks {
		d.lookAgainAt(reconcile.NextPoll(b.deletedAt, d.now, poll))
	}
	if b.Deleting || b.Outcome != retention.Running {
		return
	}
	d.lookAgainAt(b.Started.Add(d.schedule.timeout))
	if d.schedule.kind.sendsEvents {
		d.lookAgainAt(reconcile.NextMultiple(d.now, pollWithEvents))
	} else {
		d.lookAgainAt(reconcile.NextPoll(b.Started, d.now, poll))
	}
}
