package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// A dayModel is days as the manual describes them: their text, and a test that shares no code with the package.
type dayModel struct {
	text string
	has  func(day time.Time) bool
}

// randomDayField returns * or a list, and the values that it stands for.
func randomDayField(r *rand.Rand, first, size int) (text string, values []int) {
	for _, n := range r.Perm(size) {
		values = append(values, first+n)
	}
	if r.IntN(3) == 0 {
		return "*", values
	}
	values = values[:1+r.IntN(size/2)]
	return cronList(values), values
}

// randomCronDays returns the three day fields of a cron expression that matches some day.
func randomCronDays(r *rand.Rand) dayModel {
	dateText, dates := randomDayField(r, 1, 31)
	monthText, months := randomDayField(r, 1, 12)
	weekdayText, weekdays := randomDayField(r, 0, 7)
	if slices.Min(dates) > 29 {
		return randomCronDays(r)
	}
	has := func(day time.Time) bool {
		if !slices.Contains(months, int(day.Month())) {
			return false
		}
		byDate := slices.Contains(dates, day.Day())
		byWeekday := slices.Contains(weekdays, int(day.Weekday()))
		if dateText == "*" || weekdayText == "*" {
			return byDate && byWeekday
		}
		return byDate || byWeekday
	}
	return dayModel{text: dateText + " " + monthText + " " + weekdayText, has: has}
}

// randomEntry returns an entry of excludeDates, of any form, whose dates are in the six years after start.
func randomEntry(r *rand.Rand, start time.Time) dayModel {
	if r.IntN(4) == 0 {
		days := randomCronDays(r)
		return dayModel{text: "* * " + days.text, has: days.has}
	}
	layout := oneOf(r, time.DateOnly, time.DateOnly, "01-02")
	firstDay := start.AddDate(0, 0, r.IntN(6*365))
	first := firstDay.Format(layout)
	last := firstDay.AddDate(0, 0, oneOf(r, 0, 1, r.IntN(30), r.IntN(300))).Format(layout)
	text := first + ".." + last
	if first == last {
		text = first
	}
	has := func(day time.Time) bool {
		date := day.Format(layout)
		if overNewYear := last < first; overNewYear {
			return date >= first || date <= last
		}
		return date >= first && date <= last
	}
	return dayModel{text: text, has: has}
}

func TestAgainstDayByDaySearch(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		// The year 2100 has no leap day.
		start := at(oneOf(r, "2026-01-01 00:00:00", "2097-01-01 00:00:00"))
		zone, err := Zone(oneOf(r, "", "Europe/Berlin", "America/Los_Angeles", "Australia/Lord_Howe"))
		if err != nil {
			t.Fatal(err)
		}
		var entries []dayModel
		var texts []string
		for range r.IntN(16) {
			entry := randomEntry(r, start)
			entries = append(entries, entry)
			texts = append(texts, entry.text)
		}
		// A rule's own list is joined to its policy's.
		split := r.IntN(len(texts) + 1)
		exclude := slices.Concat(mustParseDays(t, texts[:split]...), mustParseDays(t, texts[split:]...))
		cronDays := randomCronDays(r)
		text := "0 12 " + cronDays.text
		s, err := Parse(text, Options{Zone: zone, Exclude: exclude})
		if err != nil {
			t.Fatal(err)
		}
		description := fmt.Sprintf("seed %d: %q in %s less %q", seed, text, zone, texts)

		var previous time.Time
		for i := range 6 * 365 {
			noon := time.Date(start.Year(), time.January, 1+i, 12, 0, 0, 0, zone)
			excluded := slices.ContainsFunc(entries, func(entry dayModel) bool { return entry.has(noon) })
			if exclude.Has(noon) != excluded {
				t.Fatalf("%s: Has(%v) is not %v", description, noon, excluded)
			}
			if excluded || !cronDays.has(noon) {
				continue
			}
			if !previous.IsZero() {
				if err := checkNeighbours(r, s, previous.Unix(), noon.Unix()); err != nil {
					t.Fatalf("%s: %v", description, err)
				}
			}
			previous = noon
		}
	}
}
