package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// at reads a time in UTC. The empty text is the zero time.
func at(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	t, err := time.Parse(time.DateTime, text)
	if err != nil {
		panic(err)
	}
	return t
}

func build(text, zoneName string, exclude ...string) (*Schedule, error) {
	zone, err := Zone(zoneName)
	if err != nil {
		return nil, err
	}
	days, err := ParseDays(exclude)
	if err != nil {
		return nil, err
	}
	return Parse(text, Options{Zone: zone, Exclude: days, Created: at("2027-01-01 00:10:00")})
}

func mustBuild(t testing.TB, text, zoneName string, exclude ...string) *Schedule {
	t.Helper()
	s, err := build(text, zoneName, exclude...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func mustParseDays(t testing.TB, entries ...string) Days {
	t.Helper()
	days, err := ParseDays(entries)
	if err != nil {
		t.Fatal(err)
	}
	return days
}

func TestSlots(t *testing.T) {
	// The times are in UTC, and an empty one means that there is no such slot.
	cases := []struct {
		name, schedule, zone string
		exclude              []string
		now, latest, next    string
	}{
		{
			name:     "a slot is its own latest",
			schedule: "0 20 * * *",
			now:      "2027-01-05 20:00:00", latest: "2027-01-05 20:00:00", next: "2027-01-06 20:00:00",
		},
		{
			name:     "seconds first",
			schedule: "*/20 0 8 * * ?",
			now:      "2027-01-05 08:00:41", latest: "2027-01-05 08:00:40", next: "2027-01-06 08:00:00",
		},
		{
			name:     "a wrapping range, any case, extra spaces",
			schedule: " 0  8 * * Fri-MON ",
			now:      "2027-01-06 00:00:00", latest: "2027-01-04 08:00:00", next: "2027-01-08 08:00:00",
		},
		{
			name:     "a wrapping range with a step",
			schedule: "0 22-4/3 * * *",
			now:      "2027-01-06 02:00:00", latest: "2027-01-06 01:00:00", next: "2027-01-06 04:00:00",
		},
		{
			name:     "wrapping months",
			schedule: "0 0 1 nov-feb *",
			now:      "2027-06-01 00:00:00", latest: "2027-02-01 00:00:00", next: "2027-11-01 00:00:00",
		},
		{
			name:     "weekday 7",
			schedule: "0 0 * * 7",
			now:      "2027-01-06 00:00:00", latest: "2027-01-03 00:00:00", next: "2027-01-10 00:00:00",
		},
		{
			name:     "a range to 7",
			schedule: "0 0 * * 6-7",
			now:      "2027-01-06 00:00:00", latest: "2027-01-03 00:00:00", next: "2027-01-09 00:00:00",
		},
		{
			name:     "0-7 is every day",
			schedule: "0 0 * * 0-7",
			now:      "2027-01-06 01:00:00", latest: "2027-01-06 00:00:00", next: "2027-01-07 00:00:00",
		},
		{
			name:     "either day field",
			schedule: "0 0 13 * FRI",
			now:      "2027-01-12 00:00:00", latest: "2027-01-08 00:00:00", next: "2027-01-13 00:00:00",
		},
		{
			name:     "a leap day across 2100",
			schedule: "0 0 29 2 *",
			now:      "2097-01-01 00:00:00", latest: "2096-02-29 00:00:00", next: "2104-02-29 00:00:00",
		},
		{
			name:     "shorthand",
			schedule: "@Weekly",
			now:      "2027-01-06 00:00:00", latest: "2027-01-03 00:00:00", next: "2027-01-10 00:00:00",
		},
		{
			name:     "every, from creation",
			schedule: "@every 90m",
			now:      "2027-01-01 03:00:00", latest: "2027-01-01 01:40:00", next: "2027-01-01 03:10:00",
		},
		{
			name:     "creation is no slot",
			schedule: "@every 1d",
			now:      "2027-01-01 00:10:00", latest: "", next: "2027-01-02 00:10:00",
		},
		{
			name:     "a date to come",
			schedule: "@date 2027-11-11 08:00:00", zone: "Asia/Shanghai",
			now: "2026-11-12 00:00:00", latest: "", next: "2027-11-11 00:00:00",
		},
		{
			name:     "a spent date",
			schedule: "@date 2027-11-11 08:00:00",
			now:      "2028-01-01 00:00:00", latest: "2027-11-11 08:00:00", next: "",
		},
		{
			name:     "a skipped time fires when the gap ends",
			schedule: "30 2 * * *", zone: "Europe/Berlin",
			now: "2027-03-28 00:00:00", latest: "2027-03-27 01:30:00", next: "2027-03-28 01:00:00",
		},
		{
			name:     "a repeated time fires once",
			schedule: "30 2 * * *", zone: "Europe/Berlin",
			now: "2027-10-31 01:15:00", latest: "2027-10-31 00:30:00", next: "2027-11-01 01:30:00",
		},
		{
			name:     "hourly goes on in real time",
			schedule: "30 * * * *", zone: "Europe/Berlin",
			now: "2027-10-31 01:15:00", latest: "2027-10-31 00:30:00", next: "2027-10-31 01:30:00",
		},
		{
			name:     "hourly at the end of a leap year",
			schedule: "0 * * * *", zone: "Europe/Berlin",
			now: "2040-12-31 23:30:00", latest: "2040-12-31 23:00:00", next: "2041-01-01 00:00:00",
		},
		{
			name:     "Los Angeles in January",
			schedule: "0 16 * * *", zone: "America/Los_Angeles",
			now: "2027-01-15 12:00:00", latest: "2027-01-15 00:00:00", next: "2027-01-16 00:00:00",
		},
		{
			name:     "Los Angeles in July",
			schedule: "0 16 * * *", zone: "America/Los_Angeles",
			now: "2027-07-15 12:00:00", latest: "2027-07-14 23:00:00", next: "2027-07-15 23:00:00",
		},
		{
			name:     "holidays",
			schedule: "0 8 * * 1-5", exclude: []string{"12-25", "2026-12-28"},
			now: "2026-12-26 00:00:00", latest: "2026-12-24 08:00:00", next: "2026-12-29 08:00:00",
		},
		{
			name:     "excluded days are local",
			schedule: "0 1 * * *", zone: "Asia/Tokyo", exclude: []string{"12-25"},
			now: "2026-12-24 20:00:00", latest: "2026-12-23 16:00:00", next: "2026-12-25 16:00:00",
		},
		{
			name:     "a range of days",
			schedule: "@daily", exclude: []string{"2026-12-24..2027-01-02"},
			now: "2026-12-30 00:00:00", latest: "2026-12-23 00:00:00", next: "2027-01-03 00:00:00",
		},
		{
			name:     "a long range",
			schedule: "@daily", exclude: []string{"2026-12-24..2060-01-01"},
			now: "2027-01-01 00:00:00", latest: "2026-12-23 00:00:00", next: "2060-01-02 00:00:00",
		},
		{
			name:     "a yearly range",
			schedule: "@daily", exclude: []string{"12-24..01-02"},
			now: "2030-12-30 00:00:00", latest: "2030-12-23 00:00:00", next: "2031-01-03 00:00:00",
		},
		{
			name:     "only a cron entry's day fields count",
			schedule: "0 8 * * *", exclude: []string{"5 5 5 * * SAT,SUN"},
			now: "2027-01-03 12:00:00", latest: "2027-01-01 08:00:00", next: "2027-01-04 08:00:00",
		},
		{
			name:     "everything excluded",
			schedule: "@hourly", exclude: []string{"* * * * *"},
			now: "2027-01-03 12:00:00", latest: "", next: "",
		},
		{
			name:     "a skipped time belongs to the day that it was written for",
			schedule: "30 23 * * SAT", zone: "America/Nuuk", exclude: []string{"* * * * SUN"},
			now: "2027-03-27 12:00:00", latest: "2027-03-21 01:30:00", next: "2027-03-28 01:00:00",
		},
		{
			name:     "an excluded day that comes again when the clocks go back",
			schedule: "30 * * * *", zone: "America/St_Johns", exclude: []string{"2006-10-28"},
			now: "2006-10-28 12:00:00", latest: "2006-10-28 02:00:00", next: "2006-10-29 04:00:00",
		},
		{
			name:     "the last date that a status can hold",
			schedule: "@date 9999-12-31 23:59:59",
			now:      "2027-01-01 00:00:00", latest: "", next: "9999-12-31 23:59:59",
		},
		{
			name:     "no cron slot after the year 9999",
			schedule: "0 20 * * *", zone: "America/New_York",
			now: "9999-12-31 12:00:00", latest: "9999-12-31 01:00:00", next: "",
		},
		{
			name:     "no slot after a range to the end of 9999",
			schedule: "@every 1d", exclude: []string{"2027-01-03..9999-12-31"},
			now: "2027-06-01 00:00:00", latest: "2027-01-02 00:10:00", next: "",
		},
		{
			name:     "no slot before the year 1",
			schedule: "0 12 * * *", exclude: []string{"0001-01-01..2027-12-31"},
			now: "2027-06-01 00:00:00", latest: "", next: "2028-01-01 12:00:00",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := mustBuild(t, c.schedule, c.zone, c.exclude...)
			if latest := s.Latest(at(c.now)); !latest.Equal(at(c.latest)) {
				t.Errorf("the latest slot is %v; want %q", latest, c.latest)
			}
			if next := s.Next(at(c.now)); !next.Equal(at(c.next)) {
				t.Errorf("the next slot is %v; want %q", next, c.next)
			}
		})
	}
}

func TestGivenSlotsMayComeInAnyOrder(t *testing.T) {
	first := at("2027-01-01 08:00:00")
	excluded := at("2027-01-02 08:00:00")
	last := at("2027-01-03 08:00:00")
	s := Of([]time.Time{last, first, excluded}, Options{Exclude: mustParseDays(t, "01-02")})
	if latest := s.Latest(excluded); !latest.Equal(first) {
		t.Errorf("the latest slot is %v; want %v", latest, first)
	}
	if next := s.Next(first); !next.Equal(last) {
		t.Errorf("the next slot is %v; want %v", next, last)
	}
	if count := s.Count(first.Add(-time.Second), last, 10); count != 2 {
		t.Errorf("there are %d slots; want 2", count)
	}
}

func TestRefused(t *testing.T) {
	cases := []struct {
		schedule, zone string
		exclude        []string
		want           string
	}{
		{schedule: "0 20 * *", want: "has 4 fields; use 5"},
		{schedule: "", want: "is empty"},
		{schedule: "0 0 30 2 *", want: "never has"},
		{schedule: "0 24 * * *", want: `"24" as its hour`},
		{schedule: "0 0 * * 8", want: `"8" as its weekday`},
		{schedule: "0 0 * * 1,", want: "as its weekday"},
		{schedule: "*/0 0 * * *", want: "as its minute"},
		{schedule: "1-2-3 0 * * *", want: "as its minute"},
		{schedule: "CRON_TZ=UTC 0 0 * * *", want: "put that in timeZone"},
		{schedule: "@sometimes", want: "is not one of"},
		{schedule: "@every 10ms", want: "whole seconds"},
		{schedule: "@date 2027-02-30 00:00:00", want: "not a date that exists"},
		{schedule: "@daily", zone: "Mars/Olympus", want: "IANA name"},
		{schedule: "@daily", zone: "Local", want: "IANA name"},
		{schedule: "@daily", exclude: []string{"02-30"}, want: "not a day that exists"},
		{schedule: "@daily", exclude: []string{"2027-01-02..2026-12-24"}, want: "ends before it starts"},
		{schedule: "@date 9999-12-31 23:59:59", zone: "America/New_York", want: "choose an earlier date"},
		{schedule: "@date 0001-01-01 00:00:00", zone: "Asia/Tokyo", want: "choose a later date"},
		{schedule: "@date 0000-06-01", want: "before the year 1"},
	}
	for _, c := range cases {
		_, err := build(c.schedule, c.zone, c.exclude...)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestALongScheduleIsRefusedInAShortMessage(t *testing.T) {
	longest := fmt.Sprintf("%-4096s", "0 20 * * *")
	if _, err := Parse(longest, Options{}); err != nil {
		t.Errorf("4096 characters: %v", err)
	}
	_, err := Parse(longest+" ", Options{})
	if err == nil || !strings.Contains(err.Error(), "over 4096 characters") || len(err.Error()) > 200 {
		t.Errorf("4097 characters: %v", err)
	}
}

func FuzzSchedule(f *testing.F) {
	f.Add("0 22-4/3 * nov-feb FRI-7", "12-24..01-02", uint32(1806195600))
	f.Add("@every 1d1s", "* * * * sat", uint32(1824944400))
	f.Add("@date 2027-03-28 02:30", "2027-03-27", uint32(1806195599))
	f.Fuzz(func(t *testing.T, text, exclude string, unix uint32) {
		s, err := build(text, "Europe/Berlin", exclude)
		if err != nil {
			return
		}
		now := time.Unix(int64(unix), 0)
		if next := s.Next(now); !next.IsZero() {
			latestAtNext := s.Latest(next)
			if !next.After(now) || !latestAtNext.Equal(next) {
				t.Errorf("after %v comes %v, whose latest slot is %v", now, next, latestAtNext)
			}
		}
		if latest := s.Latest(now); latest.After(now) {
			t.Errorf("the latest slot at %v is %v", now, latest)
		}
	})
}

func FuzzDays(f *testing.F) {
	for _, seed := range []string{"2026-12-28", "12-24..01-02", "2026-12-24..2027-01-02", "* * * * SAT,SUN"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		days, err := ParseDays([]string{text})
		if err != nil {
			return
		}
		s, _ := Parse("@daily", Options{Exclude: days})
		now := time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)
		for _, slot := range []time.Time{s.Latest(now), s.Next(now)} {
			if !slot.IsZero() && days.Has(slot) {
				t.Errorf("%q leaves a slot at %v", text, slot)
			}
		}
	})
}
