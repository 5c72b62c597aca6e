package sizing

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A Request is a rule, as it is to be applied to one target.
type Request struct {
	Goal
	// Slot, NextSlot and Hold are what the target's labels are to record.
	Slot, NextSlot time.Time
	Hold           string
	// ResizedBy names the policy. If it is empty, the one in the labels stays.
	ResizedBy string
	// NeverShrinks keeps a size that is larger than the goal's. It is for the moment of waking, and for AtLeast.
	NeverShrinks bool
	// Frozen forbids any shrinking. A goal that needs some gets only what it grows, and is not recorded, so that it stays due.
	Frozen bool
	// MayStart lets a workload under an autoscaler leave an original size of 0.
	MayStart bool
	// LeaveAutoscaler keeps the goal from moving an autoscaler's bounds.
	LeaveAutoscaler bool
	Enforce         bool
	// Applied says that the slot has been applied before, so that only drift is worth a write.
	Applied bool
	// Stage and StageStarted are for the workload's labels.
	Stage        int32
	StageStarted time.Time
}

// A Part is one of the two objects that a target can have.
type Part int

// The parts of a target.
const (
	Workload Part = iota
	Autoscaler
)

// A Step is one write.
type Step struct {
	Part     Part
	From, To State
}

// Resizes reports whether the step changes more than labels.
func (s Step) Resizes() bool {
	return s.From.Size != s.To.Size
}

// Shrinks reports whether the step lowers a size or a bound, or puts the object to sleep.
func (s Step) Shrinks() bool {
	from, to := s.From.Size, s.To.Size
	return to.Min < from.Min || to.Max < from.Max || to.Switch.Off && !from.Switch.Off
}

// Steps returns the writes that carry out a request on a workload and its autoscaler, either of which may be nil.
// Whichever of the writes is the last to succeed, the original is safe, and the next pass comes to the rest.
func Steps(workload, autoscaler *Object, r Request) []Step {
	steps, recording := changes(workload, autoscaler, r)
	if len(steps) == 0 {
		return nil
	}
	isPutOff := r.Frozen && slices.ContainsFunc(steps, Step.Shrinks)
	if isPutOff {
		r.NeverShrinks = true
		steps, _ = changes(workload, autoscaler, r)
	}
	for i := range steps {
		if steps[i].To.HasSaved {
			steps[i].To.ResizedBy = cmp.Or(r.ResizedBy, steps[i].To.ResizedBy)
		}
		if steps[i].Part == Workload {
			steps[i].To = steps[i].inStage(workload.Measure, r)
		}
	}

	if isPutOff {
		return asWrites(workload, slices.DeleteFunc(steps, func(s Step) bool { return !s.Resizes() || s.Shrinks() }))
	}

	// One of the objects records the slot, and does so in its last write.
	for i := range steps {
		steps[i].To.Hold, steps[i].To.Enforced, steps[i].To.NextSlot = "", "", time.Time{}
	}
	record := &steps[recording]
	record.To.Slot, record.To.NextSlot = r.Slot, r.NextSlot
	record.To.Hold = r.Hold
	isAutoscaled := autoscaler != nil && !r.Sleeps()
	if r.Enforce && !isAutoscaled && record.To.HasSaved && showsDrift(workload) {
		record.To.Enforced = fmt.Sprint(record.To.Size.Max)
	}

	hasDrifted := slices.ContainsFunc(steps, Step.Resizes) || record.To.Enforced != record.From.Enforced
	if r.Applied && !hasDrifted {
		return nil
	}
	if record.Part == Workload && isAutoscaled && r.Hold != "" && !r.AtLeastOriginal && !r.LeaveAutoscaler {
		steps = moveHoldToAutoscaler(steps)
	}
	return asWrites(workload, steps)
}

// asWrites splits the steps that take several, and drops those that take none.
func asWrites(workload *Object, steps []Step) (writes []Step) {
	for _, step := range steps {
		if step.Part == Workload && workload.ViaScale {
			writes = append(writes, splitForScale(workload, step)...)
		} else {
			writes = append(writes, step)
		}
	}
	return slices.DeleteFunc(writes, func(s Step) bool { return s.From == s.To })
}

// inStage returns a workload's new state with what the other stages, and `upkeep wake`, need to know of it.
func (s Step) inStage(m Measure, r Request) State {
	to := s.To
	if to.HasSaved {
		to.Stage = r.Stage
	}
	// Waking and going to 0 each have their own start. An old one would make the stage look timed out.
	turnsRound := m.IsAsleep(s.From.Size) != m.IsAsleep(to.Size)
	if turnsRound || !r.StageStarted.IsZero() {
		to.StageStarted = r.StageStarted
	}
	return to
}

// moveHoldToAutoscaler labels the object whose bounds the hold has set, since that label is what gets it watched.
// It takes a write of its own, because the hold must not count as applied before the workload is awake.
func moveHoldToAutoscaler(boundsAndWake []Step) []Step {
	bounds, wake := boundsAndWake[0], boundsAndWake[1]
	label := Step{Part: Autoscaler, From: bounds.To, To: bounds.To}
	label.To.Hold = wake.To.Hold
	wake.To.Hold = ""
	return []Step{bounds, wake, label}
}

// showsDrift reports whether one read of the workload tells its replicas, to compare with the enforced ones.
func showsDrift(workload *Object) bool {
	return workload.Measure == Replicas && !workload.ViaScale
}

