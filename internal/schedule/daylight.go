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
	return wallTimeCron{cron: c, zone: zone}
}

// wallTimeCron has one slot for each matching wall time, when the clock first reaches it.
// So a repeated time fires once, and a skipped time fires when the gap ends.
type wallTimeCron struct {
	cron *cron
	zone *time.Location
}

func (w wallTimeCron) seek(t time.Time, dir direction) time.Time {
	var from time.Time
	if dir == forward {
		// If a gap ends at t, this is the start of the gap, whose times all fire at t.
		from = w.highestWallTime(t.Add(-time.Second)).Add(time.Second)
	} else {
		from = w.highestWallTime(t)
	}
	wall := w.cron.seek(from, dir)
	if wall.IsZero() {
		return time.Time{}
	}
	return Instant(wall, w.zone)
}

// highestWallTime returns the latest time that the clock has shown by t.
// In a repeated hour, that is what it showed just before it went back.
func (w wallTimeCron) highestWallTime(t time.Time) time.Time {
	current := wallClock(t, w.zone)
	lastChange, _ := t.In(w.zone).ZoneBounds()
	if lastChange.IsZero() || t.Sub(lastChange) > largestClockChange {
		return current
	}
	beforeChange := wallClock(lastChange.Add(-time.Second), w.zone)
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
