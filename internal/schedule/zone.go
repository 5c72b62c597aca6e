package schedule

import (
	"fmt"
	"sync"
	"time"
	_ "time/tzdata" // the image has no zone files

	"upkeep.dev/upkeep/internal/schedule/duration"
)

var zones sync.Map // by name; loading one parses a file

// Zone returns the IANA zone of that name. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("timeZone %q is unknown; use an IANA name such as Europe/Berlin, or UTC", name)
	}
	zones.Store(name, zone)
	return zone, nil
}

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// wallClock returns what a clock in the zone reads at t.
func wallClock(t time.Time, zone *time.Location) time.Time {
	return t.UTC().Add(offset(t, zone))
}

// Instant returns when a clock in the zone first reads wall or later: the
// first of a repeated time, and the end of the gap for a skipped one.
func Instant(wall time.Time, zone *time.Location) time.Time {
	before := wall.Add(-offset(wall.Add(-duration.Day), zone))
	after := wall.Add(-offset(wall.Add(duration.Day), zone))
	for _, t := range []time.Time{before, after} {
		if wallClock(t, zone).Equal(wall) {
			return t
		}
	}
	gapEnd, _ := before.In(zone).ZoneBounds()
	return gapEnd
}

// wallTime fires once for each matching reading, when the clock first reaches it.
type wallTime struct {
	cron cron
	zone *time.Location
}

func (w wallTime) seek(t time.Time, dir direction) time.Time {
	from := w.reached(t)
	if dir == forward {
		from = w.reached(t.Add(-time.Second)).Add(time.Second)
	}
	wall := w.cron.seek(from, dir)
	if wall.IsZero() {
		return wall
	}
	return Instant(wall, w.zone)
}

// reached returns the highest reading so far, which in a repeated hour is not the current one.
func (w wallTime) reached(t time.Time) time.Time {
	now := wallClock(t, w.zone)
	if change, _ := t.In(w.zone).ZoneBounds(); !change.IsZero() {
		if before := wallClock(change.Add(-time.Second), w.zone); before.After(now) {
			return before
		}
	}
	return now
}

// realTime fires whenever the clock shows a matching reading, so an hourly
// schedule keeps its pace through a change of offset.
type realTime struct {
	cron cron
	zone *time.Location
}

func (r realTime) seek(t time.Time, dir direction) time.Time {
	for {
		wall := r.cron.seek(wallClock(t, r.zone), dir)
		if wall.IsZero() {
			return wall
		}
		slot := wall.Add(-offset(t, r.zone))
		start, end := t.In(r.zone).ZoneBounds()
		if !end.IsZero() && !end.After(t) {
			// On the last day of a leap year, ZoneBounds can end the period before t.
			end = end.Add(duration.Day)
		}
		switch {
		case !end.IsZero() && !slot.Before(end):
			t = end
		case !start.IsZero() && slot.Before(start):
			t = start.Add(-time.Second)
		default:
			return slot
		}
	}
}
