package run

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// This file sets condition BackedUp. Ready says only whether the schedule can do its work.

// The reasons of the condition. Only the first makes it true.
const (
	reasonSucceeded  = "Succeeded"
	reasonFailed     = "BackupFailed"
	reasonIncomplete = "BackupMissing"
	reasonPVCDropped = "ClaimDropped"
)

const messageSkipped = "the last backup could not be created within startingDeadline"

// recordLastOutcome leaves the condition as it is while the next backup runs.
func (d *Decision) recordLastOutcome() {
	status := d.Status
	run := ptr.Deref(status.Run, v1alpha1.BackupRun{})
	hasSucceeded := run.Phase == v1alpha1.RunSucceeded
	laterSlotWasSkipped := hasSucceeded && instant.OrZero(status.LastScheduleTime).After(run.Since.Time)
	failure := status.LastFailure
	noSuccessSinceFailure := failure != nil && failure.Time.After(instant.OrZero(status.LastSuccessfulTime))
	isReady := func(o retention.Outcome) bool { return o == retention.Succeeded }

	switch dropped := d.Schedule.describeDroppedPVCs(); {
	case dropped != "":
		d.setBackedUp(reasonPVCDropped, dropped)
	case run.Phase == v1alpha1.RunSkipped, laterSlotWasSkipped && !d.Schedule.Spec.DryRun:
		d.setBackedUp(reasonFailed, messageSkipped)
	case hasSucceeded && d.slotIsWhole(isReady):
		d.setBackedUp(reasonSucceeded, "the last backup succeeded")
	case hasSucceeded:
		d.setBackedUp(reasonIncomplete, d.describeIncomplete())
	case failure != nil && (run.Phase == v1alpha1.RunFailed || run.Phase == v1alpha1.RunLost || noSuccessSinceFailure):
		d.setBackedUp(reasonFailed, failure.Message)
	}
}

// describeIncomplete says what the current run's slot lacks.
func (d *Decision) describeIncomplete() string {
	slot := d.Status.Run.Slot.Time
	message := fmt.Sprintf("the slot of %s has no backup that is ready", instant.Format(slot))
	if d.Schedule.Spec.ClaimSelector == nil {
		return message
	}
	if pvcs := d.pvcsWithoutSuccess(slot); len(pvcs) > 0 {
		return message + ", of claim " + wording.FirstFew(pvcs, ", ")
	}
	return message + ", of a claim that it had"
}

func (d *Decision) setBackedUp(reason, message string) {
	condition := metav1.Condition{
		Type:               v1alpha1.ConditionBackedUp,
		Status:             metav1.ConditionFalse,
		Reason:             reason,
		Message:            message,
		LastTransitionTime: *instant.ToAPI(d.Now),
	}
	if reason == reasonSucceeded {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&d.Status.Conditions, condition)
}
