package backup

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	// A run in phase Claimed is a lease. Its backup is created only while the lease is younger than
	// leaseRenewal, and another run replaces it only after leaseLife. The gap is longer than any
	// pass, so no copy can still be creating a backup for a run that has been replaced.
	leaseRenewal = 30 * time.Second
	leaseLife    = time.Minute
	// maxMissed is the most missed slots that one pass counts.
	maxMissed = 10_000
)

// start decides which backups to create: for a new slot, for a run that is claimed, or again after a failure.
func (d *Decision) start() {
	isLate, isLeased := d.claimIsLate(), d.claimIsLeased()
	slot := d.dueSlot()
	hasNewSlot := !slot.IsZero()
	if isLeased && (isLate || hasNewSlot) {
		d.lookAgainAt(d.Status.Run.Since.Add(leaseLife))
	}
	if hasNewSlot && !isLeased {
		d.startRun(slot, 0, d.claimsWithoutSuccess(time.Time{}))
		return
	}
	if d.schedule.Spec.DryRun {
		return
	}
	if d.isClaimed() && !isLate {
		d.resumeRun()
	} else if d.mayRetry() {
		d.retryRun()
	}
}

func (d *Decision) isClaimed() bool {
	return d.Status.Run != nil && d.Status.Run.Phase == v1alpha1.RunClaimed
}

// claimIsLeased reports whether another copy may be about to create the current run's backups.
// Once one of them exists, the lease has done its work: a claim that is stuck must not hold up the next slot of the others.
func (d *Decision) claimIsLeased() bool {
	return d.isClaimed() && d.now.Before(d.Status.Run.Since.Add(leaseLife)) && len(d.backupsOfRun()) == 0
}

// claimIsLate reports whether the current run is past its startingDeadline, which a retry or a run-now does not have.
func (d *Decision) claimIsLate() bool {
	run := d.Status.Run
	return d.isClaimed() && run.Retry == 0 && run.Slot.Equal(d.Status.LastScheduleTime) && d.isPastDeadline(run.Slot.Time)
}

func (d *Decision) isPastDeadline(slot time.Time) bool {
	deadline := d.schedule.startingDeadline
	return deadline > 0 && d.now.After(slot.Add(deadline))
}

// claimsWithoutSuccess returns those that have no successful backup for that slot.
func (d *Decision) claimsWithoutSuccess(slot time.Time) []string {
	done := sets.New[string]()
	for _, b := range d.Backups {
		if b.Slot.Equal(slot) && b.Outcome == retention.Succeeded && !b.Deleting {
			done.Insert(b.Claim)
		}
	}
	var claims []string
	for _, c := range d.schedule.claims {
		if !done.Has(c.name) {
			claims = append(claims, c.name)
		}
	}
	return claims
}

// startRun claims a slot, unless a running backup is in the way for every claim.
func (d *Decision) startRun(slot time.Time, retry int32, claims []string) {
	s := d.schedule
	free := d.freeClaims(claims)
	waitsForRemoval := len(d.Remove) > 0 && !s.Spec.DryRun
	if len(free) == 0 || waitsForRemoval {
		return
	}
	if d.isClaimed() {
		d.recordMissed(1, d.Status.Run.Slot.Time, "not all of its backups could be created before the next")
		d.setBackedUp(reasonIncomplete, d.describeIncomplete())
	}
	if retry == 0 && slot.Equal(d.runNowSlot()) {
		runNow, _ := s.RunNow()
		d.Status.LastRunNow = instant.ToAPI(runNow)
		d.Status.LastRunNowSlot = instant.ToAPI(slot)
	}
	if retry == 0 && slot.Equal(d.newSlot()) {
		d.recordMissed(d.takeSlot(slot)-1, slot, "only the latest is made up for")
	}
	for _, claim := range free {
		d.Create = append(d.Create, Attempt{Slot: slot, Retry: retry, Claim: claim})
	}
	if s.Spec.DryRun {
		return
	}
	d.Status.Run = &v1alpha1.BackupRun{
		Slot: *instant.ToAPI(slot), Retry: retry, Phase: v1alpha1.RunClaimed, Since: *instant.ToAPI(d.now),
	}
	if s.Spec.ClaimSelector != nil {
		d.Status.Run.Pending = claims
		d.Status.Run.Claims = int32(len(s.claims))
	}
}

// resumeRun goes on with a run that a copy left, or whose backup was refused or had to wait.
func (d *Decision) resumeRun() {
	run := d.Status.Run
	free := d.freeClaims(d.pendingClaims())
	if len(free) == 0 || len(d.Remove) > 0 || d.isBackingOffFrom(reasonCreateFailed) {
		return
	}
	if d.now.Sub(run.Since.Time) >= leaseRenewal {
		run.Since = *instant.ToAPI(d.now)
	}
	for _, claim := range free {
		d.Create = append(d.Create, Attempt{Slot: run.Slot.UTC(), Retry: run.Retry, Claim: claim})
	}
}

// mayRetry reports whether the last run failed, has attempts left, and no slot has come since it began.
func (d *Decision) mayRetry() bool {
	run := d.Status.Run
	if run == nil || run.Phase != v1alpha1.RunFailed || run.Retry >= d.schedule.Spec.Retries {
		return false
	}
	began := run.Slot.Time
	for _, b := range d.Backups {
		if b.Slot.Equal(run.Slot.Time) {
			began = instant.Latest(began, b.Started)
		}
	}
	return !instant.OrZero(d.Status.LastScheduleTime).After(began)
}

func (d *Decision) retryTime() time.Time {
	run := d.Status.Run
	return run.Since.Add(reconcile.Delay(run.Retry + 1))
}

func (d *Decision) retryRun() {
	if at := d.retryTime(); at.After(d.now) {
		d.lookAgainAt(at)
		return
	}
	slot := d.Status.Run.Slot.Time
	d.startRun(slot, d.Status.Run.Retry+1, d.claimsWithoutSuccess(slot))
}

// freeClaims returns those that no backup blocks. It plans the removal of those that will never end.
func (d *Decision) freeClaims(claims []string) []string {
	wanted := sets.New(claims...)
	blocked := sets.New[string]()
	for _, b := range d.Backups {
		if !b.Blocks || !wanted.Has(b.Claim) {
			continue
		}
		isRemovable := b.HasFailed() && !b.MarkedKeep && !b.Deleting && !d.mayLeaveFenced(b)
		if isRemovable && !d.isBackingOffFrom(reasonDeleteFailed) {
			d.Remove = append(d.Remove, b)
		} else {
			blocked.Insert(b.Claim)
		}
	}
	return slices.DeleteFunc(slices.Clone(claims), blocked.Has)
}

func (d *Decision) mayLeaveFenced(b Judged) bool {
	return b.Overdue && d.schedule.mayFence(b.Backup)
}
