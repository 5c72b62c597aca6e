package sizing

import "math"

// Size is an autoscaler's bounds. A workload has both at its replicas, and a CronJob at 1, or 0 if it is suspended.
// It is exact: writing an object's earlier Size gives the fields back as they were.
type Size struct {
	Min, Max int32
	// NoMin and NoMax say that the object leaves that bound out, which is then its kind's default.
	NoMin, NoMax bool
	Switch       Switch
}

// NoLimit is the Max of an object that has none.
const NoLimit = math.MaxInt32

// A Switch is the field that puts an object to sleep, for a kind that does not go to 0 by its replicas.
type Switch struct {
	// Value is the field's, in JSON. It is empty if the field is absent.
	Value string
	// MissingParents counts the fields around an absent one that are absent too.
	MissingParents int32
	// Off says that the object is asleep.
	Off bool
}

// Exactly returns the size of a workload with that many replicas.
func Exactly(replicas int32) Size {
	return Size{Min: replicas, Max: replicas}
}

// withMin leaves a bound that has that value already as it is, absent or not. So does withMax.
func (s Size) withMin(n int32) Size {
	s.NoMin = s.NoMin && n == s.Min
	s.Min = n
	return s
}

func (s Size) withMax(n int32) Size {
	s.NoMax = s.NoMax && n == s.Max
	s.Max = n
	return s
}

func (s Size) atLeast(floor Size) Size {
	if floor.Min > s.Min {
		s.Min, s.NoMin = floor.Min, floor.NoMin
	}
	if floor.Max > s.Max {
		s.Max, s.NoMax = floor.Max, floor.NoMax
	}
	if s.Switch.Off && !floor.Switch.Off {
		s.Switch = floor.Switch
	}
	return s
}

// percentOf rounds up, so that no share takes a running workload to 0. A bound that is no limit stays none.
func percentOf(n, percent int32) int32 {
	if n == NoLimit {
		return n
	}
	return capped((int64(n)*int64(percent) + 99) / 100)
}

func capped(n int64) int32 {
	return int32(min(n, NoLimit-1))
}
