package scale

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A Target is a workload together with its autoscaler, whichever of them the policies name.
type Target struct {
	// Workload is nil if only an autoscaler is named, and its workload cannot be read.
	Workload *Object
	HPA      *Object
	// Policies are the valid ones that name or select it, and are not suspended.
	Policies []*Policy

	// onlyByHPA are those of the policies that name its autoscaler, and not its workload.
	onlyByHPA []*Policy
	// workloadErr says why the workload of a named autoscaler could not be read.
	workloadErr error
	secondHPA   *Object
	// invalidPolicy is one that has rules with holdFor, and may mean this target.
	invalidPolicy *Policy
}

// Objects returns the workload and the autoscaler, as far as the target has them.
func (t Target) Objects() []*Object {
	switch {
	case t.HPA == nil:
		return []*Object{t.Workload}
	case t.Workload == nil:
		return []*Object{t.HPA}
	}
	return []*Object{t.Workload, t.HPA}
}

// Ref is the address by which messages name the target.
func (t Target) Ref() kube.Ref {
	return cmp.Or(t.Workload, t.HPA).Ref
}

// LivePolicies returns those that are not dry runs.
func (t Target) LivePolicies() []*Policy {
	return slices.DeleteFunc(slices.Clone(t.Policies), func(p *Policy) bool { return p.Spec.DryRun })
}

// IsMarkedKeep reports whether either object is marked hands off.
func (t Target) IsMarkedKeep() bool {
	return slices.ContainsFunc(t.Objects(), func(o *Object) bool { return o.markedKeep })
}

// created returns when the target came to be as it is. An autoscaler that a policy added makes no new target of it.
func (t Target) created() time.Time {
	var last time.Time
	for _, o := range t.Objects() {
		if !o.isKeptByAPolicy() {
			last = instant.Latest(last, o.created)
		}
	}
	return last
}

// AppliedSlot returns the last slot that was applied to the target.
func (t Target) AppliedSlot() time.Time {
	if t.Workload != nil && t.Workload.HasSaved {
		// A newer slot on the autoscaler alone came from a copy that had not seen the workload go to sleep.
		return t.Workload.Slot
	}
	var last time.Time
	for _, o := range t.Objects() {
		last = instant.Latest(last, o.Slot)
	}
	return last
}

// AppliedHold returns what identifies the hold that the target is under, if it is under one.
// If a crash has left a label on both objects, the result matches no hold, and so gets both written again.
func (t Target) AppliedHold() string {
	var hold string
	for _, o := range t.Objects() {
		hold += o.Hold
	}
	return hold
}

// parseAwakeUntil returns the time in annotation upkeep.dev/awake-until, or zero.
func (t Target) parseAwakeUntil() (time.Time, error) {
	var until time.Time
	for _, o := range t.Objects() {
		if o.awakeUntil == "" {
			continue
		}
		parsed, err := time.Parse(time.RFC3339, o.awakeUntil)
		if err != nil {
			return until, fmt.Errorf("annotation %s is not a time like 2027-01-09T14:00:00+01:00; correct or remove it",
				v1alpha1.AnnotationAwakeUntil)
		}
		until = instant.Latest(until, instant.RoundUp(parsed))
	}
	return until, nil
}

// WakeEnd returns when awake-until runs out, or zero if that is not still to come.
func (t Target) WakeEnd(now time.Time) time.Time {
	until, _ := t.parseAwakeUntil() // Obstacle reports one that cannot be read
	return instant.EarliestAfter(now, until)
}

// Obstacle returns why the target must be left alone until someone mends it, if it must.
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
	if t.HPA != nil && t.HPA.controller != nil && !t.HPA.isKeptByAPolicy() {
		return fmt.Errorf("its autoscaler belongs to %s %s; schedule it there, or mark the workload %s",
			t.HPA.controller.Kind, t.HPA.controller.Name, v1alpha1.Keep)
	}
	if err := t.Damage(); err != nil {
		return err
	}
	_, err := t.parseAwakeUntil()
	return err
}

// Damage returns an error if the saved size cannot be read.
func (t Target) Damage() error {
	for _, o := range t.Objects() {
		if o.damagedLabel != "" {
			return fmt.Errorf("label %s of %s cannot be read; set it to the original, or remove it", o.damagedLabel, o.Ref)
		}
	}
	return nil
}

// HasUnknownSize reports whether the workload's size has to be asked for, with ReadScale.
func (t Target) HasUnknownSize() bool {
	return t.Workload != nil && t.Workload.ViaScale
}

// Steps returns the writes that carry out a request.
func (t Target) Steps(r sizing.Request) []sizing.Step {
	var workload, hpa *sizing.Object
	if t.Workload != nil {
		workload = &t.Workload.Object
	}
	if t.HPA != nil {
		hpa = &t.HPA.Object
	}
	return sizing.Steps(workload, hpa, r)
}

// After returns the target as it is once a step has been taken.
func (t Target) After(step sizing.Step) Target {
	return t.with(step.Part, t.part(step.Part).after(step))
}

// Describe says which sizes the steps change.
func (t Target) Describe(steps []sizing.Step) string {
	var changes []string
	for _, step := range steps {
		if step.Resizes() {
			o := t.part(step.Part)
			from, to := o.Measure.Format(step.From.Size), o.Measure.Format(step.To.Size)
			changes = append(changes, fmt.Sprintf("%s %s -> %s", o.Ref, from, to))
		}
	}
	return strings.Join(changes, ", ")
}

// parts returns those that the target has.
func (t Target) parts() []sizing.Part {
	all := []sizing.Part{sizing.Workload, sizing.Autoscaler}
	return slices.DeleteFunc(all, func(part sizing.Part) bool { return t.part(part) == nil })
}

func (t Target) part(part sizing.Part) *Object {
	if part == sizing.Autoscaler {
		return t.HPA
	}
	return t.Workload
}

func (t Target) with(part sizing.Part, o *Object) Target {
	if part == sizing.Autoscaler {
		t.HPA = o
	} else {
		t.Workload = o
	}
	return t
}
