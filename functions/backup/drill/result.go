package drill

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/pass"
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
	var outcome pass.Outcome
	switch result {
	case v1alpha1.DrillVerified:
		outcome = pass.Outcome{Name: "Verified", Message: fmt.Sprintf("backup %s was restored and checked in %s", run.Backup, took)}
		d.Verify = run.Backup
		d.Status.LastVerified = &v1alpha1.Verification{Backup: run.Backup, Time: *instant.ToAPI(d.now), Duration: v1alpha1.Duration(took)}
	case v1alpha1.DrillUnrestorable:
		message := fmt.Sprintf("backup %s failed its drill: %s", run.Backup, cause)
		outcome = pass.Outcome{Name: "Unrestorable", Warning: true, Message: message}
	case v1alpha1.DrillNotRun:
		outcome = pass.Failed(fmt.Sprintf("the drill of backup %s could not be run: %s", run.Backup, cause))
	case v1alpha1.DrillAbandoned:
		outcome = pass.Warned(fmt.Sprintf("the drill of backup %s was given up: %s", run.Backup, cause))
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
	d.concludeSlot()
}

// concludeSlot counts the schedule as verified once the drills of all its claims have passed.
func (d *Decision) concludeSlot() {
	if run := d.run(); len(run.Pending) == 0 && !run.SlotHasFailed {
		d.setCondition(v1alpha1.DrillVerified, run.Message)
		d.Status.VerifiedUntil = instant.ToAPI(d.verifiedUntil())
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
