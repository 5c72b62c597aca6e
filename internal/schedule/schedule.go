// Package schedule turns a schedule, a zone and excluded days into slots: the
// instants at which something is due. It never reads the clock.
//
// Both searches start at the time given and move by calendar fields, so their
// cost does not depend on how long ago the last slot was handled. Tenants write
// the schedules and one process serves them all, so that cost is also bounded:
// see search.go.
package schedule

import (
	"cmp"
	"time"
)

// Every slot lies between these two instants. The API server stores times in
// RFC 3339, which has four digits for the year.
var (
	firstPossibleSlot = time.Date(1, time.January, 1, 0, 0, 0, 0, time.UTC)
	lastPossibleSlot  = time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC)
)

func isPossibleSlot(t time.Time) bool {
	return !t.Before(firstPossibleSlot) && !t.After(lastPossibleSlot)
}

// Schedule is a series of slots, less those on excluded days.
type Schedule struct {
	series  series
	zone    *time.Location
	exclude Days
	// inWallTime says that the series has what a clock in the zone shows, in place of instants.
	inWallTime bool
}

// Options are what a schedule takes from its policy.
type Options struct {
	Zone    *time.Location // Nil means UTC.
	Exclude Days
	Created time.Time // @every counts from here.
}

func (o Options) zoneOrUTC() *time.Location {
	return cmp.Or(o.Zone, time.UTC)
}

// Of returns the schedule whose slots are the given instants.
func Of(slots []time.Time, o Options) *Schedule {
	return newSchedule(newInstants(slots), o)
}

func newSchedule(slots series, o Options) *Schedule {
	_, inWallTime := slots.(wallTimes)
	return &Schedule{series: slots, zone: o.zoneOrUTC(), exclude: o.Exclude, inWallTime: inWallTime}
}

// Latest returns the last slot at or before t, or zero if there is none.
func (s *Schedule) Latest(t time.Time) time.Time {
	if t.After(lastPossibleSlot) {
		t = lastPossibleSlot
	}
	return s.seek(t.Truncate(time.Second), backward)
}

// Next returns the first slot after t, or zero if there is none before the year 10000.
func (s *Schedule) Next(t time.Time) time.Time {
	nextSecond := t.Truncate(time.Second).Add(time.Second)
	return s.seek(nextSecond, forward)
}

// Count returns the number of slots in (after, upTo], but at most limit.
func (s *Schedule) Count(after, upTo time.Time, limit int) int {
	count := 0
	slot := after
	for count < limit {
		slot = s.Next(slot)
		if slot.IsZero() || slot.After(upTo) {
			break
		}
		count++
	}
	return count
}
