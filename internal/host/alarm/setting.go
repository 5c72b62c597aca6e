package alarm

import (
	"time"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A setting is the state of an alarm PingSource.
type setting struct {
	// due is the time of the work for which the alarm rings. It is zero for a silent alarm.
	due      time.Time
	schedule string
}

func (s setting) isSilent() bool {
	return s.due.IsZero()
}

func (s setting) isDueBefore(t time.Time) bool {
	return !s.isSilent() && s.due.Before(t)
}

func (s setting) equal(other setting) bool {
	return s.due.Equal(other.due) && s.schedule == other.schedule
}

// adjust returns the setting that the alarm should have for work at due, and whether
// that postpones a ring on which some policy may be counting.
func (s setting) adjust(op operation, due, now time.Time, lead time.Duration) (wanted setting, postponed bool) {
	// Only a sweep has seen every policy, so only a sweep may silence the alarm or move it back.
	afterSweep := op == set
	if due.IsZero() {
		if !afterSweep {
			return s, false
		}
		return setting{schedule: never}, !s.isSilent()
	}

	due = instant.RoundUp(due)
	if s.isDueBefore(due) && !afterSweep {
		return s.keepDueTime(op, due, now, lead), false
	}
	if s.due.Equal(due) {
		return s.keepDueTime(op, due, now, lead), false
	}

	firstRing := s.firstRingFor(due, now, lead)
	wanted = setting{due: due, schedule: ringSchedule(firstRing, due)}
	// If the new ring comes as soon as any can, no policy could have been given an earlier one.
	postponed = s.isDueBefore(due) && firstRing.After(soonestRing(now))
	return wanted, postponed
}

// keepDueTime returns a setting with the same due time. It has new rings only if
// the present ones would not wake the function for the caller's work at neededBy.
func (s setting) keepDueTime(op operation, neededBy, now time.Time, lead time.Duration) setting {
	if s.ringsInTimeFor(neededBy, now) {
		return s
	}
	// Repeat comes from the very ping that was being held, to say that it cannot stay.
	if op != repeat && s.pingIsBeingHeld(now, lead) {
		return s
	}
	firstRing := s.firstRingFor(s.due, now, lead)
	return setting{due: s.due, schedule: ringSchedule(firstRing, s.due)}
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
	untilDue := s.due.Sub(now)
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
