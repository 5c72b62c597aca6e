// Package run decides what a schedule does now: which backups start, how each has ended, and which are pruned.
// It makes no request.
//
// A run is one attempt at one slot. start.go begins it, and phases.go moves it on.
package run

import (
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A Decision is a schedule's new status, and what to do once that is stored.
type Decision struct {
	Status *v1alpha1.BackupScheduleStatus
	// Backups are the schedule's, newest first, and Verdicts say which of them stay.
	Backups  []Judged
	Verdicts []retention.Verdict

	// Remove are past their timeout, or stuck, and in the way of the next.
	Remove []Judged
	Create []kinds.Attempt
	Prune  []Pruning
	// NextSlot is when a backup is next due, and NextPruning when the notice on some others runs out.
	NextSlot, NextPruning time.Time

	Schedule *Schedule
	Now      time.Time
	// MarkFirst and mark change the metadata of backups, before the status is stored and after the new backups are made.
	MarkFirst, Mark []Marking
	// Trial is a backup to create as a dry run, to find out whether the server accepts the template.
	Trial *kinds.Attempt
	// News is reported if the status is stored.
	News []reconcile.Outcome
	// heldBack says that some work waits for the end of a back-off.
	heldBack bool
	// NextLook is when to look at the running backups again.
	NextLook time.Time
	// HasWaited says that the backups to create are late for a good reason: a wake, or a hook.
	HasWaited bool
}

// Decide returns what to do for a schedule now. It changes nothing.
func Decide(s *Schedule, now time.Time) Decision {
	d := Decision{Schedule: s, Now: now, Status: s.Status.DeepCopy()}
	if s.Invalid != nil {
		return d
	}
	d.dateSpec()
	d.Status.NeedsAwake = len(s.Spec.NeedsAwake) > 0 && !s.Spec.DryRun
	if s.ReadFault == nil {
		d.judgeBackups()
		d.advanceRun()
		d.recordOtherOutcomes()
		d.recordLastOutcome()
		d.applyRetention()
		if d.mayStart() {
			d.start()
		}
		d.requestWake()
		d.awaitHooks()
		if d.mayStart() {
			d.planTrial()
		}
		if !s.Spec.Suspend && !s.Overrides.IsFrozen(now) {
			d.findPrunings()
		}
		d.findMarkings()
	}
	d.findNextSlot()
	return d
}

// HasWrites reports whether any backup is to be created or deleted.
func (d *Decision) HasWrites() bool {
	return len(d.Remove)+len(d.Create)+len(d.Prune) > 0
}

func (d *Decision) mayStart() bool {
	s := d.Schedule
	return !s.Spec.Suspend && s.SelectorFault == nil && s.Slots.Err == nil
}

func (d *Decision) lookAgainAt(t time.Time) {
	d.NextLook = instant.EarliestAfter(d.Now, d.NextLook, t)
}

// planTrial has a new spec's template checked at once, rather than at its first slot.
func (d *Decision) planTrial() {
	s := d.Schedule
	isNew := s.Status.ObservedGeneration != s.Generation
	wasRefused := reconcile.FaultOf(s).Reason == ReasonTemplateRefused
	if len(d.Create) > 0 || !isNew && !wasRefused || d.isBackingOffFrom(ReasonTemplateRefused) {
		return
	}
	// The slot is part of the name, and so of the message, which must read the same in every pass.
	d.Trial = &kinds.Attempt{Slot: s.CreationTimestamp.UTC(), PVC: s.PVCs[0].Name}
}

// isBackingOffFrom reports whether work must wait, because the schedule has failed for one of these reasons.
func (d *Decision) isBackingOffFrom(reasons ...string) bool {
	mustWait := reconcile.IsBackingOff(d.Schedule, d.Now) && slices.Contains(reasons, reconcile.FaultOf(d.Schedule).Reason)
	d.heldBack = d.heldBack || mustWait
	return mustWait
}
