package drill

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// This file records and reports what a drill has shown.

func (d *Decision) abandon(why string) {
	d.run().Pending = nil
	d.end(v1alpha1.DrillAbandoned, why)
}

// end gives the running drill its result. Its steps are then deleted.
func (d *Decision) end(result v1alpha1.DrillResult, cause string) {
	run := d.run()
	took := duration.Format(d.now.Sub(run.Started.Time))
	var outcome reconcile.Outcome
	switch result {
	case v1alpha1.DrillVerified:
		outcome = reconcile.Outcome{Name: "Verified", Message: fmt.Sprintf("backup %s was restored and checked in %s", run.Backup, took)}
		if cause != "" {
			outcome.Message += ": " + cause
		}
		d.Verify = append([]string{run.Backup}, run.Others...)
		d.Status.LastVerified = &v1alpha1.Verification{Backup: run.Backup, Time: *instant.ToAPI(d.now), Duration: v1alpha1.Duration(took)}
	case v1alpha1.DrillUnrestorable:
		message := fmt.Sprintf("backup %s failed its drill: %s", run.Backup, cause)
		outcome = reconcile.Outcome{Name: "Unrestorable", Warning: true, Message: message}
	case v1alpha1.DrillNotRun:
		outcome = reconcile.Failed(fmt.Sprintf("the drill of backup %s could not be run: %s", run.Backup, cause))
	case v1alpha1.DrillAbandoned:
		outcome = reconcile.Warned(fmt.Sprintf("the drill of backup %s was given up: %s", run.Backup, cause))
	}
	outcome.Slot = run.Slot.UTC()
	d.News = append(d.News, outcome)

	run.Phase = v1alpha1.DrillCleaningUp
	run.Result = result
	run.Message = wording.Shorten(outcome.Message)
	run.SlotHasFailed = run.SlotHasFailed || result != v1alpha1.DrillVerified
	if result == v1alpha1.DrillUnrestorable || result == v1alpha1.DrillNotRun {
		d.setCondition(result, run.Message)
	}
	d.recordFailure()
	d.concludeSlot()
}

// maxFailures bounds the status.
const maxFailures = 100

// recordFailure keeps a PVC's failure until that PVC passes, whatever other drills come in between.
func (d *Decision) recordFailure() {
	status, run := d.Status.Drill, d.run()
	if run.Result != v1alpha1.DrillVerified && run.Result != v1alpha1.DrillUnrestorable {
		return
	}
	pvc := d.Restores.PVC
	status.Failures = slices.DeleteFunc(status.Failures, func(f v1alpha1.DrillFailure) bool { return f.Claim == pvc })
	if run.Result == v1alpha1.DrillUnrestorable && len(status.Failures) < maxFailures {
		status.Failures = append(status.Failures, v1alpha1.DrillFailure{Claim: pvc, Backup: run.Backup, Message: run.Message})
	}
}

// concludeSlot counts the schedule as verified once the drills of all its PVCs have passed.
func (d *Decision) concludeSlot() {
	status := d.Status.Drill
	isNoLongerBackedUp := func(f v1alpha1.DrillFailure) bool { return !slices.Contains(d.in.PVCs, f.Claim) }
	if !d.in.AreUnknown {
		status.Failures = slices.DeleteFunc(status.Failures, isNoLongerBackedUp)
	}
	if run := d.run(); len(run.Pending) == 0 && !run.SlotHasFailed && len(status.Failures) == 0 {
		d.setCondition(v1alpha1.DrillVerified, run.Message)
		d.Status.VerifiedUntil = instant.ToAPI(d.verifiedUntil())
	}
}

// The reasons for which drills that have passed no longer count.
const (
	reasonOverdue       v1alpha1.DrillResult = "Overdue"
	reasonBackupMissing v1alpha1.DrillResult = "BackupMissing"
)

// reviewCondition lets a drill that has passed count only while it is recent, and a verified backup can be restored.
func (d *Decision) reviewCondition() {
	condition, last := meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionVerified), d.Status.LastVerified
	if condition == nil || last == nil {
		return
	}
	wasMissing := condition.Reason == string(reasonBackupMissing)
	if condition.Status != metav1.ConditionTrue && !wasMissing {
		return
	}
	unproven := sets.New(d.in.PVCs...)
	for _, b := range d.in.Successes {
		if b.IsVerified || b.Name == last.Backup {
			unproven.Delete(b.PVC)
		}
	}
	switch until := d.Status.VerifiedUntil; {
	case until != nil && d.now.After(until.Time):
		d.setCondition(reasonOverdue, "no drill has passed since "+instant.Format(last.Time.Time))
	case unproven.Has(""):
		d.setCondition(reasonBackupMissing, fmt.Sprintf("backup %s had passed its drill, but is gone or not ready", last.Backup))
	case unproven.Len() > 0:
		d.setCondition(reasonBackupMissing,
			"no backup that has passed a drill is ready, of PersistentVolumeClaim "+wording.FirstFew(sets.List(unproven), ", "))
	case wasMissing:
		d.setCondition(v1alpha1.DrillVerified, fmt.Sprintf("backup %s was restored and checked in %s", last.Backup, last.Duration))
	}
}

// setCondition takes the empty result for a schedule that has had none.
func (d *Decision) setCondition(result v1alpha1.DrillResult, message string) {
	condition := metav1.Condition{
		Type:               v1alpha1.ConditionVerified,
		Status:             metav1.ConditionFalse,
		Reason:             string(result),
		Message:            message,
		LastTransitionTime: *instant.ToAPI(d.now),
	}
	switch result {
	case "":
		condition.Status = metav1.ConditionUnknown
		condition.Reason = "NoDrillYet"
	case v1alpha1.DrillVerified:
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&d.Status.Conditions, condition)
}

// forget is for a schedule whose drill has been removed, so that it raises no alert. The labels on its backups stay.
func (d *Decision) forget() {
	d.Status.Drill = nil
	d.Status.LastVerified = nil
	d.Status.VerifiedUntil = nil
	meta.RemoveStatusCondition(&d.Status.Conditions, v1alpha1.ConditionVerified)
}
