package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// maxEntries is the most entries that the schema allows in one excludeDates list.
const maxEntries = 366

// twoDayRanges returns ranges that begin on the first date, and again every so many years.
func twoDayRanges(first time.Time, yearsApart, count int) []string {
	var ranges []string
	for i := range count {
		day := first.AddDate(i*yearsApart, 0, 0)
		ranges = append(ranges, day.Format(time.DateOnly)+".."+day.AddDate(0, 0, 1).Format(time.DateOnly))
	}
	return ranges
}

func TestASearchPassesAllTheRangesOfAPolicyAndItsRule(t *testing.T) {
	ranges := twoDayRanges(at("2028-01-01 00:00:00"), 1, 2*maxEntries)
	s := mustBuild(t, "@yearly", "", ranges...)
	want := at("2760-01-01 00:00:00")
	if next := s.Next(at("2027-06-01 00:00:00")); !next.Equal(want) {
		t.Errorf("the next slot is %v; want %v", next, want)
	}
}

// countingSeries counts the steps of a search, which unlike its time do not depend on the machine.
type countingSeries struct {
	series
	steps int
}

func (c *countingSeries) seek(t time.Time, dir direction) time.Time {
	c.steps++
	return c.series.seek(t, dir)
}

func TestRangesCannotKeepASearchGoing(t *testing.T) {
	ranges := twoDayRanges(at("2028-01-01 00:00:00"), 8, 2*maxEntries-1)
	s := mustBuild(t, "0 0 1-31/2 * *", "", append(ranges, "* * 1-31/2 * *")...)
	counter := &countingSeries{series: s.series}
	s.series = counter
	next := s.Next(at("2027-06-01 00:00:00"))
	if !next.IsZero() || counter.steps > maxLookups {
		t.Errorf("the search found %v in %d steps", next, counter.steps)
	}
}

// BenchmarkLatest shows that the time since the policy's creation does not matter.
func BenchmarkLatest(b *testing.B) {
	times := map[string]time.Time{
		"a minute":  at("2027-01-01 00:11:00"),
		"ten years": at("2037-01-01 00:11:00"),
	}
	for _, text := range []string{"*/5 8-18 * * MON-FRI", "@every 10s"} {
		s := mustBuild(b, text, "Europe/Berlin", "12-25")
		for age, now := range times {
			b.Run(text+" after "+age, func(b *testing.B) {
				for b.Loop() {
					s.Latest(now)
				}
			})
		}
	}
}

// rangesOnLeapDays returns ranges of two days that cover every second 29 February, and the last of those days.
func rangesOnLeapDays(first time.Time, count int) (ranges []string, last time.Time) {
	for day := first; len(ranges) < count; day = day.AddDate(8, 0, 0) {
		if day.Month() != time.February { // This is a century without a leap day.
			day = midnight(day.Year()-4, time.February, 29)
		}
		ranges = append(ranges, twoDayRanges(day, 0, 1)...)
		last = day
	}
	return ranges, last
}

// BenchmarkWorstSearch has the costliest schedules that we know of. Each has two full excludeDates lists that
// leave no slot, and a zone with daylight saving in years for which Go must work its offsets out from a rule.
func BenchmarkWorstSearch(b *testing.B) {
	const everyDay, oddDays = "* * * * *", "* * 1-31/2 * *"
	onlyRecurring := slices.Repeat([]string{everyDay}, 2*maxEntries)
	firstRange := at("2400-02-29 00:00:00")
	// Each range starts the horizon again.
	ranges, lastRange := rangesOnLeapDays(firstRange, 2*maxEntries-1)
	rangesAnd := func(recurring string) []string {
		return slices.Concat(ranges, []string{recurring})
	}
	cases := []struct {
		name, schedule string
		exclude        []string
	}{
		{name: "recurring entries", schedule: "59 59 23 * * *", exclude: onlyRecurring},
		{name: "every day", schedule: "59 59 23 * * *", exclude: rangesAnd(everyDay)},
		{name: "odd days", schedule: "30 30 12 1-31/2 * *", exclude: rangesAnd(oddDays)},
		{name: "odd days hourly", schedule: "30 30 * 1-31/2 * *", exclude: rangesAnd(oddDays)},
		{name: "leap days", schedule: "30 30 12 29 2 *", exclude: rangesAnd("02-29")},
		{name: "leap days hourly", schedule: "30 30 * 29 2 *", exclude: rangesAnd("02-29")},
	}
	for _, c := range cases {
		s := mustBuild(b, c.schedule, "Europe/Berlin")
		policyDays := mustParseDays(b, c.exclude[:maxEntries]...)
		ruleDays := mustParseDays(b, c.exclude[maxEntries:]...)
		s.exclude = slices.Concat(policyDays, ruleDays)
		b.Run(c.name+"/Next", func(b *testing.B) {
			for b.Loop() {
				s.Next(firstRange)
			}
		})
		b.Run(c.name+"/Latest", func(b *testing.B) {
			for b.Loop() {
				s.Latest(lastRange)
			}
		})
	}
}

func BenchmarkParseDays(b *testing.B) {
	entries := map[string]string{
		"leap day":       "59 59 23 29 2 *",
		"yearly range":   "01-02..01-01",
		"256 characters": strings.Repeat("*,", 122) + "* * * * * *",
	}
	for name, entry := range entries {
		list := slices.Repeat([]string{entry}, maxEntries)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustParseDays(b, list...)
			}
		})
	}
}
