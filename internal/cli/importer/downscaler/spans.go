package downscaler

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"upkeep.dev/upkeep/internal/schedule"
)

const (
	minutesInDay  = 24 * 60
	minutesInWeek = 7 * minutesInDay
)

// weekdays are in the order of a minute of the week, which counts from Monday 00:00.
var weekdays = []string{"MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"}

func minuteOfWeek(t time.Time, zone *time.Location) int {
	t = t.In(zone)
	daysSinceMonday := (int(t.Weekday()) + 6) % 7
	return daysSinceMonday*minutesInDay + t.Hour()*60 + t.Minute()
}

// spans are the value of one annotation. The zero value is "never".
type spans struct {
	weekly []weeklySpan
	dated  []datedSpan
}

// A weeklySpan is like "Mon-Fri 08:00-20:00 Europe/Berlin". Both its ranges may wrap, each by itself.
type weeklySpan struct {
	firstDay, lastDay int
	from, until       int
	zone              *time.Location
}

// A datedSpan is open at an end that is zero, and so "always" if both are.
type datedSpan struct {
	from, until time.Time
}

// has takes the instant for dated spans and the minute for weekly ones, so that a caller can ask of a whole week at one instant.
func (s spans) has(at time.Time, minute int) bool {
	return slices.ContainsFunc(s.dated, func(d datedSpan) bool { return d.has(at) }) ||
		slices.ContainsFunc(s.weekly, func(w weeklySpan) bool { return w.has(minute) })
}

func (d datedSpan) has(at time.Time) bool {
	return !at.Before(d.from) && (d.until.IsZero() || at.Before(d.until))
}

func (w weeklySpan) has(minute int) bool {
	return inRange(minute/minutesInDay, w.firstDay, w.lastDay) && w.from != w.until && inRange(minute%minutesInDay, w.from, w.until-1)
}

func inRange(value, first, last int) bool {
	if first > last {
		return value >= first || value <= last
	}
	return first <= value && value <= last
}

const (
	rfc3339 = `(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))`
	// mostSpans bounds the work of one annotation. A policy could not hold the rules for more.
	mostSpans = 64
)

var (
	weeklyForm = regexp.MustCompile(`^(?:([A-Za-z]{3}-[A-Za-z]{3})\s+)?(\d\d:\d\d)-(\d\d:\d\d)(?:\s+(\S+))?$`)
	rangeForm  = regexp.MustCompile(`^` + rfc3339 + ` *- *` + rfc3339 + `$`)
	openForm   = regexp.MustCompile(`^(from|until)[ -]*` + rfc3339 + `$`)
)

func parseSpans(text string, defaults Defaults) (spans, error) {
	var all spans
	parts := strings.Split(text, ",")
	if len(parts) > mostSpans {
		return all, fmt.Errorf("it has over %d spans", mostSpans)
	}
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if err := all.add(part, defaults); err != nil {
			return all, fmt.Errorf("%.80q %w", part, err)
		}
	}
	return all, nil
}

func (s *spans) add(text string, defaults Defaults) error {
	switch strings.ToLower(text) {
	case "never", "false":
		return nil
	case "always", "true":
		s.dated = append(s.dated, datedSpan{})
		return nil
	}
	if match := weeklyForm.FindStringSubmatch(text); match != nil {
		return s.addWeekly(cmp.Or(match[1], defaults.Week), match[2], match[3], cmp.Or(match[4], defaults.Zone))
	}
	if match := rangeForm.FindStringSubmatch(text); match != nil {
		return s.addDated(match[1], match[2])
	}
	if match := openForm.FindStringSubmatch(text); match != nil {
		if match[1] == "from" {
			return s.addDated(match[2], "")
		}
		return s.addDated("", match[2])
	}
	return errors.New(`is not like "Mon-Fri 08:00-20:00 Europe/Berlin", a range of two times in RFC 3339, always or never`)
}

func (s *spans) addWeekly(days, from, until, zoneName string) error {
	firstDay, lastDay, _ := strings.Cut(strings.ToUpper(days), "-")
	w := weeklySpan{
		firstDay: slices.Index(weekdays, firstDay),
		lastDay:  slices.Index(weekdays, lastDay),
		from:     minuteOfDay(from),
		until:    minuteOfDay(until),
	}
	switch {
	case w.firstDay < 0 || w.lastDay < 0:
		return errors.New("needs days, like Mon-Fri")
	case max(w.from, w.until) > minutesInDay:
		return errors.New("has a time after 24:00")
	case zoneName == "":
		return errors.New("names no zone; give the downscaler's DEFAULT_TIMEZONE as --time-zone")
	}
	var err error
	if w.zone, err = schedule.Zone(zoneName); err != nil {
		return errors.New("names an unknown zone")
	}
	s.weekly = append(s.weekly, w)
	return nil
}

// minuteOfDay reads "08:30", which has matched weeklyForm.
func minuteOfDay(text string) int {
	hour, _ := strconv.Atoi(text[:2])
	minute, _ := strconv.Atoi(text[3:])
	return hour*60 + minute
}

func (s *spans) addDated(from, until string) error {
	var d datedSpan
	var fromErr, untilErr error
	if from != "" {
		d.from, fromErr = time.Parse(time.RFC3339, from)
	}
	if until != "" {
		d.until, untilErr = time.Parse(time.RFC3339, until)
	}
	if fromErr != nil || untilErr != nil {
		return errors.New("has a time that does not exist")
	}
	s.dated = append(s.dated, d)
	return nil
}
