package run

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// transitions are all the ways in which a run moves on. A run starts as Claimed (see start.go), and the first row
// that applies is taken, until none does. Succeeded, Failed, Lost and Skipped are final: a retry is a new run.
var transitions = []struct {
	from v1alpha1.RunPhase
	when func(*Decision, runBackups) bool
	to   v1alpha1.RunPhase
	then func(*Decision, runBackups)
}{
	{v1alpha1.RunClaimed, hooksHaveFailed, v1alpha1.RunFailed, reportFailedHooks},
	{v1alpha1.RunClaimed, allCreated, v1alpha1.RunRunning, nil},
	{v1alpha1.RunClaimed, tooLateToCreate, v1alpha1.RunSkipped, reportSkipped},
	{v1alpha1.RunRunning, hooksHaveFailed, v1alpha1.RunFailed, reportFailedHooks},
	{v1alpha1.RunRunning, endedWithAFailure, v1alpha1.RunFailed, reportFailed},
	{v1alpha1.RunRunning, endedWhole, v1alpha1.RunSucceeded, reportSucceeded},
	{v1alpha1.RunRunning, ended, v1alpha1.RunLost, reportLost},
}

// runBackups are those of the current run that exist.
type runBackups struct {
	succeeded []string // their names
	failed    []string // a message for each
	running   int
}

func allCreated(d *Decision, _ runBackups) bool {
	return len(d.pendingPVCs()) == 0
}

func tooLateToCreate(d *Decision, _ runBackups) bool {
	return d.mayStart() && d.claimIsLate() && !d.claimIsLeased()
}

func ended(_ *Decision, b runBackups) bool { return b.running == 0 }

func endedWithAFailure(d *Decision, b runBackups) bool { return ended(d, b) && len(b.failed) > 0 }

func endedWhole(d *Decision, b runBackups) bool {
	return ended(d, b) && d.slotIsWhole(retention.Outcome.HasSucceeded)
}

// slotIsWhole reports whether the current run's slot has a success for each PVC that it had.
func (d *Decision) slotIsWhole(isSuccess func(retention.Outcome) bool) bool {
	run := d.Status.Run
	pvcs := sets.New[string]()
	for _, b := range d.Backups {
		if b.Slot.Equal(run.Slot.Time) && isSuccess(b.Outcome) && !b.Deleting {
			pvcs.Insert(b.PVC)
		}
	}
	return pvcs.Len() >= max(int(run.Claims), 1)
}

func reportSkipped(d *Decision, _ runBackups) {
	d.recordMissed(1, d.Status.Run.Slot.Time, "its backup could not be created within startingDeadline")
}

func reportFailed(d *Decision, b runBackups) {
	d.recordFailure(d.Status.Run.Slot.Time, wording.FirstFew(b.failed, "; "))
}

func reportSucceeded(d *Decision, b runBackups) {
	d.News = append(d.News, reconcile.Outcome{
		Name:    "Succeeded",
		Count:   len(b.succeeded),
		Slot:    d.Status.Run.Slot.Time,
		Message: fmt.Sprintf("%s %s succeeded", d.Schedule.Resource.Kind, wording.FirstFew(b.succeeded, ", ")),
	})
}

func reportLost(d *Decision, _ runBackups) {
	message := fmt.Sprintf("%s %s was deleted before it was seen to finish", d.Schedule.Resource.Kind, d.Status.LastBackup)
	if d.Schedule.Spec.ClaimSelector != nil {
		message = d.describeIncomplete()
	}
	d.recordFailure(d.Status.Run.Slot.Time, message)
}

// advanceRun moves the current run on by what has become of its backups.
func (d *Decision) advanceRun() {
	run := d.Status.Run
	if run == nil {
		return
	}
	if run.Phase == v1alpha1.RunClaimed {
		d.markCreated()
	}
	backups := d.runBackups()
	// The rows are in the order of the phases, so one walk takes every step there is to take.
	for _, t := range transitions {
		if run.Phase != t.from || !t.when(d, backups) {
			continue
		}
		run.Phase = t.to
		run.Since = *instant.ToAPI(d.Now)
		run.Pending = nil
		if t.then != nil {
			t.then(d, backups)
		}
	}
}

