package run

import (
	"slices"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/hook"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file is the run's half of the hooks: it begins them, waits for them, and judges the backups that were made under them.

// hooksOfRun returns nil unless the current run's hooks have begun.
func (d *Decision) hooksOfRun() *v1alpha1.HookRun {
	if !d.Status.Hooks.IsOf(d.Status.Run) {
		return nil
	}
	return d.Status.Hooks
}

// awaitHooks holds back the backups until the application is still. It comes after start, whose claim keeps the slot meanwhile.
func (d *Decision) awaitHooks() {
	s := d.Schedule
	if s.Hooks == nil && !d.Status.Hooks.IsUnderWay() && !d.hasBackupUnderWay() {
		d.Status.Hooks = nil
	}
	switch hooks := d.hooksOfRun(); {
	case len(d.Create) == 0 || s.Spec.DryRun:
	case hooks != nil && hooks.Phase == v1alpha1.HooksBackingUp:
		d.HasWaited = true
	case hooks != nil, d.Status.Hooks.IsUnderWay():
		d.Create = nil
	case s.Hooks != nil:
		d.Create, d.Status.Hooks = nil, s.Hooks.Begin(s.BackupSchedule, d.Status.Run, d.Status.Hooks, d.Now)
	}
}

func hooksHaveFailed(d *Decision, _ runBackups) bool {
	return d.hooksOfRun() != nil && d.hooksOfRun().Failure != ""
}

func reportFailedHooks(d *Decision, _ runBackups) {
	d.recordFailure(d.Status.Run.Slot.Time, d.hooksOfRun().Failure)
}

// hookFault is that of a schedule whose application may still be held, or whose hooks are in the way of the next backup.
func (d *Decision) hookFault() *reconcile.Health {
	var message string
	switch hooks := d.Status.Hooks; {
	case hooks == nil:
		return nil
	case hooks.Problem != "" && slices.Contains(endingPhases, hooks.Phase):
		message = hooks.Problem
	case hooks.AfterFailure != "" && d.Schedule.Hooks.HasAfter():
		message = hooks.AfterFailure
	default:
		return nil
	}
	return &reconcile.Health{Reason: "HookFailed", Message: message + "; check that the application has been let go", Lasting: true}
}

var endingPhases = []v1alpha1.HookPhase{v1alpha1.HooksReleasing, v1alpha1.HooksAfter, v1alpha1.HooksCleaningUp}

// outcomeUnderHooks lets the backups of an attempt succeed only together, and only if the application was held until the cut.
// It takes the outcome that the backup would have by itself, and that of the current run's attempt.
func (d *Decision) outcomeUnderHooks(b Judged, own, attempt retention.Outcome) retention.Outcome {
	switch {
	case b.Recorded == v1alpha1.OutcomeSucceeded, d.Schedule.lostMarks(b.Backup).WasHeld:
		return own
	case b.Recorded == v1alpha1.OutcomeFailed, b.Recorded == v1alpha1.OutcomeTimedOut, own == retention.Failed:
		return retention.Failed
	case !d.isOfCurrentRun(b.Backup) && own.HasSucceeded():
		return retention.Unknown
	case !d.isOfCurrentRun(b.Backup), own == retention.Unknown, attempt == retention.Succeeded:
		return own
	}
	return attempt
}

// outcomeOfAttempt is that of the current run's backups together.
func (d *Decision) outcomeOfAttempt() retention.Outcome {
	run, hooks := d.Status.Run, d.hooksOfRun()
	switch {
	case run != nil && run.Phase == v1alpha1.RunSucceeded:
		return retention.Succeeded
	case hooks == nil:
		return retention.Unknown
	case hooks.Failure != "", run.Phase != v1alpha1.RunClaimed && run.Phase != v1alpha1.RunRunning:
		return retention.Failed
	}
	outcomes := map[retention.Outcome]int32{}
	for _, b := range d.Schedule.Backups {
		if d.isOfCurrentRun(b) && !b.Deleting {
			outcomes[d.outcomeOf(Judged{Backup: b})]++
		}
	}
	switch {
	case outcomes[retention.Failed] > 0:
		return retention.Failed
	case outcomes[retention.Unknown] > 0:
		return retention.Unknown
	case run.Phase == v1alpha1.RunClaimed:
		return retention.Running
	case outcomes[retention.Running]+outcomes[retention.Succeeded] < max(run.Claims, 1):
		return retention.Failed // one has been deleted
	case outcomes[retention.Running] == 0 && hooks.WasHeld:
		return retention.Succeeded
	}
	return retention.Running
}

// HookSituation takes the schedule as it is stored now, which may be newer than what was observed.
func (s *Schedule) HookSituation(stored *v1alpha1.BackupSchedule) hook.Situation {
	situation := hook.Situation{Schedule: stored, Hooks: s.Hooks, AreCutEarly: s.Adapter.IsCutEarly()}
	run, hooks := stored.Status.Run, stored.Status.Hooks
	if s.Adapter.NameLimit > 0 {
		situation.Backup = s.NameOf(kinds.Attempt{Slot: hooks.Slot.Time, Retry: hooks.Retry})
	}
	if !hooks.IsOf(run) {
		return situation
	}
	fault := reconcile.FaultOf(stored)
	switch {
	case s.Invalid != nil || s.Spec.Suspend || s.Spec.DryRun:
		situation.Obstacle = "the schedule was suspended, or is invalid, before the backup was created"
	case fault.Reason == ReasonCreateFailed && stored.Status.Retry != nil && hooks.Phase == v1alpha1.HooksBackingUp:
		situation.Obstacle = fault.Message
	}
	var cut int32
	for _, b := range s.Backups {
		if isOfRun(b, run) && b.IsCut {
			cut++
		}
	}
	situation.AreCut = run.Phase == v1alpha1.RunRunning && cut >= max(run.Claims, 1)
	return situation
}

// hasSucceeded is for one who has not decided. A backup's own status is not enough if it was made under hooks.
func hasSucceeded(b *kinds.Backup, run *v1alpha1.BackupRun) bool {
	counts := !b.IsHooked || b.Recorded == v1alpha1.OutcomeSucceeded || isOfRun(b, run) && run.Phase == v1alpha1.RunSucceeded
	return counts && b.Outcome == retention.Succeeded && !b.Deleting
}
