package sizing

import (
	"fmt"
	"strconv"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// This file goes from a State to the labels that hold it, and back. One of them, the value
// of a switch, is too free in form for a label, and is stored as an annotation.

// unset is the saved value of a field that was absent.
const unset = "unset"

// ReadLabels sets all of the object's state but its size. It returns the key of a label that is damaged, if one is.
func (o *Object) ReadLabels(labels map[string]string) (damaged string) {
	o.Slot, _ = time.Parse(v1alpha1.SlotLayout, labels[v1alpha1.LabelSlot]) // one that is unreadable counts as none
	o.NextSlot, _ = time.Parse(v1alpha1.SlotLayout, labels[v1alpha1.LabelNextSlot])
	o.Hold = labels[v1alpha1.LabelHold]
	o.Enforced = labels[v1alpha1.LabelEnforced]
	o.StageStarted, _ = time.Parse(v1alpha1.SlotLayout, labels[v1alpha1.LabelStageStarted])

	saved := savedLabels{labels: labels}
	o.State = o.Saving(o.Measure.readSaved(&saved, o.Size))
	o.ResizedTo = readResizedTo(labels[v1alpha1.LabelResizedTo])
	o.Saved.Switch = o.Size.Switch
	if _, hasSwitch := o.Measure.(switched); hasSwitch && labels[v1alpha1.LabelSavedSwitch] != "" {
		o.Saved.Switch = saved.readSwitch()
		o.ResizedTo.Switch.Off = true
	}
	if !saved.found {
		o.State = o.WithoutSaved()
	}
	o.ResizedBy = labels[v1alpha1.LabelResizedBy]
	o.Reverted = labels[v1alpha1.LabelReverted] != ""
	stage, _ := strconv.ParseUint(labels[v1alpha1.LabelStage], 10, 31)
	o.Stage = int32(stage)
	return saved.damaged
}

// Labels is the reverse of ReadLabels.
func Labels(m Measure, s State) map[string]string {
	labels := map[string]string{}
	if s.HasSaved {
		labels = m.writeSaved(s.Saved)
	}
	if s.ResizedTo.Max != 0 {
		labels[v1alpha1.LabelResizedTo] = formatResizedTo(s.ResizedTo)
	}
	if s.ResizedTo.Switch.Off {
		labels[v1alpha1.LabelSavedSwitch] = formatSwitch(s.Saved.Switch)
	}
	if s.ResizedTo.Switch.Off && s.Saved.Switch.Value != "" {
		labels[v1alpha1.AnnotationSavedValue] = s.Saved.Switch.Value
	}
	if s.ResizedBy != "" {
		labels[v1alpha1.LabelResizedBy] = s.ResizedBy
	}
	if s.Reverted {
		labels[v1alpha1.LabelReverted] = "true"
	}
	if s.Stage != 0 {
		labels[v1alpha1.LabelStage] = fmt.Sprint(s.Stage)
	}
	if !s.StageStarted.IsZero() {
		labels[v1alpha1.LabelStageStarted] = s.StageStarted.UTC().Format(v1alpha1.SlotLayout)
	}
	if !s.Slot.IsZero() {
		labels[v1alpha1.LabelSlot] = s.Slot.UTC().Format(v1alpha1.SlotLayout)
	}
	if !s.NextSlot.IsZero() {
		labels[v1alpha1.LabelNextSlot] = s.NextSlot.UTC().Format(v1alpha1.SlotLayout)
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
	return fmt.Sprintf("%d-%d", size.Min, size.Max)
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

func (s *savedLabels) number(key string, otherwise int32) int32 {
	text, ok := s.labels[key]
	if !ok {
		return otherwise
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

// readSwitch returns the switch as it was before Upkeep turned it off.
func (s *savedLabels) readSwitch() Switch {
	text := s.labels[v1alpha1.LabelSavedSwitch]
	s.found = true
	saved := Switch{Value: s.labels[v1alpha1.AnnotationSavedValue]}
	_, _ = fmt.Sscanf(text, unset+"-%d", &saved.MissingParents) // the comparison below finds what is damaged
	_, isScalar := Scalar([]byte(saved.Value))
	if text != formatSwitch(saved) || saved.Value != "" && !isScalar {
		s.damaged = v1alpha1.LabelSavedSwitch
	}
	return saved
}

func formatSwitch(s Switch) string {
	switch {
	case s.Value != "":
		return "set"
	case s.MissingParents > 0:
		return fmt.Sprint(unset, "-", s.MissingParents)
	}
	return unset
}