// changes returns what becomes of each object, in the order of writing, and which of those records the slot.
func changes(workload, autoscaler *Object, r Request) (steps []Step, recording int) {
	switch {
	case autoscaler == nil:
		return []Step{resize(Workload, workload, r)}, 0
	case r.Sleeps() && workload == nil:
		return nil, 0
	case r.Sleeps():
		// An autoscaler cannot have a minimum of 0, but it stands down while its workload is at 0.
		return []Step{resize(Workload, workload, r), unchanged(Autoscaler, autoscaler)}, 0
	case workload == nil:
		return []Step{resize(Autoscaler, autoscaler, r)}, 0
	}

	newBounds := moveBounds(autoscaler, r)
	if workload.HasSaved || r.starts(workload) {
		return []Step{newBounds, wake(workload, newBounds.To.Size, r)}, 1
	}
	if r.LeaveAutoscaler {
		return []Step{newBounds, unchanged(Workload, workload)}, 1
	}
	return []Step{newBounds, unchanged(Workload, workload)}, 0
}

// starts reports whether the request has a workload run that its owner has stopped.
func (r Request) starts(workload *Object) bool {
	return r.MayStart && !r.LeaveAutoscaler && r.NeedsPods() && workload.Original().Max == 0
}

// unchanged leaves the size as it is.
func unchanged(part Part, o *Object) Step {
	return Step{Part: part, From: o.State, To: o.WithOriginalSaved()}
}

// moveBounds is resize for an autoscaler. A request that leaves those may still give back the original,
// and does so for the bounds of a hold that has ended.
func moveBounds(autoscaler *Object, r Request) Step {
	if r.LeaveAutoscaler && !r.Restore {
		if autoscaler.Hold == "" {
			return unchanged(Autoscaler, autoscaler)
		}
		r.Goal = Goal{Restore: true}
	}
	return resize(Autoscaler, autoscaler, r)
}

// resize takes an object to the size that the request gives it, and saves its original if that is not done yet.
func resize(part Part, o *Object, r Request) Step {
	step := unchanged(part, o)
	wanted := r.sizeFor(o.Measure, o.Original())
	if step.To.Size = wanted; r.NeverShrinks {
		step.To.Size = wanted.atLeast(o.Size)
	}
	// Under awake-until the original stays saved, for the rule that follows.
	isAwakeUntil := r.AtLeastOriginal
	backToOwner := !isAwakeUntil && step.To.Size == wanted && (r.Restore || o.Measure.OnlySleeps() && !r.Sleeps())
	// Under enforce, an original that happens to be the rule's size is saved too, or later drift would be taken for it.
	mayDrift := !isAwakeUntil && r.Enforce && !o.Measure.OnlySleeps()
	switch {
	case backToOwner:
		step.To = step.To.WithoutSaved()
	case step.Resizes(), mayDrift, o.HasSaved:
		step.To = step.To.resizedFrom(o.Original())
	}
	return step
}

// resizedFrom returns the state with that original saved, and its size noted as Upkeep's.
func (s State) resizedFrom(original Size) State {
	s.ResizedTo = Size{Min: s.Size.Min, Max: s.Size.Max, Switch: Switch{Off: s.Size.Switch.Off && !original.Switch.Off}}
	s.Reverted = false
	return s.Saving(original)
}

// wake hands a workload back to its autoscaler, which would do nothing for one at 0.
// One that its owner had stopped runs only for as long as a rule asks for pods.
func wake(workload *Object, bounds Size, r Request) Step {
	step := unchanged(Workload, workload)
	original := workload.Original()
	step.To.Size.Switch = original.Switch
	isRunning := workload.Size.Max > 0
	mustKeepRunning := r.starts(workload) || original.Max == 0 && r.NeverShrinks
	switch {
	case isRunning && mustKeepRunning:
		return step
	case r.starts(workload):
		step.To.Size = Exactly(bounds.Min)
		step.To = step.To.resizedFrom(original)
		return step
	case isRunning && original.Max > 0:
		// Someone has woken it already.
	case r.Restore || original.Max == 0:
		step.To.Size = original
	default:
		step.To.Size = Exactly(min(max(original.Max, bounds.Min), bounds.Max))
	}
	step.To = step.To.WithoutSaved()
	return step
}

// splitForScale makes three writes of one: save the original; resize; record the slot, and clear what restore clears.
func splitForScale(workload *Object, step Step) []Step {
	if !step.Resizes() {
		return []Step{step}
	}
	saved := workload.WithOriginalSaved()
	if step.To.HasSaved {
		saved = saved.Saving(step.To.Saved)
		saved.ResizedBy = step.To.ResizedBy
	}
	resized := saved
	resized.Size = step.To.Size
	return []Step{
		{Part: step.Part, From: step.From, To: saved},
		{Part: step.Part, From: saved, To: resized},
		{Part: step.Part, From: resized, To: step.To},
	}
}

// Rebase returns the state of an autoscaler whose original bounds have changed to base. The goal
// that was last applied stays on top of them. If it is not known, the bounds that it moved say what it was.
func Rebase(s State, base Size, applied *Goal) State {
	switch {
	case applied != nil:
		s.Size = applied.sizeFor(Bounds, base)
	case s.HasSaved:
		s.Size = Bounds.For(base, goalBehind(s))
	default:
		s.Size = base
	}
	if s.HasSaved || s.Size != base {
		return s.resizedFrom(base)
	}
	return s
}

func goalBehind(s State) Goal {
	var goal Goal
	if s.Size.Min != s.Saved.Min {
		goal.MinReplicas = &s.Size.Min
	}
	// A maximum that equals the minimum may only have been pushed up by it.
	if s.Size.Max != s.Saved.Max && s.Size.Max != s.Size.Min {
		goal.MaxReplicas = &s.Size.Max
	}
	return goal
}
