// Package sizing is the arithmetic of scale: what size a rule gives, and which writes get a target there
// without ever losing its original size. It has no Kubernetes client, and never reads the clock.
//
// Its exports serve the upkeep binary, and are no API for other programs.
package sizing

import (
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

// Goal is what a rule asks for: Replicas; or MinReplicas, MaxReplicas or both; or Restore.
type Goal struct {
	Replicas, MinReplicas, MaxReplicas *int32
	Restore                            bool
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
	// Slot is the last one that was applied, and Hold identifies the hold that it was part of.
	Slot time.Time
	Hold string
	// Enforced is the size that a policy with enforce keeps the object at.
	Enforced string
}

// Original returns the size that restore would give.
func (s State) Original() Size {
	if s.HasSaved {
		return s.Saved
	}
	return s.Size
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
	return s
}

// Object is a workload, an autoscaler or a CronJob.
type Object struct {
	State
	Measure Measure
	// ViaScale says that its size is behind /scale, so that no one write can set both the size and the labels.
	ViaScale bool
}

// ReadLabels sets all of the object's state but its size. It returns the key of a label that is damaged, if one is.
func (o *Object) ReadLabels(labels map[string]string) (damaged string) {
	o.Slot, _ = time.Parse(v1alpha1.SlotLayout, labels[v1alpha1.LabelSlot]) // one that is unreadable counts as none
	o.Hold = labels[v1alpha1.LabelHold]
	o.Enforced = labels[v1alpha1.LabelEnforced]

	saved := savedLabels{labels: labels}
	o.State = o.Saving(o.Measure.readSaved(&saved, o.Size))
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
