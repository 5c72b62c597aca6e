// Package sizing is the arithmetic of scale: what size a rule gives, and which writes get a target there
// without ever losing its original size. It has no Kubernetes client, and never reads the clock.
//
// Its exports serve the upkeep binary, and are no API for other programs.
package sizing

import (
	"fmt"
	"strconv"
	"time"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// Size is an autoscaler's bounds. A workload has both at its replicas, and a CronJob at 1, or 0 if it is suspended.
type Size struct{ Min, Max int32 }

// Exactly returns the size of a workload with that many replicas.
func Exactly(replicas int32) Size {
	return Size{Min: replicas, Max: replicas}
}

func (s Size) atLeast(floor Size) Size {
	return Size{Min: max(s.Min, floor.Min), Max: max(s.Max, floor.Max)}
}

// Goal is what a rule asks for: Replicas; or MinReplicas, MaxReplicas or both; or Restore.
type Goal struct {
	Replicas, MinReplicas, MaxReplicas *int32
	Restore                            bool
	// AtLeastOriginal lets the goal raise a size, but not lower it. That is how a rule applies under awake-until.
	AtLeastOriginal bool
}

// NeedsPods reports whether the goal asks for a workload to run, even one that its owner has stopped.
func (g Goal) NeedsPods() bool {
	return ptr.Deref(g.Replicas, 0) > 0 || ptr.Deref(g.MinReplicas, 0) > 0
}

// sizeFor returns the size that the goal gives an object with that original.
func (g Goal) sizeFor(m Measure, original Size) Size {
	size := m.For(original, g)
	if g.AtLeastOriginal {
		return size.atLeast(original)
	}
	return size
}

// Sleeps reports whether the goal takes a target to nothing.
func (g Goal) Sleeps() bool {
	return ptr.Deref(g.Replicas, 1) == 0 || ptr.Deref(g.MaxReplicas, 1) == 0
}

// State is all that scale writes on an object.
type State struct {
	Size Size
	// Saved is the original size, if HasSaved.
	Saved    Size
	HasSaved bool
	// ResizedTo is the size that Upkeep last gave it, or saw a deploy give it, if HasSaved.
	ResizedTo Size
	// Slot is the last one that was applied, and Hold identifies the hold that it was part of.
	Slot time.Time
	Hold string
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
	return s
}

// Object is a workload, an autoscaler or a CronJob.
type Object struct {
	State
	Measure Measure
	// ViaScale says that its size is behind /scale, so that no one write can set both the size and the labels.
	ViaScale bool
	// Deployed are the parts of its size that a deploy tool owns, and Ours those that Upkeep still does.
	// A part is both if the tool has applied the value that Upkeep had set.
	Deployed, Ours Owned
}

// Owned says which parts of an object's size some field manager owns.
type Owned struct{ Min, Max bool }

// Any reports whether it has either.
func (o Owned) Any() bool {
	return o.Min || o.Max
}

// Or returns the parts that either has.
func (o Owned) Or(other Owned) Owned {
	return Owned{Min: o.Min || other.Min, Max: o.Max || other.Max}
}

// Original returns the size that restore would give: the saved one, unless a deploy has set another since.
// A deploy that only repeats the size that Upkeep set has not.
func (o *Object) Original() Size {
	if !o.HasSaved {
		return o.Size
	}
	original := o.Saved
	if o.Deployed.Max && !o.Ours.Max && o.Size.Max != o.ResizedTo.Max {
		original = Size{Min: min(original.Min, o.Size.Max), Max: o.Size.Max}
	}
	if o.Deployed.Min && !o.Ours.Min && o.Size.Min != o.ResizedTo.Min {
		original = Size{Min: o.Size.Min, Max: max(original.Max, o.Size.Min)}
	}
	return original
}

// WithOriginalSaved returns the object's state once its labels show what Original says.
func (o *Object) WithOriginalSaved() State {
	if !o.HasSaved {
		return o.State
	}
	state := o.Saving(o.Original())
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

// After returns the object as it is once a step has been taken. Writing a field takes it from the deploy tool.
func (o *Object) After(step Step) Object {
	after := *o
	after.State = step.To
	after.Deployed.Min = o.Deployed.Min && step.From.Size.Min == step.To.Size.Min
	after.Deployed.Max = o.Deployed.Max && step.From.Size.Max == step.To.Size.Max
	return after
}

// IsUndoneByDeploy reports whether a step would change a part of the size that a deploy tool has written.
func (o *Object) IsUndoneByDeploy(step Step) bool {
	return o.After(step).Deployed != o.Deployed
}

// ReadLabels sets all of the object's state but its size. It returns the key of a label that is damaged, if one is.
func (o *Object) ReadLabels(labels map[string]string) (damaged string) {
	o.Slot, _ = time.Parse(v1alpha1.SlotLayout, labels[v1alpha1.LabelSlot]) // one that is unreadable counts as none
	o.Hold = labels[v1alpha1.LabelHold]
	o.Enforced = labels[v1alpha1.LabelEnforced]

	saved := savedLabels{labels: labels}
	o.State = o.Saving(o.Measure.readSaved(&saved, o.Size))
	o.ResizedTo = readResizedTo(labels[v1alpha1.LabelResizedTo])
	if !saved.found {
		o.State = o.WithoutSaved()
	}
	return saved.damaged
}

// Labels is the reverse of ReadLabels.
func Labels(m Measure, s State) map[string]string {
	labels := map[string]string{}
	if s.HasSaved {
		labels = m.writeSaved(s.Saved)
	}
	if s.ResizedTo != (Size{}) {
		labels[v1alpha1.LabelResizedTo] = formatResizedTo(s.ResizedTo)
	}
	if !s.Slot.IsZero() {
		labels[v1alpha1.LabelSlot] = s.Slot.UTC().Format(v1alpha1.SlotLayout)
	}
	if s.Hold != "" {
		labels[v1alpha1.LabelHold] = s.Hold
	}
	if s.Enforced != "" {
		labels[v1alpha1.LabelEnforced] = s.Enforced
	}
	return labels
}

func formatResizedTo(size Size) string {
	if size.Min == size.Max {
		return Replicas.Format(size)
	}
	return Bounds.Format(size)
}

// readResizedTo reads "4" or "2-10". Anything else counts as 0, as a missing label does.
func readResizedTo(text string) Size {
	var size Size
	if read, _ := fmt.Sscanf(text, "%d-%d", &size.Min, &size.Max); read < 2 {
		return Exactly(size.Min)
	}
	return size
}

// savedLabels reads the labels that hold an original size, and notes what it finds.
type savedLabels struct {
	labels  map[string]string
	found   bool
	damaged string
}

func (s *savedLabels) number(key string, unset int32) int32 {
	text, ok := s.labels[key]
	if !ok {
		return unset
	}
	s.found = true
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		s.damaged = key
	}
	return int32(n)
}

func (s *savedLabels) isTrue(key string) bool {
	text, ok := s.labels[key]
	if !ok {
		return false
	}
	s.found = true
	if text != "true" && text != "false" {
		s.damaged = key
	}
	return text == "true"
}
