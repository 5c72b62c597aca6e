package run

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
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
	if hasNewSlot && !isLeased && !d.Status.Hooks.IsUnderWay() {
		d.startRun(slot, 0, d.pvcsWithoutSuccess(time.Time{}))
		return
	}
	if d.Schedule.Spec.DryRun {
		return
	}
	if d.isClaimed() && !isLate {
		d.resumeRun()
	} else if d.mayRetry() && !d.Status.Hooks.IsUnderWay() {
		d.retryRun()
	}
}

func (d *Decision) isClaimed() bool {
	return d.Status.Run != nil && d.Status.Run.Phase == v1alpha1.RunClaimed
}

// claimIsLeased reports whether another copy may be about to create the current run's backups.
// Once one of them exists, the lease has done its work: a PVC that is stuck must not hold up the next slot of the others.
func (d *Decision) claimIsLeased() bool {
	return d.isClaimed() && d.Now.Before(d.Status.Run.Since.Add(leaseLife)) && len(d.backupsOfRun()) == 0
}

// claimIsLate reports whether the current run is past its startingDeadline, which a retry or a run-now does not have.
// One whose hooks have begun has started in time.
func (d *Decision) claimIsLate() bool {
	run := d.Status.Run
	isWaiting := d.isClaimed() && d.hooksOfRun() == nil
	return isWaiting && run.Retry == 0 && run.Slot.Equal(d.Status.LastScheduleTime) && d.isPastDeadline(run.Slot.Time)
}

func (d *Decision) isPastDeadline(slot time.Time) bool {
	deadline := d.Schedule.startingDeadline
	return deadline > 0 && d.Now.After(slot.Add(deadline))
}

// pvcsWithoutSuccess returns those that have no successful backup for that slot.
func (d *Decision) pvcsWithoutSuccess(slot time.Time) []string {
	done := sets.New[string]()
	for _, b := range d.Backups {
		if b.Slot.Equal(slot) && b.Outcome == retention.Succeeded && !b.Deleting {
			done.Insert(b.PVC)
		}
	}
	var pvcs []string
	for _, c := range d.Schedule.PVCs {
		if !done.Has(c.Name) {
			pvcs = append(pvcs, c.Name)
		}
	}
	return pvcs
}

// startRun claims a slot, unless a running backup is in the way for every PVC.
func (d *Decision) startRun(slot time.Time, retry int32, pvcs []string) {
	s := d.Schedule
	free := d.freePVCs(pvcs)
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
	for _, pvc := range free {
		d.Create = append(d.Create, kinds.Attempt{Slot: slot, Retry: retry, PVC: pvc})
	}
	if s.Spec.DryRun {
		return
	}
	d.Status.Run = &v1alpha1.BackupRun{
		Slot: *instant.ToAPI(slot), Retry: retry, Phase: v1alpha1.RunClaimed, Since: *instant.ToAPI(d.Now),
	}
	if s.Spec.ClaimSelector != nil {
		d.Status.Run.Pending = pvcs
		d.Status.Run.Claims = int32(len(s.PVCs))
	}
}

// resumeRun goes on with a run that a copy left, or whose backup was refused or had to wait.
func (d *Decision) resumeRun() {
	run := d.Status.Run
	free := d.freePVCs(d.pendingPVCs())
	if len(free) == 0 || len(d.Remove) > 0 || d.isBackingOffFrom(ReasonCreateFailed) {
		return
	}
	if d.Now.Sub(run.Since.Time) >= leaseRenewal {
		run.Since = *instant.ToAPI(d.Now)
	}
	for _, pvc := range free {
		d.Create = append(d.Create, kinds.Attempt{Slot: run.Slot.UTC(), Retry: run.Retry, PVC: pvc})
	}
}

// mayRetry reports whether the last run failed, has attempts left, and no slot has come since it began.
func (d *Decision) mayRetry() bool {
	run := d.Status.Run
	if run == nil || run.Phase != v1alpha1.RunFailed || run.Retry >= d.Schedule.Spec.Retries {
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
	if at := d.retryTime(); at.After(d.Now) {
		d.lookAgainAt(at)
		return
	}
	slot := d.Status.Run.Slot.Time
	d.startRun(slot, d.Status.Run.Retry+1, d.pvcsWithoutSuccess(slot))
}

// freePVCs returns those that no backup blocks. It plans the removal of those that will never end.
func (d *Decision) freePVCs(pvcs []string) []string {
	wanted := sets.New(pvcs...)
	blocked := sets.New[string]()
	for _, b := range d.Backups {
		if !b.Blocks || !wanted.Has(b.PVC) {
			continue
		}
		isRemovable := b.HasFailed() && !b.MarkedKeep && !b.Deleting && !d.mayLeaveFenced(b) && !d.Schedule.Overrides.IsFrozen(d.Now)
		if isRemovable && !d.isBackingOffFrom(ReasonDeleteFailed) {
			d.Remove = append(d.Remove, b)
		} else {
			blocked.Insert(b.PVC)
		}
	}
	if d.Schedule.Hooks != nil && blocked.Len() > 0 {
		return nil // they are backed up together, or not at all
	}
	return slices.DeleteFunc(slices.Clone(pvcs), blocked.Has)
}

func (d *Decision) mayLeaveFenced(b Judged) bool {
	return b.Overdue && d.Schedule.MayFence(b.Backup)
}
