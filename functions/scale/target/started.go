package target

import (
	"fmt"
	"time"

	"upkeep.dev/upkeep/internal/schedule/duration"
)

// A write that wakes a target can succeed while no pod comes of it. This file says when that is known to be so.

// kedaStartTimeout is how long KEDA has to start a workload once its pause is lifted. It polls every 30 s by default.
const kedaStartTimeout = 2 * time.Minute

// StartFailure returns why a target that has had a slot, and should be running, is not.
func (t Target) StartFailure(now time.Time) error {
	if t.Workload == nil || t.IsMarkedKeep() || t.AppliedSlot().IsZero() {
		return nil
	}
	if t.awaitsKEDA() {
		if cause := t.whyKEDAHasNotStarted(now); cause != "" {
			return fmt.Errorf("KEDA has not started %s: %s", t.Companion.Ref, cause)
		}
	}
	for _, o := range t.Members() {
		if o.Drives == nil && o.ControllerError != "" && !o.IsAsleep() {
			return fmt.Errorf("the pods of %s cannot be created: %s", o.Ref, o.ControllerError)
		}
	}
	return nil
}

// IsPausedByUpkeep reports whether the target is a ScaledObject that a rule has taken to 0. Whoever lifts
// that pause sets the label stage-started, which stays until KEDA has started the workload.
func (t Target) IsPausedByUpkeep() bool {
	return t.Workload != nil && t.Workload.Drives != nil && t.Workload.ResizedTo.Switch.Off
}

// awaitsKEDA reports whether the target is a ScaledObject whose workload is at 0, neither by a pause nor for lack of work.
func (t Target) awaitsKEDA() bool {
	o := t.Workload
	if o == nil || o.Drives == nil || t.Companion == nil || t.Companion.ViaScale {
		return false
	}
	isIdle := o.MayIdle && o.FrozenBy == "" && o.ControllerError == ""
	return t.Companion.Size.Max == 0 && o.Size.Switch.Value == "" && !isIdle
}

// kedaDeadline returns by when KEDA should have started the workload, or zero if Upkeep is not waiting for that.
func (t Target) kedaDeadline() time.Time {
	if !t.awaitsKEDA() || t.Workload.StageStarted.IsZero() {
		return time.Time{}
	}
	return t.Workload.StageStarted.Add(kedaStartTimeout)
}

func (t Target) whyKEDAHasNotStarted(now time.Time) string {
	o, deadline := t.Workload, t.kedaDeadline()
	switch {
	case o.FrozenBy == "" && o.ControllerError != "":
		return "the ScaledObject is not ready: " + o.ControllerError
	case deadline.IsZero():
		return "" // its owner has stopped it
	case o.FrozenBy != "":
		return "the ScaledObject has annotation " + o.FrozenBy + "; remove that, or scale the workload by hand"
	case !now.Before(deadline):
		return fmt.Sprintf("it is still at 0, %s after the pause was lifted; check the triggers, and KEDA's operator",
			duration.Format(kedaStartTimeout))
	}
	return ""
}
