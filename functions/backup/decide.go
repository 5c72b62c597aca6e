package backup

import (
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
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
	Create []Attempt
	Prune  []Pruning
	// NextSlot is when a backup is next due, and NextPruning when the notice on some others runs out.
	NextSlot, NextPruning time.Time

	schedule *Schedule
	now      time.Time
	// markFirst and mark change the metadata of backups, before the status is stored and after the new backups are made.
	markFirst, mark []marking
	// trial is a backup to create as a dry run, to find out whether the server accepts the template.
	trial *Attempt
	// news is reported if the status is stored.
	news []reconcile.Outcome
	// heldBack says that some work waits for the end of a back-off.
	heldBack bool
	// nextLook is when to look at the running backups again.
	nextLook time.Time
	// hasWaitedToWake says that the backups to create are late for a good reason.
	hasWaitedToWake bool
}

// Decide returns what to do for a schedule now. It changes nothing.
func Decide(s *Schedule, now time.Time) Decision {
	d := Decision{schedule: s, now: now, Status: s.Status.DeepCopy()}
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
		if d.mayStart() {
			d.planTrial()
		}
		if !s.Spec.Suspend {
			d.findPrunings()
		}
		d.findMarkings()
	}
	d.findNextSlot()
	return d
}

func (d *Decision) hasWrites() bool {
	return len(d.Remove)+len(d.Create)+len(d.Prune) > 0
}

func (d *Decision) mayStart() bool {
	s := d.schedule
	return !s.Spec.Suspend && s.ClaimsFault == nil && s.Slots.Err == nil
}

func (d *Decision) lookAgainAt(t time.Time) {
	d.nextLook = instant.EarliestAfter(d.now, d.nextLook, t)
}

// planTrial has a new spec's template checked at once, rather than at its first slot.
func (d *Decision) planTrial() {
	s := d.schedule
	isNew := s.Status.ObservedGeneration != s.Generation
	wasRefused := reconcile.FaultOf(s).Reason == reasonTemplateRefused
	if len(d.Create) > 0 || !isNew && !wasRefused || d.isBackingOffFrom(reasonTemplateRefused) {
		return
	}
	// The slot is part of the name, and so of the message, which must read the same in every pass.
	d.trial = &Attempt{Slot: s.CreationTimestamp.UTC(), Claim: s.claims[0].name}
}

// isBackingOffFrom reports whether work must wait, because the schedule has failed for one of these reasons.
func (d *Decision) isBackingOffFrom(reasons ...string) bool {
	mustWait := reconcile.IsBackingOff(d.schedule, d.now) && slices.Contains(reasons, reconcile.FaultOf(d.schedule).Reason)
	d.heldBack = d.heldBack || mustWait
	return mustWait
}
