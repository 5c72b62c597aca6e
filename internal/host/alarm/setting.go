package alarm

import (
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A setting is the state of an alarm PingSource.
type setting struct {
	// agenda is empty for a silent alarm.
	agenda   reconcile.Agenda
	schedule string
}

func (s setting) isSilent() bool {
	return len(s.agenda) == 0
}

// due is the time of the work for which the alarm rings, or zero.
func (s setting) due() time.Time {
	return instant.RoundUp(s.agenda.First())
}

func (s setting) equal(other setting) bool {
	return slices.Equal(s.agenda, other.agenda) && s.schedule == other.schedule
}

// adjust returns the setting that the alarm should have after a change, and whether
// that postpones an appointment on which some policy may be counting.
func (s setting) adjust(c change, now time.Time, lead time.Duration) (wanted setting, postponed bool) {
	wanted.agenda, postponed = c.apply(s.agenda, now)
	switch due := wanted.due(); {
	case due.Equal(s.due()) && len(c.agenda) == 0:
		wanted.schedule = s.schedule
	case wanted.isSilent():
		wanted.schedule = never
	case due.Equal(s.due()):
		wanted.schedule = s.scheduleInTimeFor(c.op, instant.RoundUp(c.agenda.First()), now, lead)
	default:
		wanted.schedule = ringSchedule(s.firstRingFor(due, now, lead), due)
	}
	return wanted, postponed && !sweepsAtOnce(wanted.agenda, now)
}

// sweepsAtOnce reports whether the agenda has a sweep that comes as soon as any ring can, and so finds what was dropped.
func sweepsAtOnce(agenda reconcile.Agenda, now time.Time) bool {
	return slices.ContainsFunc(agenda, func(a reconcile.Appointment) bool {
		return a.Namespace == reconcile.Everywhere && !a.Time.After(soonestRing(now))
	})
}

// scheduleInTimeFor returns a schedule for the same due time. It has new rings only if
// the present ones would not wake the function for the caller's work at neededBy.
func (s setting) scheduleInTimeFor(op operation, neededBy, now time.Time, lead time.Duration) string {
	if s.ringsInTimeFor(neededBy, now) {
		return s.schedule
	}
	// Repeat comes from the very ping that was being held, to say that it cannot stay.
	if op != repeat && s.pingIsBeingHeld(now, lead) {
		return s.schedule
	}
	return ringSchedule(s.firstRingFor(s.due(), now, lead), s.due())
}

// ringsInTimeFor reports whether the next ring comes by due, or at least no later than a new one could.
func (s setting) ringsInTimeFor(due, now time.Time) bool {
	next := nextRing(s.schedule, now)
	if next.IsZero() {
		return false
	}
	deadline := instant.Latest(due, soonestRing(now))
	return !next.After(deadline)
}

// pingIsBeingHeld reports whether the due time is so near that the alarm has rung for it, and its ping is waiting.
func (s setting) pingIsBeingHeld(now time.Time, lead time.Duration) bool {
	if nextRing(s.schedule, now).IsZero() {
		return false // This schedule is not one that rings, so no ping has come from it.
	}
	untilDue := s.due().Sub(now)
	return untilDue > 0 && untilDue <= Hold(lead)
}

// firstRingFor returns when the alarm should ring for due: lead before it, or else as soon as it can.
func (s setting) firstRingFor(due, now time.Time, lead time.Duration) time.Time {
	ideal := due.Add(-lead).Truncate(time.Second)
	soonest := soonestRing(now)
	if ideal.After(soonest) {
		return ideal
	}
	// A ring that Knative already knows of, and that comes sooner still, is kept.
	// Otherwise a stream of changes could keep the ring five seconds away for ever.
	return instant.Earliest(soonest, nextRing(s.schedule, now))
}

// soonestRing returns the first time at which a schedule that is written now can ring.
func soonestRing(now time.Time) time.Time {
	return instant.RoundUp(now.Add(notice))
}
