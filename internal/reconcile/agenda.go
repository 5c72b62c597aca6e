package reconcile

import (
	"cmp"
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	// longestAgenda bounds what an alarm has to store. A sweep at its end finds the rest.
	longestAgenda = 64
	// mostAtOnce is how many namespaces cost less to list one by one than in a sweep.
	mostAtOnce = 16
)

// An Appointment is a time at which a namespace, or Everywhere, needs a pass. One with no time stands for none.
type Appointment struct {
	Time      time.Time
	Namespace string
}

// IsCoveredBy reports whether another appointment does this one's work no later than it would.
func (a Appointment) IsCoveredBy(other Appointment) bool {
	return other.includes(a.Namespace) && !other.Time.After(a.Time)
}

// WasDoneBy reports whether a pass that began at past.Time has done this appointment's work.
func (a Appointment) WasDoneBy(past Appointment) bool {
	return past.includes(a.Namespace) && !past.Time.Before(a.Time)
}

func (a Appointment) includes(namespace string) bool {
	return a.Namespace == Everywhere || a.Namespace == namespace
}

// An Agenda says when and where a function has to look next, in order of time. Like an event, it only
// says where to look. The heartbeat makes it anew, so one that is lost or forged does no lasting harm.
type Agenda []Appointment

// First returns the time of the first appointment, or zero.
func (a Agenda) First() time.Time {
	if len(a) == 0 {
		return time.Time{}
	}
	return a[0].Time
}

// Without returns the agenda less the appointments whose work a pass that began at past.Time has done.
func (a Agenda) Without(past Appointment) Agenda {
	return slices.DeleteFunc(slices.Clone(a), func(one Appointment) bool { return one.WasDoneBy(past) })
}

// With returns the agenda with more appointments. It ends at the first sweep that is still to come, since
// that finds all later work. One that is due may be running already, and so have missed it.
func (a Agenda) With(now time.Time, more ...Appointment) Agenda {
	all := slices.Clone(a)
	for _, one := range more {
		if !one.Time.IsZero() {
			all = append(all, Appointment{Time: one.Time.UTC().Round(0), Namespace: one.Namespace})
		}
	}
	// This puts a sweep before the other appointments of its time.
	slices.SortFunc(all, func(a, b Appointment) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Namespace, b.Namespace))
	})
	all = slices.Compact(all)

	var merged Agenda
	for len(all) > 0 {
		first := all[0]
		count := 1
		for count < len(all) && all[count].Time.Equal(first.Time) {
			count++
		}
		isSweep := first.Namespace == Everywhere || count > mostAtOnce
		switch {
		case len(merged)+count >= longestAgenda, isSweep && first.Time.After(now):
			return append(merged, Appointment{Time: instant.Latest(first.Time, now.UTC().Add(time.Nanosecond))})
		case isSweep:
			merged = append(merged, Appointment{Time: first.Time})
		default:
			merged = append(merged, all[:count]...)
		}
		all = all[count:]
	}
	return merged
}
