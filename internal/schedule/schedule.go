// Package schedule turns a schedule, a zone and excluded days into slots: the
// instants at which something is due. It never reads the clock.
//
// Both searches start at the time given and move by calendar fields, so their
// cost does not depend on how long ago the last slot was handled.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"upkeep.dev/upkeep/internal/schedule/duration"
)

// A direction is the way that a search moves through time.
type direction int

const (
	forward  direction = 1
	backward direction = -1
)

// horizon ends a search that finds nothing. 29 February can be eight years away.
const horizon = 9 * 366 * duration.Day

// A series is a set of instants, each a whole second.
type series interface {
	// seek returns t if it is in the set, else the nearest one in that direction, else zero.
	seek(t time.Time, dir direction) time.Time
}

// Schedule is a series of slots, less those on excluded days.
type Schedule struct {
	series  series
	zone    *time.Location
	exclude Days
}

// Options are what a schedule takes from its policy.
type Options struct {
	Zone    *time.Location // nil is UTC
	Exclude Days
	Created time.Time // @every counts from here
}

// Parse reads a cron expression, a shorthand such as @daily, @every or @date.
func Parse(text string, o Options) (*Schedule, error) {
	if o.Zone == nil {
		o.Zone = time.UTC
	}
	s, err := parseSeries(strings.Fields(strings.ToLower(text)), o)
	if err != nil {
		return nil, fmt.Errorf("schedule %q %w", text, err)
	}
	return &Schedule{s, o.Zone, o.Exclude}, nil
}

// Of returns the schedule whose slots are the given instants.
func Of(slots []time.Time, o Options) *Schedule {
	if o.Zone == nil {
		o.Zone = time.UTC
	}
	return &Schedule{instants(slots), o.Zone, o.Exclude}
}

func parseSeries(words []string, o Options) (series, error) {
	if len(words) == 0 {
		return nil, errors.New(`is empty; use cron fields such as "0 20 * * *"`)
	}
	switch first, rest := words[0], strings.Join(words[1:], " "); {
	case first == "@every":
		period, err := duration.Parse(rest)
		if err != nil {
			return nil, fmt.Errorf("has a bad period: %w", err)
		}
		if period < time.Second || period%time.Second != 0 {
			return nil, errors.New("needs a period of whole seconds, at least 1s")
		}
		return every{o.Created.Unix(), int64(period / time.Second)}, nil
	case first == "@date":
		for _, layout := range []string{time.DateTime, "2006-01-02 15:04", time.DateOnly} {
			if wall, err := time.Parse(layout, rest); err == nil {
				return instants{Instant(wall, o.Zone)}, nil
			}
		}
		return nil, errors.New("is not a date that exists; write it like @date 2027-11-11 08:00:00")
	case strings.HasPrefix(first, "tz="), strings.HasPrefix(first, "cron_tz="):
		return nil, errors.New("names a zone; put that in timeZone")
	}
	c, err := parseCron(words)
	if err != nil {
		return nil, err
	}
	if c.everyHour() {
		return realTime{c, o.Zone}, nil
	}
	return wallTime{c, o.Zone}, nil
}

// Latest returns the last slot at or before t, or zero if there is none.
func (s *Schedule) Latest(t time.Time) time.Time {
	return s.seek(t.Truncate(time.Second), backward)
}

// Next returns the first slot after t, or zero if there is none.
func (s *Schedule) Next(t time.Time) time.Time {
	return s.seek(t.Truncate(time.Second).Add(time.Second), forward)
}

// Count returns the number of slots in (after, upTo], but at most limit.
func (s *Schedule) Count(after, upTo time.Time, limit int) int {
	n := 0
	for t := s.Next(after); n < limit && !t.IsZero() && !t.After(upTo); t = s.Next(t) {
		n++
	}
	return n
}

func (s *Schedule) seek(t time.Time, dir direction) time.Time {
	for start := t; t.Sub(start).Abs() < horizon; {
		slot := s.series.seek(t, dir)
		if slot.IsZero() {
			break
		}
		day := wallClock(slot, s.zone).Truncate(duration.Day)
		first, last, excluded := s.exclude.around(day)
		if !excluded {
			return slot.UTC()
		}
		if dir == forward {
			t = Instant(last.Add(duration.Day), s.zone)
		} else {
			t = Instant(first, s.zone).Add(-time.Second)
		}
		if first.Before(last) {
			start = t // a range of dates comes only once, however long it is
		}
	}
	return time.Time{}
}

// every has a slot one period after its start, and after each period from then on.
type every struct{ start, period int64 }

func (e every) seek(t time.Time, dir direction) time.Time {
	elapsed := t.Unix() - e.start
	if dir == forward {
		elapsed = max(elapsed, 1) + e.period - 1
	}
	if elapsed < e.period {
		return time.Time{}
	}
	return time.Unix(e.start+elapsed/e.period*e.period, 0)
}

type instants []time.Time

func (all instants) seek(t time.Time, dir direction) (best time.Time) {
	for _, slot := range all {
		if slot.Compare(t) != -int(dir) && (best.IsZero() || best.Compare(slot) == int(dir)) {
			best = slot
		}
	}
	return best
}
