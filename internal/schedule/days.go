package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// yearlyLayout is a date without a year. Go reads it as one in the year 0, which is a leap year.
const yearlyLayout = "01-02"

// Days is a set of calendar days. Nil is empty, and two sets are joined with slices.Concat.
type Days []*dayList

// A dayList holds all the entries of one excludeDates list.
type dayList struct {
	recurring dayTable
	// ranges are sorted and do not overlap, so that a binary search finds a day.
	ranges []dateRange
}

// A dateRange is the days from first to last, both included.
type dateRange struct{ first, last time.Time }

// end returns the last day of the range that a search in that direction comes to.
func (r dateRange) end(dir direction) time.Time {
	if dir == forward {
		return r.last
	}
	return r.first
}

// compare is negative if the range is over before day, positive if it begins after day, and zero if it has day.
func (r dateRange) compare(day time.Time) int {
	if r.last.Before(day) {
		return -1
	}
	if r.first.After(day) {
		return 1
	}
	return 0
}

// Has reports whether the set holds the day of t, in t's own zone.
func (d Days) Has(t time.Time) bool {
	_, found := d.rangeAround(midnight(t.Date()))
	return found
}

// rangeAround returns the range of dates that has day. For a day that only recurs, that is the day alone.
func (d Days) rangeAround(day time.Time) (around dateRange, found bool) {
	for _, list := range d {
		if i, found := slices.BinarySearchFunc(list.ranges, day, dateRange.compare); found {
			return list.ranges[i], true
		}
	}
	for _, list := range d {
		if list.recurring.has(day) {
			return dateRange{first: day, last: day}, true
		}
	}
	return dateRange{}, false
}

// ParseDays reads the entries of excludeDates.
func ParseDays(entries []string) (Days, error) {
	days, err := ParseSoundDays(entries)
	if err != nil {
		return nil, fmt.Errorf("excludeDates %w", err)
	}
	return days, nil
}

// ParseSoundDays reads the entries that it can, and says what is wrong with the first that it cannot.
func ParseSoundDays(entries []string) (_ Days, firstErr error) {
	if len(entries) == 0 {
		return nil, nil
	}
	list := &dayList{}
	for _, entry := range entries {
		if err := list.add(entry); err != nil && firstErr == nil {
			firstErr = fmt.Errorf("entry %q %w", entry, err)
		}
	}
	list.ranges = mergeOverlaps(list.ranges)
	return Days{list}, firstErr
}

func (l *dayList) add(entry string) error {
	entry = strings.ToLower(strings.TrimSpace(entry))
	if from, to, isRange := strings.Cut(entry, ".."); isRange {
		return l.addRange(from, to)
	}
	words := strings.Fields(entry)
	isCron := len(words) > 1 || strings.HasPrefix(entry, "@")
	if !isCron {
		return l.addRange(entry, entry)
	}
	expression, err := parseCron(words)
	if err != nil {
		return err
	}
	l.recurring.merge(&expression.days)
	return nil
}

func (l *dayList) addRange(from, to string) error {
	if dates, ok := parseDateRange(time.DateOnly, from, to); ok {
		if dates.last.Before(dates.first) {
			return errors.New("ends before it starts")
		}
		l.ranges = append(l.ranges, dates)
		return nil
	}
	if yearly, ok := parseDateRange(yearlyLayout, from, to); ok {
		l.recurring.addYearly(yearly.first, yearly.last)
		return nil
	}
	return errors.New("is not a day that exists; " +
		"write 2026-12-28, 12-25 (yearly), 2026-12-24..2027-01-02 or a cron expression")
}

func parseDateRange(layout, from, to string) (dateRange, bool) {
	first, err := time.Parse(layout, strings.TrimSpace(from))
	if err != nil {
		return dateRange{}, false
	}
	last, err := time.Parse(layout, strings.TrimSpace(to))
	if err != nil {
		return dateRange{}, false
	}
	return dateRange{first: first, last: last}, true
}

// mergeOverlaps sorts the ranges, and joins those that share a day.
func mergeOverlaps(ranges []dateRange) []dateRange {
	slices.SortFunc(ranges, func(a, b dateRange) int { return a.first.Compare(b.first) })
	var merged []dateRange
	for _, next := range ranges {
		if len(merged) == 0 || next.first.After(merged[len(merged)-1].last) {
			merged = append(merged, next)
			continue
		}
		previous := &merged[len(merged)-1]
		if next.last.After(previous.last) {
			previous.last = next.last
		}
	}
	return merged
}
