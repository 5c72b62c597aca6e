// Package sizing is the arithmetic of scale: what size a rule gives, and which writes get a target there
// without ever losing its original size. It has no Kubernetes client, and never reads the clock.
//
// Its exports serve the upkeep binary, and are no API for other programs.
package sizing

import (
	"reflect"
	"time"

	"k8s.io/utils/ptr"
)

// Goal is what a rule asks for: Replicas; or MinReplicas, MaxReplicas or both; Percent; AtLeast; or Restore.
type Goal struct {
	Replicas, MinReplicas, MaxReplicas *int32
	Percent, AtLeast                   *int32
	Restore                            bool
	// AtLeastOriginal lets the goal raise a size, but not lower it. That is how a rule applies under awake-until.
	AtLeastOriginal bool
	// keepsMinimum is set by NotBelowOriginal.
	keepsMinimum bool
}

// NotBelowOriginal returns the goal with a floor: a workload's original size, or an autoscaler's original minimum.
// A goal that sleeps becomes one that restores.
func (g Goal) NotBelowOriginal() Goal {
	if g.Sleeps() {
		return Goal{Restore: true, AtLeastOriginal: g.AtLeastOriginal}
	}
	g.keepsMinimum = true
	return g
}

// NeedsPods reports whether the goal asks for a workload to run, even one that its owner has stopped.
func (g Goal) NeedsPods() bool {
	return ptr.Deref(g.Replicas, 0) > 0 || ptr.Deref(g.MinReplicas, 0) > 0 || g.AtLeast != nil
}

// sizeFor returns the size that the goal gives an object with that original.
func (g Goal) sizeFor(m Measure, original Size) Size {
	size := m.For(original, g)
	if g.keepsMinimum {
		size = size.atLeast(Size{Min: original.Min, NoMin: original.NoMin, Max: original.Min, Switch: size.Switch})
	}
	if g.AtLeastOriginal {
		return size.atLeast(original)
	}
	return size
}

// Sleeps reports whether the goal takes a target to nothing.
func (g Goal) Sleeps() bool {
	return ptr.Deref(g.Replicas, 1) == 0 || ptr.Deref(g.MaxReplicas, 1) == 0
}

// IsSameAs reports whether two rules ask for the same.
func (g Goal) IsSameAs(other Goal) bool {
	return g.Sleeps() && other.Sleeps() || reflect.DeepEqual(g, other)
}

// State is all that scale writes on an object.
type State struct {
	Size Size
	// Saved is the original size, if HasSaved.
	Saved    Size
	HasSaved bool
	// ResizedTo is the size that Upkeep last gave it, or saw a deploy give it, if HasSaved.
	// Of its switch it has only Off, which says that Upkeep turned that off. Any other switch is the owner's.
	ResizedTo Size
	// ResizedBy names the policy that last gave it a size, if HasSaved.
	ResizedBy string
	// Reverted says that a GitOps controller has undone that size.
	Reverted bool
	// Stage is the target's, if HasSaved.
	Stage int32
	// StageStarted is when the object began to wake or to go to 0, for as long as Upkeep may be waiting for that.
	StageStarted time.Time
	// Slot is the last one that was applied, and Hold identifies the hold that it was part of.
	Slot time.Time
	Hold string
	// NextSlot is when its policies will next ask for another size. It is for people, and decides nothing.
	NextSlot time.Time
	// Enforced is the size that a policy with enforce keeps the object at.
	Enforced string
}

// Saving returns the state with that original.
func (s State) Saving(original Size) State {
	s.Saved = original
	s.HasSaved = true
	return s
}

// WithoutSaved returns the state with no original, so that its size is its owner's again.
func (s State) WithoutSaved() State {
	s.Saved = Size{}
	s.HasSaved = false
	s.ResizedTo = Size{}
	s.ResizedBy = ""
	s.Reverted = false
	s.Stage = 0
	return s
}

