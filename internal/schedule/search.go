package schedule

import (
	"time"

	"upkeep.dev/upkeep/internal/schedule/duration"
)

const (
	// horizonYears is how far a search looks for a slot. 29 February can be eight years away.
	horizonYears = 9
	horizon      = horizonYears * 366 * duration.Day

	// maxLookups is how many days one search may look up in excludeDates. The horizon
	// alone is no bound, because it starts again after each range of dates: 732 ranges,
	// nine years apart, would have a search walk through 6,000 years. The number leaves
	// room for every day of one horizon and for all the ranges of a policy and its rule.
	maxLookups = 4096
)

// seek returns the slot nearest to t in that direction that is not on an excluded day, or zero.
func (s *Schedule) seek(t time.Time, dir direction) time.Time {
	var slot time.Time
	if s.inWallTime {
		slot = s.seekByWallTime(t, dir)
	} else {
		slot = s.seekAllowed(t, dir, s.zone)
	}
	if !isPossibleSlot(slot) {
		return time.Time{}
	}
	return slot.UTC()
}

// seekAllowed searches the series, and passes over its times whose day in that zone is excluded.
func (s *Schedule) seekAllowed(t time.Time, dir direction, zone *time.Location) time.Time {
	days := daySearch{exclude: s.exclude, dir: dir, horizonStart: t}
	for {
		slot := s.series.seek(t, dir)
		if slot.IsZero() {
			return time.Time{}
		}
		slotDay := wallClock(slot, zone).Truncate(duration.Day)
		allowedDay, found := days.nearestAllowed(slotDay)
		if !found {
			return time.Time{}
		}
		if allowedDay.Equal(slotDay) {
			return slot
		}
		t = resumeAt(allowedDay, slot, dir, zone)
	}
}

// resumeAt returns the instant at which a search enters an allowed day, after it found an excluded slot.
func resumeAt(allowedDay, excludedSlot time.Time, dir direction, zone *time.Location) time.Time {
	if dir == backward {
		endOfDay := Instant(allowedDay.Add(duration.Day), zone)
		return endOfDay.Add(-time.Second)
	}
	startOfDay := Instant(allowedDay, zone)
	if startOfDay.After(excludedSlot) {
		return startOfDay
	}
	// The clocks went back across midnight, so the excluded day came again after the allowed one had begun.
	return excludedSlot.Add(time.Second)
}

// A daySearch passes over excluded days for one call of Latest or Next, and knows when to give up.
type daySearch struct {
	exclude      Days
	dir          direction
	horizonStart time.Time
	lookups      int
}

// nearestAllowed returns day unless it is excluded, and otherwise the nearest day that is not.
func (s *daySearch) nearestAllowed(day time.Time) (allowed time.Time, found bool) {
	oneDay := time.Duration(s.dir) * duration.Day
	for s.lookups < maxLookups {
		s.lookups++
		excludedDays, excluded := s.exclude.rangeAround(day)
		if !excluded {
			return day, true
		}
		day = excludedDays.end(s.dir).Add(oneDay)
		if excludedDays.first.Before(excludedDays.last) {
			// A range of dates may be longer than the horizon, and the slots after it must still be found.
			s.horizonStart = day
		}
		if day.Sub(s.horizonStart).Abs() >= horizon {
			break
		}
	}
	return time.Time{}, false
}
