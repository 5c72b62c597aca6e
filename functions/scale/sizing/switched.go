package sizing

import (
	"encoding/json"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

type switched struct {
	// Measure gives the sizes other than 0.
	Measure
	offValue, offWord string
}

// WithSwitch is the measure of an object that goes to 0 by a switch, and otherwise is as m says.
// offValue is the switch's while it sleeps, in JSON, and offWord is what messages call that.
func WithSwitch(m Measure, offValue, offWord string) Measure {
	return switched{Measure: m, offValue: offValue, offWord: offWord}
}

// For leaves a switch that its owner has turned off as it is, and so never wakes what someone else has paused.
func (s switched) For(original Size, goal Goal) Size {
	if !goal.Sleeps() {
		size := s.Measure.For(original, goal)
		size.Switch = original.Switch
		return size
	}
	if !original.Switch.Off {
		original.Switch = Switch{Off: true, Value: s.offValue}
	}
	return original
}

func (s switched) Format(size Size) string {
	if size.Switch.Off {
		return s.offWord
	}
	return s.Measure.Format(size)
}

func (switched) IsAsleep(size Size) bool { return size.Switch.Off }

// HasReplicas reports whether an object with that measure has a number of replicas, which an autoscaler could set.
func HasReplicas(m Measure) bool {
	if s, hasSwitch := m.(switched); hasSwitch {
		m = s.Measure
	}
	return m == Replicas
}

type fixed struct{}

func (fixed) For(original Size, _ Goal) Size    { return original }
func (fixed) Format(Size) string                { return "awake" }
func (fixed) OnlySleeps() bool                  { return true }
func (fixed) IsAsleep(Size) bool                { return false }
func (fixed) readSaved(*savedLabels, Size) Size { return Size{} }
func (fixed) writeSaved(Size) map[string]string { return map[string]string{} }

// Scalar returns the value of a switch, in JSON, as the API server would write it, so that equal values have equal text.
func Scalar(data []byte) (text string, isScalar bool) {
	var value any
	_ = kjson.Unmarshal(data, &value) // what cannot be read stays nil
	switch value.(type) {
	case bool, string, int64, float64:
		normal, _ := json.Marshal(value)
		return string(normal), true
	}
	return "", false
}
