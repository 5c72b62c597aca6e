package schedule

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"

	robfig "github.com/robfig/cron/v3"

	"upkeep.dev/upkeep/internal/schedule/duration"
)

// cron matches readings of a wall clock, which are written as times in UTC.
type cron struct{ *robfig.SpecSchedule }

// wildcard is the bit with which robfig/cron marks a field written as * or ?.
const wildcard = 1 << 63

// A field is one column of a cron expression.
type field struct {
	name     string
	option   robfig.ParseOption
	min, max int
	bits     func(*robfig.SpecSchedule) *uint64
}

var fields = []field{
	{"second", robfig.Second, 0, 59, func(s *robfig.SpecSchedule) *uint64 { return &s.Second }},
	{"minute", robfig.Minute, 0, 59, func(s *robfig.SpecSchedule) *uint64 { return &s.Minute }},
	{"hour", robfig.Hour, 0, 23, func(s *robfig.SpecSchedule) *uint64 { return &s.Hour }},
	{"day of month", robfig.Dom, 1, 31, func(s *robfig.SpecSchedule) *uint64 { return &s.Dom }},
	{"month", robfig.Month, 1, 12, func(s *robfig.SpecSchedule) *uint64 { return &s.Month }},
	{"weekday", robfig.Dow, 0, 6, func(s *robfig.SpecSchedule) *uint64 { return &s.Dow }},
}

func parseCron(words []string) (cron, error) {
	if strings.HasPrefix(words[0], "@") {
		parsed, _ := robfig.ParseStandard(strings.Join(words, " "))
		if spec, ok := parsed.(*robfig.SpecSchedule); ok {
			return cron{spec}, nil
		}
		return cron{}, errors.New("is not one of @hourly, @daily, @midnight, @weekly, @monthly, @yearly, @annually, @every and @date")
	}
	if len(words) == 5 {
		words = append([]string{"0"}, words...)
	}
	if len(words) != 6 {
		return cron{}, fmt.Errorf("has %d fields; use 5 (minute first) or 6 (second first)", len(words))
	}
	c := cron{&robfig.SpecSchedule{}}
	for i, f := range fields {
		for item := range strings.SplitSeq(words[i], ",") {
			set, ok := f.parseItem(item)
			if !ok {
				return cron{}, fmt.Errorf("has %q as its %s; use *, a value from %d to %d, a range a-b, or either with /step", item, f.name, f.min, f.max)
			}
			*f.bits(c.SpecSchedule) |= set
		}
	}
	if c.seek(time.Unix(0, 0).UTC(), forward).IsZero() {
		return cron{}, errors.New("names a day that its month never has")
	}
	return c, nil
}

// parseItem adds what robfig/cron refuses: ranges that wrap, and weekday 7.
func (f field) parseItem(item string) (set uint64, ok bool) {
	span, stepText, hasStep := strings.Cut(item, "/")
	from, to, isRange := strings.Cut(span, "-")
	sunday := func(text string) bool { return f.option == robfig.Dow && text == "7" }
	if !isRange {
		if sunday(from) {
			item = "0" + item[1:]
		}
		return f.parsePlain(item)
	}
	first, okFirst := f.parseValue(from)
	last, okLast := f.parseValue(to)
	step, err := strconv.Atoi(stepText)
	if !hasStep {
		step, err = 1, nil
	}
	if !okFirst || !okLast || err != nil || step < 1 {
		return 0, false
	}
	size := f.max - f.min + 1
	if last < first || sunday(to) && !sunday(from) {
		last += size
	}
	for v := first; v <= last; v += min(step, 2*size) {
		set |= 1 << (f.min + (v-f.min)%size)
	}
	return set, true
}

func (f field) parseValue(text string) (int, bool) {
	set, ok := f.parseItem(text)
	return bits.TrailingZeros64(set), ok && bits.OnesCount64(set) == 1 && !strings.Contains(text, "-")
}

func (f field) parsePlain(item string) (uint64, bool) {
	if item == "" || strings.Contains(item, "=") { // robfig/cron panics on a bare "TZ="
		return 0, false
	}
	parsed, err := robfig.NewParser(f.option).Parse(item)
	if err != nil {
		return 0, false
	}
	return *f.bits(parsed.(*robfig.SpecSchedule)), true
}

func has(set uint64, n int) bool { return set&(1<<n) != 0 }

func (c cron) everyHour() bool { return bits.OnesCount64(c.Hour&^wildcard) == 24 }

// onDay follows cron's old rule: when both day fields are restricted, either may match.
func (c cron) onDay(day time.Time) bool {
	if !has(c.Month, int(day.Month())) {
		return false
	}
	byDate, byWeekday := has(c.Dom, day.Day()), has(c.Dow, int(day.Weekday()))
	if (c.Dom|c.Dow)&wildcard != 0 {
		return byDate && byWeekday
	}
	return byDate || byWeekday
}

// seek finds the nearest matching reading by leaving each day, hour, minute or second that does not match.
func (c cron) seek(wall time.Time, dir direction) time.Time {
	for start := wall; wall.Sub(start).Abs() < horizon; {
		var unit time.Duration
		switch hour, minute, second := wall.Clock(); {
		case !c.onDay(wall):
			unit = duration.Day
		case !has(c.Hour, hour):
			unit = time.Hour
		case !has(c.Minute, minute):
			unit = time.Minute
		case !has(c.Second, second):
			unit = time.Second
		default:
			return wall
		}
		if dir == forward {
			wall = wall.Truncate(unit).Add(unit)
		} else {
			wall = wall.Truncate(unit).Add(-time.Second)
		}
	}
	return time.Time{}
}
