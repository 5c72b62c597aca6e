package schedule

import (
	"slices"
	"time"
)

// A direction is the way that a search moves through time.
type direction int

const (
	forward  direction = 1
	backward direction = -1
)

// A series is the slots of a schedule before any day is excluded. Each is a whole second.
type series interface {
	// seek returns t if it is a slot, or else the nearest slot in that direction, or else zero.
	seek(t time.Time, dir direction) time.Time
}

// every has a slot one period after its start, and after each period from then on.
type every struct {
	start  int64 // This is a Unix time.
	period int64 // This is in seconds.
}

func (e every) seek(t time.Time, dir direction) time.Time {
	elapsed := t.Unix() - e.start
	periods := elapsed / e.period
	if dir == forward {
		if elapsed%e.period > 0 {
			periods++
		}
		periods = max(periods, 1)
	}
	if periods < 1 {
		return time.Time{}
	}
	return time.Unix(e.start+periods*e.period, 0)
}

// instants is a list of slots, earliest first.
type instants []time.Time

func newInstants(slots []time.Time) instants {
	return slices.SortedFunc(slices.Values(slots), time.Time.Compare)
}

func (slots instants) seek(t time.Time, dir direction) time.Time {
	i, isSlot := slices.BinarySearchFunc(slots, t, time.Time.Compare)
	if dir == backward && !isSlot {
		i--
	}
	if i < 0 || i >= len(slots) {
		return time.Time{}
	}
	return slots[i]
}
