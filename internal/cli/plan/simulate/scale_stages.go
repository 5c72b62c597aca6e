package simulate

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// An earlier stage stays up while a later one is kept up. So the later stages are followed first, and remembered.

// A course is one target through the period.
type course []moment

// A moment is a target as it is from some time on.
type moment struct {
	from   time.Time
	target target.Target
}

func laterStagesFirst(targets []target.Target) []target.Target {
	return slices.SortedStableFunc(slices.Values(targets), func(a, b target.Target) int { return cmp.Compare(b.Stage(), a.Stage()) })
}

func (s *scaleSimulator) remember(c course) {
	if len(c) > 0 {
		namespace := c[0].target.Ref().Namespace
		s.laterStages[namespace] = append(s.laterStages[namespace], c)
	}
}

// withLaterStages tells a target which later stages are running at that time, and returns when that may next change.
func (s *scaleSimulator) withLaterStages(t target.Target, now time.Time) (_ target.Target, next time.Time) {
	linked := []target.Target{t}
	for _, c := range s.laterStages[t.Ref().Namespace] {
		after := sort.Search(len(c), func(i int) bool { return c[i].from.After(now) })
		linked = append(linked, c[after-1].target)
		if after < len(c) {
			next = instant.Earliest(next, c[after].from)
		}
	}
	target.LinkStages(linked, now)
	return linked[0], next
}
