// Package target decides what to do to a namespace's workloads. It makes no request.
//
// match.go joins objects and policies into targets. For each, decide.go says what to do, precedence.go which rule
// wins, and stages.go when it is the target's turn. Package sizing says what size the rule gives.
package target

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A Target is a workload together with its autoscaler, whichever of them the policies name.
type Target struct {
	// Workload is nil if only an autoscaler is named, and its workload cannot be read.
	Workload *kinds.Object
	HPA      *kinds.Object
	// Companion is part of the target, but is never resized: the workload of a ScaledObject, or the Service of a Revision.
	Companion *kinds.Object
	// Policies are the valid ones that name or select it, and are not suspended.
	Policies []*rules.Policy
	// Overrides are those of its namespace.
	Overrides override.Set

	// nextSlot is what its label upkeep.dev/next-slot should be, if that is out of date.
	nextSlot *time.Time
	// releasedBy is a policy that would have it as a target, but for except or overridable, or that once had.
	releasedBy *rules.Policy
	// isOverridden says that an overridable policy leaves it to a ScaleSchedule. overriddenStage is its stage in that policy.
	isOverridden    bool
	overriddenStage int32
	// stage is that of the entry of spec.targets that picks it most closely.
	stage int32
	// order is that of its namespace. It is nil if there is only one stage.
	order *stageOrder
	// running are the targets of its namespace that may need an earlier stage.
	running []runningTarget
	// mayDeleteVolumes are the policies whose entry for it has deleteVolumes.
	mayDeleteVolumes []*policy.Scale
	// namespaceAwakeUntil is the annotation of its Namespace.
	namespaceAwakeUntil string
	// wakeRequests are those of the BackupSchedules that have it in their needsAwake.
	wakeRequests []policy.WakeRequest
	// leftTo is the ScaledObject that sizes its workload, if its policies do not list that.
	leftTo *kinds.Object
	// hasTwoSleeps says that its policies put it to sleep in different ways.
	hasTwoSleeps bool

	// onlyByHPA are those of the policies that name its autoscaler, and not its workload.
	onlyByHPA []*rules.Policy
	// workloadErr says why the workload of a named autoscaler could not be read.
	workloadErr error
	secondHPA   *kinds.Object
	// invalidPolicy is one that has rules with holdFor, and may mean this target.
	invalidPolicy *rules.Policy
}

// Objects returns the workload and the autoscaler, as far as the target has them.
func (t Target) Objects() []*kinds.Object {
	switch {
	case t.HPA == nil:
		return []*kinds.Object{t.Workload}
	case t.Workload == nil:
		return []*kinds.Object{t.HPA}
	}
	return []*kinds.Object{t.Workload, t.HPA}
}

// Members returns the target's Objects, and its companion.
func (t Target) Members() []*kinds.Object {
	if t.Companion == nil {
		return t.Objects()
	}
	return append(t.Objects(), t.Companion)
}

// UserFacingObject returns the object that policies and users know the target by. For a Revision, that is its Service.
func (t Target) UserFacingObject() *kinds.Object {
	if t.Companion != nil && t.Workload.PartOf != nil {
		return t.Companion
	}
	return cmp.Or(t.Workload, t.HPA)
}

// sized returns the object whose size, or bounds, a rule above 0 sets.
func (t Target) sized() *kinds.Object {
	return cmp.Or(t.HPA, t.Workload)
}

// IsInUse is false for a Revision that has no share of a Service's traffic.
func (t Target) IsInUse() bool {
	if t.Workload == nil || t.Workload.PartOf == nil {
		return true
	}
	return t.Companion != nil && slices.Contains(t.Companion.PartsInUse, t.Workload.Ref.Name)
}

// HasStages reports whether its policies have other stages in its namespace.
func (t Target) HasStages() bool {
	return t.order != nil
}

// Stage returns the one that its policies give it, or else the one that was saved with its size.
func (t Target) Stage() int32 {
	if len(t.Policies) == 0 && t.Workload != nil {
		return t.Workload.Stage
	}
	return t.stage
}

// HasSaved reports whether the target is away from its original size.
func (t Target) HasSaved() bool {
	return slices.ContainsFunc(t.Objects(), func(o *kinds.Object) bool { return o.HasSaved })
}

// Ref is the address by which messages name the target.
func (t Target) Ref() kube.Ref {
	return cmp.Or(t.Workload, t.HPA).Ref
}

// LivePolicies returns those that are not dry runs.
func (t Target) LivePolicies() []*rules.Policy {
	return slices.DeleteFunc(slices.Clone(t.Policies), func(p *rules.Policy) bool { return p.Spec.DryRun })
}

// Concerned returns the policies that may have something to say of the target.
func (t Target) Concerned() []*rules.Policy {
	if t.releasedBy == nil {
		return t.Policies
	}
	return append(slices.Clone(t.Policies), t.releasedBy)
}

// LiveOrReleasing returns the policies that may write to the target.
func (t Target) LiveOrReleasing() []*rules.Policy {
	return slices.DeleteFunc(slices.Clone(t.Concerned()), func(p *rules.Policy) bool { return p.Spec.DryRun })
}

// IsMarkedKeep reports whether any of its objects is marked hands off.
func (t Target) IsMarkedKeep() bool {
	return slices.ContainsFunc(t.Members(), func(o *kinds.Object) bool { return o.MarkedKeep })
}

// created returns when the target came to be as it is. An autoscaler that a policy added makes no new target of it.
// Nor does a new Revision, which takes over its Service's traffic, and so needs the bounds that are in force.
func (t Target) created() time.Time {
	if t.UserFacingObject() == t.Companion {
		return t.Companion.Created
	}
	var last time.Time
	for _, o := range t.Objects() {
		if !o.IsKeptByAPolicy() {
			last = instant.Latest(last, o.Created)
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
	return t.With(step.Part, t.Part(step.Part).WithStep(step))
}

// Describe says which sizes the steps change.
func (t Target) Describe(steps []sizing.Step) string {
	var changes []string
	for _, step := range steps {
		o := t.Part(step.Part)
		if from, to := o.Measure.Format(step.From.Size), o.Measure.Format(step.To.Size); from != to {
			changes = append(changes, fmt.Sprintf("%s %s -> %s", o.Ref, from, to))
		}
	}
	return strings.Join(changes, ", ")
}

// Parts returns those that the target has.
func (t Target) Parts() []sizing.Part {
	all := []sizing.Part{sizing.Workload, sizing.Autoscaler}
	return slices.DeleteFunc(all, func(part sizing.Part) bool { return t.Part(part) == nil })
}

// Part returns its workload, or its autoscaler.
func (t Target) Part(part sizing.Part) *kinds.Object {
	if part == sizing.Autoscaler {
		return t.HPA
	}
	return t.Workload
}

// With returns a copy of the target that has another object as that part.
func (t Target) With(part sizing.Part, o *kinds.Object) Target {
	if part == sizing.Autoscaler {
		t.HPA = o
	} else {
		t.Workload = o
	}
	return t
}
