package schedule

import (
	"time"

	"upkeep.dev/upkeep/internal/schedule/duration"
)

// largestClockChange is more than any two offsets of one zone differ by.
const largestClockChange = 2 * duration.Day

// in returns the slots of the expression in a zone, by the manual's rules for daylight saving.
func (c *cron) in(zone *time.Location) series {
	everyHour := c.hours == between(0, 23)
	if everyHour {
		return realTimeCron{cron: c, zone: zone}
	}
	return wallTimes{c}
}

// wallTimes marks a series of what a clock shows, written as times in UTC. Each is a slot when the clock first reaches it.
// So a repeated time fires once, and a skipped time fires when the gap ends.
type wallTimes struct{ series }

// seekByWallTime excludes days before it turns to instants, so that a slot belongs to the day that it was written for.
func (s *Schedule) seekByWallTime(t time.Time, dir direction) time.Time {
	var from time.Time
	if dir == forward {
		// If a gap ends at t, this is the start of the gap, whose times all fire at t.
		from = highestWallTime(t.Add(-time.Second), s.zone).Add(time.Second)
	} else {
		from = highestWallTime(t, s.zone)
	}
	wall := s.seekAllowed(from, dir, time.UTC)
	if wall.IsZero() {
		return time.Time{}
	}
	return Instant(wall, s.zone)
}

// Delay returns how far a gap of the clocks has put a slot off: an hour for 02:00, if they go from there to 03:00.
// Of two slots at one instant, the one with the longer delay was meant to come first. A nil Schedule has no delays.
func (s *Schedule) Delay(slot time.Time) time.Duration {
	if s == nil || !s.inWallTime || offset(slot, s.zone) <= offset(slot.Add(-time.Second), s.zone) {
		return 0
	}
	shown := wallClock(slot, s.zone)
	written := s.seekAllowed(shown, backward, time.UTC)
	if written.IsZero() || !Instant(written, s.zone).Equal(slot) {
		return 0
	}
	return shown.Sub(written)
}

// highestWallTime returns the latest time that the clock has shown by t.
// In a repeated hour, that is what it showed just before it went back.
func highestWallTime(t time.Time, zone *time.Location) time.Time {
	current := wallClock(t, zone)
	lastChange, _ := t.In(zone).ZoneBounds()
	if lastChange.IsZero() || t.Sub(lastChange) > largestClockChange {
		return current
	}
	beforeChange := wallClock(lastChange.Add(-time.Second), zone)
	if beforeChange.After(current) {
		return beforeChange
	}
	return current
}

// realTimeCron has a slot whenever the clock shows a matching time, so that an
// hourly schedule keeps its pace when the clocks change.
type realTimeCron struct {
	cron *cron
	zone *time.Location
}

// seek looks for a match as if the offset at t held for ever. If the clocks change before that match, it looks again.
func (r realTimeCron) seek(t time.Time, dir direction) time.Time {
	for {
		currentOffset := offset(t, r.zone)
		wall := r.cron.seek(t.UTC().Add(currentOffset), dir)
		if wall.IsZero() {
			return time.Time{}
		}
		slot := wall.Add(-currentOffset)
		change, changes := r.changeBetween(t, slot)
		if !changes {
			return slot
		}
		// A change just after t may show times again that the search had left behind, and one near the
		// match may move it. The changes in between, of which there can be years, make no difference.
		farFromStart := change.Sub(t).Abs() > largestClockChange
		farFromMatch := slot.Sub(change).Abs() > largestClockChange
		if farFromStart && farFromMatch {
			t = slot.Add(-time.Duration(dir) * largestClockChange)
		} else {
			t = change
		}
	}
}

// changeBetween returns the first second on the way from t to slot at which the zone may have another offset.
func (r realTimeCron) changeBetween(t, slot time.Time) (change time.Time, changes bool) {
	start, end := t.In(r.zone).ZoneBounds()
	if !start.IsZero() && slot.Before(start) {
		return start.Add(-time.Second), true
	}
	if end.IsZero() {
		return time.Time{}, false
	}
	if !end.After(t) {
		// On the last day of a leap year, ZoneBounds can end the period before t.
		end = end.Add(duration.Day)
	}
	return end, !slot.Before(end)
}
