package sizing

import (
	"cmp"
	"fmt"
	"strconv"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// A Measure is the way in which a sort of object holds its size.
type Measure interface {
	// For returns the size that a goal gives an object with that original size.
	For(original Size, goal Goal) Size
	// Format writes a size as messages have it.
	Format(Size) string
	// OnlySleeps says that the object has no sizes but asleep, and as its owner wants it.
	OnlySleeps() bool
	// IsAsleep reports whether a size is one that a rule to 0 gives.
	IsAsleep(Size) bool

	readSaved(from *savedLabels, current Size) Size
	writeSaved(Size) map[string]string
}

// The measures.
var (
	Replicas   Measure = replicas{}       // of a plain workload
	Bounds     Measure = bounds{floor: 1} // of an autoscaler
	Suspension Measure = suspension{}     // of a CronJob
	// Fixed is that of an object with no size of its own. It is of use WithSwitch.
	Fixed Measure = fixed{}
)

type replicas struct{}

func (replicas) For(original Size, goal Goal) Size {
	if goal.Replicas != nil {
		return Exactly(*goal.Replicas)
	}
	n := original.Max
	if goal.Percent != nil {
		n = percentOf(n, *goal.Percent)
	}
	if minimum := cmp.Or(goal.MinReplicas, goal.AtLeast); minimum != nil {
		n = max(n, *minimum)
	}
	if goal.MaxReplicas != nil {
		n = min(n, *goal.MaxReplicas)
	}
	return Exactly(n)
}

func (replicas) Format(s Size) string { return fmt.Sprint(s.Max) }

func (replicas) OnlySleeps() bool { return false }

func (replicas) IsAsleep(s Size) bool { return s.Max == 0 }

func (replicas) readSaved(from *savedLabels, _ Size) Size {
	return Exactly(from.number(v1alpha1.LabelSavedReplicas, 0))
}

func (replicas) writeSaved(s Size) map[string]string {
	return map[string]string{v1alpha1.LabelSavedReplicas: fmt.Sprint(s.Max)}
}

type suspension struct{}

// SuspendedIf returns the size of a CronJob.
func SuspendedIf(suspended bool) Size {
	if suspended {
		return Exactly(0)
	}
	return Exactly(1)
}

func (suspension) For(original Size, goal Goal) Size {
	if goal.Sleeps() {
		return SuspendedIf(true)
	}
	return original
}

func (suspension) Format(s Size) string {
	if s.Max == 0 {
		return "suspended"
	}
	return "active"
}

func (suspension) OnlySleeps() bool { return true }

func (suspension) IsAsleep(s Size) bool { return s.Max == 0 }

func (suspension) readSaved(from *savedLabels, _ Size) Size {
	return SuspendedIf(from.isTrue(v1alpha1.LabelSavedSuspend))
}

func (suspension) writeSaved(s Size) map[string]string {
	return map[string]string{v1alpha1.LabelSavedSuspend: strconv.FormatBool(s.Max == 0)}
}
