package sizing

import (
	"cmp"
	"fmt"

	"upkeep.dev/upkeep/api/v1alpha1"
)

type bounds struct {
	// floor is the lowest minimum that the object takes.
	floor int32
	// defaults are the bounds of an object that leaves them out. They are zero for a kind that always has both.
	defaults Size
}

// OptionalBounds is the measure of an object that may leave out its bounds, and then has the defaults.
func OptionalBounds(floor int32, defaults Size) Measure {
	return bounds{floor: floor, defaults: defaults}
}

// For moves a bound that the goal leaves unset only as far as it must.
func (b bounds) For(original Size, goal Goal) Size {
	size := original
	if goal.Sleeps() {
		// This is written even where it is the default, since a cluster can be given another.
		size.Min, size.NoMin = b.floor, false
		return size
	}
	if goal.Percent != nil {
		// One that its owner has put below the floor is left there.
		size = size.withMin(max(percentOf(size.Min, *goal.Percent), min(b.floor, size.Min)))
		return size.withMax(max(percentOf(size.Max, *goal.Percent), size.Min))
	}
	if goal.AtLeast != nil && *goal.AtLeast > size.Min {
		if size = size.withMin(max(*goal.AtLeast, b.floor)); size.Max <= size.Min {
			size = size.withMax(capped(int64(size.Min) + int64(original.Max-original.Min))) // or the autoscaler would be pinned
		}
	}
	if goal.MaxReplicas != nil {
		size = size.withMax(max(*goal.MaxReplicas, b.floor))
	}
	if minimum := cmp.Or(goal.Replicas, goal.MinReplicas); minimum != nil {
		size = size.withMin(max(*minimum, b.floor))
		size = size.withMax(max(size.Max, size.Min))
	}
	return size.withMin(min(size.Min, size.Max))
}

func (bounds) Format(s Size) string {
	if s.Max == NoLimit {
		return fmt.Sprintf("%d or more", s.Min)
	}
	return fmt.Sprintf("%d-%d", s.Min, s.Max)
}

func (bounds) OnlySleeps() bool { return false }

func (bounds) IsAsleep(s Size) bool { return s.Min == 0 }

func (b bounds) readSaved(from *savedLabels, current Size) Size {
	var saved Size
	saved.Min, saved.NoMin = b.readBound(from, v1alpha1.LabelSavedMin, current.Min, b.defaults.Min)
	saved.Max, saved.NoMax = b.readBound(from, v1alpha1.LabelSavedMax, current.Max, b.defaults.Max)
	return saved.withMax(max(saved.Max, saved.Min)) // the admission policy for GitOps saves each bound by itself
}

func (b bounds) readBound(from *savedLabels, key string, current, byDefault int32) (bound int32, isUnset bool) {
	areOptional := b.defaults != Size{}
	if areOptional && from.labels[key] == unset {
		from.found = true
		return byDefault, true
	}
	return from.number(key, current), false
}

func (bounds) writeSaved(s Size) map[string]string {
	labels := map[string]string{v1alpha1.LabelSavedMin: fmt.Sprint(s.Min), v1alpha1.LabelSavedMax: fmt.Sprint(s.Max)}
	if s.NoMin {
		labels[v1alpha1.LabelSavedMin] = unset
	}
	if s.NoMax {
		labels[v1alpha1.LabelSavedMax] = unset
	}
	return labels
}
