package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Days is a set of calendar days. Two sets are joined with slices.Concat.
type Days []func(day time.Time) bool

// ParseDays reads the entries of excludeDates.
func ParseDays(entries []string) (Days, error) {
	var days Days
	for _, entry := range entries {
		match, err := parseDay(strings.ToLower(strings.TrimSpace(entry)))
		if err != nil {
			return nil, fmt.Errorf("excludeDates entry %q %w", entry, err)
		}
		days = append(days, match)
	}
	return days, nil
}

// Has reports whether the set holds the day of t, in t's own zone.
func (d Days) Has(t time.Time) bool {
	day := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
	return slices.ContainsFunc(d, func(match func(time.Time) bool) bool { return match(day) })
}

func parseDay(entry string) (func(time.Time) bool, error) {
	from, to, isRange := strings.Cut(entry, "..")
	if words := strings.Fields(entry); !isRange && (len(words) > 1 || strings.HasPrefix(entry, "@")) {
		c, err := parseCron(words)
		return c.onDay, err
	}
	if !isRange {
		to = from
	}
	if first, last, ok := parseEnds(time.DateOnly, from, to); ok {
		if last.Before(first) {
			return nil, errors.New("ends before it starts")
		}
		return func(day time.Time) bool { return !day.Before(first) && !day.After(last) }, nil
	}
	if first, last, ok := parseEnds("01-02", from, to); ok {
		return func(day time.Time) bool {
			day = time.Date(first.Year(), day.Month(), day.Day(), 0, 0, 0, 0, time.UTC) // year 0 is a leap year
			if last.Before(first) {                                                     // over New Year
				return !day.Before(first) || !day.After(last)
			}
			return !day.Before(first) && !day.After(last)
		}, nil
	}
	return nil, errors.New("is not a day that exists; write 2026-12-28, 12-25 (yearly), 2026-12-24..2027-01-02 or a cron expression")
}

func parseEnds(layout, from, to string) (first, last time.Time, ok bool) {
	first, errFirst := time.Parse(layout, strings.TrimSpace(from))
	last, errLast := time.Parse(layout, strings.TrimSpace(to))
	return first, last, errFirst == nil && errLast == nil
}
