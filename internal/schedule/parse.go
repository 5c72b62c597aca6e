package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"upkeep.dev/upkeep/internal/schedule/duration"
)

// maxLength is the most characters that a schedule may have. Our own kinds allow
// far fewer, but the schemas of PingSources and CronJobs set no limit.
const maxLength = 4096

// dateLayouts are the ways in which the time of an @date may be written.
var dateLayouts = []string{time.DateTime, "2006-01-02 15:04", time.DateOnly}

// Parse reads a cron expression, a shorthand such as @daily, @every or @date.
func Parse(text string, o Options) (*Schedule, error) {
	if utf8.RuneCountInString(text) > maxLength {
		return nil, fmt.Errorf("schedule %.32q... has over %d characters; shorten it with ranges and steps",
			text, maxLength)
	}
	slots, err := parseSeries(text, o)
	if err != nil {
		return nil, fmt.Errorf("schedule %q %w", text, err)
	}
	return newSchedule(slots, o), nil
}

// parseSeries returns errors that go on from the words `schedule "..."`, as do the functions that it calls.
func parseSeries(text string, o Options) (series, error) {
	words := strings.Fields(strings.ToLower(text))
	if len(words) == 0 {
		return nil, errors.New(`is empty; use cron fields such as "0 20 * * *"`)
	}
	first := words[0]
	rest := strings.Join(words[1:], " ")
	switch {
	case first == "@every":
		return parseEvery(rest, o.Created)
	case first == "@date":
		return parseDate(rest, o.zoneOrUTC())
	case strings.HasPrefix(first, "tz="), strings.HasPrefix(first, "cron_tz="):
		return nil, errors.New("names a zone; put that in timeZone")
	}
	expression, err := parseCron(words)
	if err != nil {
		return nil, err
	}
	return expression.in(o.zoneOrUTC()), nil
}

func parseEvery(text string, created time.Time) (series, error) {
	period, err := duration.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("has a bad period: %w", err)
	}
	if period < time.Second || period%time.Second != 0 {
		return nil, errors.New("needs a period of whole seconds, at least 1s")
	}
	return every{start: created.Unix(), period: int64(period / time.Second)}, nil
}

func parseDate(text string, zone *time.Location) (series, error) {
	for _, layout := range dateLayouts {
		wall, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		slot := Instant(wall, zone)
		if slot.After(lastPossibleSlot) {
			return nil, errors.New("is after 9999-12-31 23:59:59 in UTC, the last time that a status can hold; " +
				"choose an earlier date")
		}
		if slot.Before(firstPossibleSlot) {
			return nil, errors.New("is before the year 1 in UTC, the first that a status can hold; choose a later date")
		}
		return wallTimes{instants{wall}}, nil
	}
	return nil, errors.New("is not a date that exists; write it like @date 2027-11-11 08:00:00")
}
