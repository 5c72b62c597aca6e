package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// Each schedule is compared, day by day, with a plain statement of what it means.
func TestTheLastDayAndTheNthWeekday(t *testing.T) {
	isLast := func(day time.Time) bool { return day.AddDate(0, 0, 1).Day() == 1 }
	isNth := func(day time.Time, weekday time.Weekday, n int) bool {
		return day.Weekday() == weekday && day.AddDate(0, 0, -7*(n-1)).Month() == day.Month() &&
			day.AddDate(0, 0, -7*n).Month() != day.Month()
	}
	for text, isMeant := range map[string]func(time.Time) bool{
		"0 0 L * *":       isLast,
		"0 0 l feb ?":     func(d time.Time) bool { return isLast(d) && d.Month() == time.February },
		"0 0 15,L * *":    func(d time.Time) bool { return isLast(d) || d.Day() == 15 },
		"0 0 L * MON":     func(d time.Time) bool { return isLast(d) || d.Weekday() == time.Monday },
		"0 0 * * FRI#4":   func(d time.Time) bool { return isNth(d, time.Friday, 4) },
		"0 0 ? nov 4#4":   func(d time.Time) bool { return isNth(d, time.Thursday, 4) && d.Month() == time.November },
		"0 0 * * 7#5":     func(d time.Time) bool { return isNth(d, time.Sunday, 5) },
		"0 0 * * 1#1,sat": func(d time.Time) bool { return isNth(d, time.Monday, 1) || d.Weekday() == time.Saturday },
	} {
		s, days := mustBuild(t, text, "UTC"), mustParseDays(t, text)
		previous := s.Latest(at("2026-12-31 12:00:00"))
		for day := at("2027-01-01 00:00:00"); day.Year() < 2034; day = day.AddDate(0, 0, 1) {
			if days.Has(day) != isMeant(day) {
				t.Fatalf("%s as excludeDates: on %v, got %t", text, day, days.Has(day))
			}
			if !isMeant(day) {
				continue
			}
			if next, latest := s.Next(previous), s.Latest(day.Add(-time.Second)); !next.Equal(day) || !latest.Equal(previous) {
				t.Fatalf("%s: between %v and %v, the next slot is %v and the latest %v", text, previous, day, next, latest)
			}
			previous = day
		}
	}
}

func TestOtherFormsOfThoseAreRefusedWithTheRightOne(t *testing.T) {
	for text, want := range map[string]string{
		"0 0 L-1 * *":     "or L for the last day",
		"0 0 LW * *":      "or L for the last day",
		"0 0 1#2 * *":     "day of month",
		"0 L * * *":       "hour",
		"0 0 * * 5L":      "or FRI#4",
		"0 0 * * FRI#6":   "from 1 to 5",
		"0 0 * * FRI#0":   "from 1 to 5",
		"0 0 * * 1-5#1":   "or FRI#4",
		"0 0 * * *#1":     "or FRI#4",
		"0 0 * * FRI#1#2": "or FRI#4",
	} {
		if _, err := build(text, "UTC"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