// Object is anything that is resized.
type Object struct {
	State
	Measure Measure
	// ViaScale says that its size is behind /scale, so that no one write can set both the size and the labels.
	ViaScale bool
	// Deployed are the parts of its size that a deploy tool owns, and Ours those that Upkeep still does.
	// A part is both if the tool has applied the value that Upkeep had set.
	Deployed, Ours Owned
	// FromGit are those of the deployed parts that Flux or Argo CD owns.
	FromGit Owned
}

// Owned says which parts of an object's size some field manager owns.
type Owned struct{ Min, Max, Switch bool }

// Any reports whether it has any.
func (o Owned) Any() bool {
	return o != Owned{}
}

// Or returns the parts that either has.
func (o Owned) Or(other Owned) Owned {
	return Owned{Min: o.Min || other.Min, Max: o.Max || other.Max, Switch: o.Switch || other.Switch}
}

// Original returns the size that restore would give: the saved one, unless a deploy has set another since.
// A deploy that only repeats the size that Upkeep set has not.
func (o *Object) Original() Size {
	if !o.HasSaved {
		return o.Size
	}
	original := o.Saved
	if o.Deployed.Max && !o.Ours.Max && o.Size.Max != o.ResizedTo.Max {
		original.Max, original.NoMax = o.Size.Max, o.Size.NoMax
		original = original.withMin(min(original.Min, o.Size.Max))
	}
	if o.Deployed.Min && !o.Ours.Min && o.Size.Min != o.ResizedTo.Min {
		original.Min, original.NoMin = o.Size.Min, o.Size.NoMin
		original = original.withMax(max(original.Max, o.Size.Min))
	}
	isDeployedAwake := o.Deployed.Switch && !o.Ours.Switch && !o.Size.Switch.Off
	if isDeployedAwake || !o.ResizedTo.Switch.Off {
		original.Switch = o.Size.Switch
	}
	return original
}

// WithOriginalSaved returns the object's state once its labels show what Original says.
func (o *Object) WithOriginalSaved() State {
	if !o.HasSaved {
		return o.State
	}
	state := o.Saving(o.Original())
	state.Reverted = o.Reverted || o.isUndoneFromGit()
	// The next deploy is compared with this one, so that a rollback counts too.
	accountedFor := o.Deployed.Or(o.Ours)
	if accountedFor.Min {
		state.ResizedTo.Min = o.Size.Min
	}
	if accountedFor.Max {
		state.ResizedTo.Max = o.Size.Max
	}
	return state
}

// isUndoneFromGit reports whether a GitOps controller has changed a part of the size that Upkeep had moved.
func (o *Object) isUndoneFromGit() bool {
	set := o.ResizedTo
	return o.FromGit.Min && !o.Ours.Min && set.Min != o.Saved.Min && set.Min != o.Size.Min ||
		o.FromGit.Max && !o.Ours.Max && set.Max != o.Saved.Max && set.Max != o.Size.Max ||
		o.FromGit.Switch && set.Switch.Off && !o.Size.Switch.Off
}

// After returns the object as it is once a step has been taken. Writing a field takes it from the deploy tool.
func (o *Object) After(step Step) Object {
	after := *o
	after.State = step.To
	after.Deployed.Min = o.Deployed.Min && step.From.Size.Min == step.To.Size.Min
	after.Deployed.Max = o.Deployed.Max && step.From.Size.Max == step.To.Size.Max
	after.Deployed.Switch = o.Deployed.Switch && step.From.Size.Switch == step.To.Size.Switch
	return after
}

// IsUndoneByDeploy reports whether a step would change a part of the size that a deploy tool has written.
func (o *Object) IsUndoneByDeploy(step Step) bool {
	return o.After(step).Deployed != o.Deployed
}

// HasNoSizeToWakeAt reports whether replicas are at 0, and were before Upkeep touched them.
func (s State) HasNoSizeToWakeAt(m Measure) bool {
	return m == Replicas && s.Size.Max == 0 && (!s.HasSaved || s.Saved.Max == 0)
}
