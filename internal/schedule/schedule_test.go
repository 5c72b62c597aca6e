package schedule

import (
	"strings"
	"testing"
	"time"
)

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

func TestSlots(t *testing.T) {
	for _, c := range []struct{ name, schedule, zone, exclude, now, latest, next string }{
		{"a slot is its own latest", "0 20 * * *", "", "", "2027-01-05 20:00:00", "2027-01-05 20:00:00", "2027-01-06 20:00:00"},
		{"seconds first", "*/20 0 8 * * ?", "", "", "2027-01-05 08:00:41", "2027-01-05 08:00:40", "2027-01-06 08:00:00"},
		{"a wrapping range, any case, extra spaces", " 0  8 * * Fri-MON ", "", "", "2027-01-06 00:00:00", "2027-01-04 08:00:00", "2027-01-08 08:00:00"},
		{"a wrapping range with a step", "0 22-4/3 * * *", "", "", "2027-01-06 02:00:00", "2027-01-06 01:00:00", "2027-01-06 04:00:00"},
		{"wrapping months", "0 0 1 nov-feb *", "", "", "2027-06-01 00:00:00", "2027-02-01 00:00:00", "2027-11-01 00:00:00"},
		{"weekday 7", "0 0 * * 7", "", "", "2027-01-06 00:00:00", "2027-01-03 00:00:00", "2027-01-10 00:00:00"},
		{"a range to 7", "0 0 * * 6-7", "", "", "2027-01-06 00:00:00", "2027-01-03 00:00:00", "2027-01-09 00:00:00"},
		{"0-7 is every day", "0 0 * * 0-7", "", "", "2027-01-06 01:00:00", "2027-01-06 00:00:00", "2027-01-07 00:00:00"},
		{"either day field", "0 0 13 * FRI", "", "", "2027-01-12 00:00:00", "2027-01-08 00:00:00", "2027-01-13 00:00:00"},
		{"a leap day across 2100", "0 0 29 2 *", "", "", "2097-01-01 00:00:00", "2096-02-29 00:00:00", "2104-02-29 00:00:00"},
		{"shorthand", "@Weekly", "", "", "2027-01-06 00:00:00", "2027-01-03 00:00:00", "2027-01-10 00:00:00"},
		{"every, from creation", "@every 90m", "", "", "2027-01-01 03:00:00", "2027-01-01 01:40:00", "2027-01-01 03:10:00"},
		{"creation is no slot", "@every 1d", "", "", "2027-01-01 00:10:00", "", "2027-01-02 00:10:00"},
		{"a date to come", "@date 2027-11-11 08:00:00", "Asia/Shanghai", "", "2026-11-12 00:00:00", "", "2027-11-11 00:00:00"},
		{"a spent date", "@date 2027-11-11 08:00:00", "", "", "2028-01-01 00:00:00", "2027-11-11 08:00:00", ""},
		{"a skipped time fires when the gap ends", "30 2 * * *", "Europe/Berlin", "", "2027-03-28 00:00:00", "2027-03-27 01:30:00", "2027-03-28 01:00:00"},
		{"a repeated time fires once", "30 2 * * *", "Europe/Berlin", "", "2027-10-31 01:15:00", "2027-10-31 00:30:00", "2027-11-01 01:30:00"},
		{"hourly goes on in real time", "30 * * * *", "Europe/Berlin", "", "2027-10-31 01:15:00", "2027-10-31 00:30:00", "2027-10-31 01:30:00"},
		{"hourly at the end of a leap year", "0 * * * *", "Europe/Berlin", "", "2040-12-31 23:30:00", "2040-12-31 23:00:00", "2041-01-01 00:00:00"},
		{"Los Angeles in January", "0 16 * * *", "America/Los_Angeles", "", "2027-01-15 12:00:00", "2027-01-15 00:00:00", "2027-01-16 00:00:00"},
		{"Los Angeles in July", "0 16 * * *", "America/Los_Angeles", "", "2027-07-15 12:00:00", "2027-07-14 23:00:00", "2027-07-15 23:00:00"},
		{"holidays", "0 8 * * 1-5", "", "12-25;2026-12-28", "2026-12-26 00:00:00", "2026-12-24 08:00:00", "2026-12-29 08:00:00"},
		{"excluded days are local", "0 1 * * *", "Asia/Tokyo", "12-25", "2026-12-24 20:00:00", "2026-12-23 16:00:00", "2026-12-25 16:00:00"},
		{"a range of days", "@daily", "", "2026-12-24..2027-01-02", "2026-12-30 00:00:00", "2026-12-23 00:00:00", "2027-01-03 00:00:00"},
		{"a long range", "@daily", "", "2026-12-24..2060-01-01", "2027-01-01 00:00:00", "2026-12-23 00:00:00", "2060-01-02 00:00:00"},
		{"a yearly range", "@daily", "", "12-24..01-02", "2030-12-30 00:00:00", "2030-12-23 00:00:00", "2031-01-03 00:00:00"},
		{"only a cron entry's day fields count", "0 8 * * *", "", "5 5 5 * * SAT,SUN", "2027-01-03 12:00:00", "2027-01-01 08:00:00", "2027-01-04 08:00:00"},
		{"everything excluded", "@hourly", "", "* * * * *", "2027-01-03 12:00:00", "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, err := build(c.schedule, c.zone, strings.FieldsFunc(c.exclude, func(r rune) bool { return r == ';' })...)
			if err != nil {
				t.Fatal(err)
			}
			if latest, next := s.Latest(at(c.now)), s.Next(at(c.now)); !latest.Equal(at(c.latest)) || !next.Equal(at(c.next)) {
				t.Errorf("latest %v, next %v; want %q and %q", latest, next, c.latest, c.next)
			}
		})
	}
}