func (d *Decision) backupsOfRun() []Judged {
	var ofRun []Judged
	for _, b := range d.Backups {
		if d.isOfCurrentRun(b.Backup) {
			ofRun = append(ofRun, b)
		}
	}
	return ofRun
}

func (d *Decision) runBackups() runBackups {
	var all runBackups
	for _, b := range d.backupsOfRun() {
		switch {
		case b.Outcome.HasSucceeded():
			all.succeeded = append(all.succeeded, b.Name)
		case b.HasFailed(), b.Outcome == retention.Unknown:
			all.failed = append(all.failed, d.Describe(b))
		case b.Blocks:
			all.running++
		}
	}
	return all
}

// pendingPVCs returns those for which a claimed run has yet to create a backup.
func (d *Decision) pendingPVCs() []string {
	recorded := sets.New(d.Status.Run.Pending...).Insert("") // a run without claimSelector has the one without a name
	for _, b := range d.backupsOfRun() {
		recorded.Delete(b.PVC)
	}
	var pending []string
	for _, c := range d.Schedule.PVCs {
		if recorded.Has(c.Name) {
			pending = append(pending, c.Name)
		}
	}
	return pending
}

// markCreated records which of the run's backups exist, so that none of them is ever made again.
func (d *Decision) markCreated() {
	run := d.Status.Run
	hasPVCs := d.Schedule.Spec.ClaimSelector != nil
	for _, b := range d.backupsOfRun() {
		if !hasPVCs || slices.Contains(run.Pending, b.PVC) {
			d.Status.LastBackup = b.Name
		}
	}
	if hasPVCs {
		run.Pending = d.pendingPVCs()
	}
}

// recordOtherOutcomes notes the newest success, and the timeouts of backups that a later run has left behind.
func (d *Decision) recordOtherOutcomes() {
	status := d.Status
	for _, b := range slices.Backward(d.Backups) {
		if b.Outcome == retention.Succeeded && b.Finished.After(instant.OrZero(status.LastSuccessfulTime)) {
			status.LastSuccessfulTime = instant.ToAPI(b.Finished)
		}
		isOfCurrentRun := status.Run != nil && b.Slot.Equal(status.Run.Slot.Time)
		if !b.Overdue || b.Deleting || isOfCurrentRun || b.IsHooked {
			continue
		}
		timedOut := b.Started.Add(d.Schedule.timeout)
		if status.LastFailure == nil || timedOut.After(status.LastFailure.Time.Time) {
			d.recordFailure(b.Slot, d.Describe(b))
		}
	}
}

// Describe names a backup that is not as it should be, and says why. It returns nothing for any other.
func (d *Decision) Describe(b Judged) string {
	s := d.Schedule
	what, cause := "", b.Cause
	switch {
	case b.Overdue && d.isPastTimeout(b):
		what = "has passed its timeout of " + duration.Format(s.timeout)
	case b.HasFailed() && b.IsHooked && b.Backup.Outcome != retention.Failed:
		what = "counts for nothing, since a hook or another backup of its attempt has failed"
	case b.HasFailed():
		what = "failed"
	case b.MayBeSuccess && b.Outcome != retention.Running:
		what, cause = "has succeeded, but does not match spec.outcome; check outcome", ""
	case b.Outcome == retention.NotReady:
		what = "had succeeded, and does not say so now"
	case b.Outcome == retention.Unknown:
		what = "has no known outcome, so it stays until you delete it"
	case b.Problem != "":
		what = "is not ready yet"
	default:
		return ""
	}
	if cause != "" {
		what += ": " + cause
	}
	return fmt.Sprintf("%s %s %s", s.Resource.Kind, b.Name, what)
}

func (d *Decision) recordFailure(slot time.Time, message string) {
	d.Status.LastFailure = reconcile.NewAction(message, d.Now)
	outcome := reconcile.Failed(message)
	outcome.Slot = slot
	d.News = append(d.News, outcome)
}

func (d *Decision) recordMissed(slots int, latest time.Time, why string) {
	if slots <= 0 {
		return
	}
	d.Status.MissedSlots += int64(slots)
	d.News = append(d.News, reconcile.Outcome{
		Name:    "Missed",
		Warning: true,
		Count:   slots,
		Slot:    latest,
		Message: fmt.Sprintf("missed %s; %s", wording.Count(slots, "slot"), why),
	})
}
