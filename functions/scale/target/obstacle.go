package target

import (
	"errors"
	"fmt"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/internal/policy"
)

// Obstacle returns why the target must be left alone until someone fixes it, if it must.
func (t Target) Obstacle() error {
	hold := t.AppliedHold()
	if t.invalidPolicy != nil && hold != "" && hold != HoldAwake {
		return fmt.Errorf("it is under a hold, perhaps of %s, which is invalid; mend or delete that",
			policy.Ref(t.invalidPolicy))
	}
	if t.workloadErr != nil {
		return fmt.Errorf("its workload may be asleep, and cannot be read: %w", t.workloadErr)
	}
	if t.secondHPA != nil {
		return fmt.Errorf("it has two autoscalers, %s and %s; delete one", t.HPA.Ref.Name, t.secondHPA.Ref.Name)
	}
	if t.hasTwoSleeps {
		return errors.New("its policies differ in how it sleeps; give them all the same sleep")
	}
	if err := t.leftToAnother(); err != nil {
		return err
	}
	if err := t.Damage(); err != nil {
		return err
	}
	_, err := t.ParseAwakeUntil()
	return err
}

// leftToAnother returns an error if the workload has an autoscaler that is neither its owner's nor Upkeep's.
func (t Target) leftToAnother() error {
	var kind, name string
	switch {
	case t.leftTo != nil:
		kind, name = t.leftTo.Ref.Kind, t.leftTo.Ref.Name
	case t.HPA != nil && t.HPA.Controller != nil && !t.HPA.IsKeptByAPolicy():
		kind, name = t.HPA.Controller.Kind, t.HPA.Controller.Name
	default:
		return nil
	}
	mend := "schedule it there"
	if kind == kinds.ScaledObjects.Resource.Kind {
		mend = "add that to spec.targets"
	}
	return fmt.Errorf("its autoscaler belongs to %s %s; %s, or mark the workload %s", kind, name, mend, v1alpha1.Keep)
}

// Damage returns an error if the size, or the saved size, cannot be read.
func (t Target) Damage() error {
	for _, o := range t.Objects() {
		if o.Unusable != nil {
			return o.Unusable
		}
		if o.DamagedLabel != "" {
			return fmt.Errorf("label %s of %s cannot be read; set it to the original, or remove it", o.DamagedLabel, o.Ref)
		}
	}
	return nil
}