func TestRefused(t *testing.T) {
	for _, c := range []struct{ schedule, zone, exclude, want string }{
		{"0 20 * *", "", "12-25", "has 4 fields; use 5"},
		{"", "", "12-25", "is empty"},
		{"0 0 30 2 *", "", "12-25", "never has"},
		{"0 24 * * *", "", "12-25", `"24" as its hour`},
		{"0 0 * * 8", "", "12-25", `"8" as its weekday`},
		{"0 0 * * 1,", "", "12-25", "as its weekday"},
		{"*/0 0 * * *", "", "12-25", "as its minute"},
		{"1-2-3 0 * * *", "", "12-25", "as its minute"},
		{"CRON_TZ=UTC 0 0 * * *", "", "12-25", "put that in timeZone"},
		{"@sometimes", "", "12-25", "is not one of"},
		{"@every 10ms", "", "12-25", "whole seconds"},
		{"@date 2027-02-30 00:00:00", "", "12-25", "not a date that exists"},
		{"@daily", "Mars/Olympus", "12-25", "IANA name"},
		{"@daily", "Local", "12-25", "IANA name"},
		{"@daily", "", "02-30", "not a day that exists"},
		{"@daily", "", "2027-01-02..2026-12-24", "ends before it starts"},
	} {
		if _, err := build(c.schedule, c.zone, c.exclude); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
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
		if next := s.Next(now); !next.IsZero() && (!next.After(now) || !s.Latest(next).Equal(next)) {
			t.Errorf("after %v comes %v, whose latest slot is %v", now, next, s.Latest(next))
		}
		if latest := s.Latest(now); latest.After(now) {
			t.Errorf("the latest slot at %v is %v", now, latest)
		}
	})
}

// BenchmarkLatest shows that the time since the policy's creation does not matter.
func BenchmarkLatest(b *testing.B) {
	for _, text := range []string{"*/5 8-18 * * MON-FRI", "@every 10s"} {
		s, _ := build(text, "Europe/Berlin", "12-25")
		for gap, now := range map[string]string{"a minute": "2027-01-01 00:11:00", "ten years": "2037-01-01 00:11:00"} {
			b.Run(text+" after "+gap, func(b *testing.B) {
				for now := at(now); b.Loop(); {
					s.Latest(now)
				}
			})
		}
	}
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
