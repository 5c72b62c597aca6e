package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Days is a set of calendar days. Two sets are joined with slices.Concat.
type Days []entry

// An entry is days that recur, or else one range of dates.
type entry struct {
	recurs      func(day time.Time) bool
	first, last time.Time
}

// ParseDays reads the entries of excludeDates.
func ParseDays(entries []string) (Days, error) {
	var days Days
	for _, text := range entries {
		e, err := parseDay(strings.ToLower(strings.TrimSpace(text)))
		if err != nil {
			return nil, fmt.Errorf("excludeDates entry %q %w", text, err)
		}
		days = append(days, e)
	}
	return days, nil
}

// Has reports whether the set holds the day of t, in t's own zone.
func (d Days) Has(t time.Time) bool {
	_, _, found := d.around(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC))
	return found
}

// around returns a run of days in the set that includes day, if there is one.
func (d Days) around(day time.Time) (first, last time.Time, found bool) {
	for _, e := range d {
		if e.recurs == nil && !day.Before(e.first) && !day.After(e.last) {
			return e.first, e.last, true
		}
		found = found || e.recurs != nil && e.recurs(day)
	}
	return day, day, found
}

func parseDay(text string) (entry, error) {
	from, to, isRange := strings.Cut(text, "..")
	if words := strings.Fields(text); !isRange && (len(words) > 1 || strings.HasPrefix(text, "@")) {
		c, err := parseCron(words)
		return entry{recurs: c.onDay}, err
	}
	if !isRange {
		to = from
	}
	if first, last, ok := parseEnds(time.DateOnly, from, to); ok {
		if last.Before(first) {
			return entry{}, errors.New("ends before it starts")
		}
		return entry{first: first, last: last}, nil
	}
	if first, last, ok := parseEnds("01-02", from, to); ok {
		overNewYear := last.Before(first)
		return entry{recurs: func(day time.Time) bool {
			day = time.Date(first.Year(), day.Month(), day.Day(), 0, 0, 0, 0, time.UTC) // year 0, which is a leap year
			if overNewYear {
				return !day.Before(first) || !day.After(last)
			}
			return !day.Before(first) && !day.After(last)
		}}, nil
	}
	return entry{}, errors.New("is not a day that exists; write 2026-12-28, 12-25 (yearly), 2026-12-24..2027-01-02 or a cron expression")
}

func parseEnds(layout, from, to string) (first, last time.Time, ok bool) {
	first, errFirst := time.Parse(layout, strings.TrimSpace(from))
	last, errLast := time.Parse(layout, strings.TrimSpace(to))
	return first, last, errFirst == nil && errLast == nil
}
