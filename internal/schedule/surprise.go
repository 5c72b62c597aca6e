package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"upkeep.dev/upkeep/internal/schedule/duration"
)

// This file finds schedules that are valid, and do not mean what they seem to.

// A surpriseCheck is given all six fields. It returns what is surprising and how to fix it, or nothing.
type surpriseCheck func(words []string) (cause, mend string)

var surpriseChecks = []surpriseCheck{writtenForAWS, wildcardBeforeValue, unevenStep, bothDayFields, dayThatMonthsLack}

// Surprise says why a schedule may not mean what it seems to, and when it fires. For most it returns nothing.
// The words depend on the text alone, so that a status which holds them does not change.
func Surprise(text string) string {
	words := strings.Fields(strings.ToLower(text))
	if len(words) == 5 {
		words = append([]string{"0"}, words...)
	}
	if len(words) != len(fields) {
		return ""
	}
	for _, check := range surpriseChecks {
		cause, mend := check(words)
		if cause == "" {
			continue
		}
		slots, err := Parse(text, Options{})
		if err != nil {
			return "" // that is a fault, and is reported as one
		}
		return fmt.Sprintf("schedule %q %s, so it fires %s; %s", text, cause, describePace(slots), mend)
	}
	return ""
}

// writtenForAWS goes by the "?", which AWS requires in one of its day fields. Read here, those are the hour and the month.
func writtenForAWS(words []string) (cause, mend string) {
	if words[hourField] != "?" && words[monthField] != "?" {
		return "", ""
	}
	return "is written as for AWS, but six fields start with seconds here",
		"drop the last field, which is the year there, and write weekdays by name"
}

// wildcardBeforeValue finds "* 20 * * *". With a range of hours, every minute is probably what is meant.
func wildcardBeforeValue(words []string) (cause, mend string) {
	for _, i := range []int{secondField, minuteField} {
		larger := words[i+1]
		if words[i] == "*" && larger != "*" && !strings.Contains(larger, "-") {
			return "has * as its " + fields[i].name, "write 0 there"
		}
	}
	return "", ""
}

// unevenStep finds "*/90 * * * *". Every other day is too usual, and too nearly true, for a warning.
func unevenStep(words []string) (cause, mend string) {
	for i := secondField; i <= dayOfMonthField; i++ {
		stepText, isStep := strings.CutPrefix(words[i], "*/")
		step, err := strconv.Atoi(stepText)
		if isStep && err == nil && step > 2 && fields[i].size()%step != 0 {
			return fmt.Sprintf("starts its steps of %d anew at %s %d", step, fields[i].name, fields[i].min),
				"for even gaps, use @every"
		}
	}
	return "", ""
}

func bothDayFields(words []string) (cause, mend string) {
	isSet := func(i int) bool { return words[i] != "*" && words[i] != "?" }
	if !isSet(dayOfMonthField) || !isSet(weekdayField) {
		return "", ""
	}
	return "sets both day fields, of which either may match", "for a month's first Monday, write MON#1 alone"
}

func dayThatMonthsLack(words []string) (cause, mend string) {
	day, err := strconv.Atoi(words[dayOfMonthField])
	if err != nil || day <= 28 || words[monthField] != "*" {
		return "", ""
	}
	return "names a day that some months lack", "write L for the last day"
}

// sampleStart is the second before a year whose first day is a Monday.
var sampleStart = time.Date(2028, time.December, 31, 23, 59, 59, 0, time.UTC)

// describePace gives the shortest and the longest gap between the first slots of a year, and the first three of those.
func describePace(slots *Schedule) string {
	const samples = 14
	sample := []time.Time{slots.Next(sampleStart)}
	var gaps []time.Duration
	for i := range samples {
		sample = append(sample, slots.Next(sample[i]))
		gaps = append(gaps, sample[i+1].Sub(sample[i]))
	}
	pace := "every " + duration.Format(slices.Min(gaps))
	switch {
	case slices.Min(gaps) != slices.Max(gaps):
		pace += " to " + duration.Format(slices.Max(gaps))
	case gaps[0] == time.Hour:
		pace = "every hour"
	}
	layout := "15:04"
	if sample[0].Second()+sample[1].Second() > 0 {
		layout = time.TimeOnly
	}
	if sample[2].Sub(sample[0]) > duration.Day {
		layout = "Mon 2 Jan " + layout
	}
	return fmt.Sprintf("%s, as at %s, %s and %s", pace, sample[0].Format(layout), sample[1].Format(layout), sample[2].Format(layout))
}

// DateOf returns the one slot of an @date, or zero for any other schedule.
func DateOf(text, zoneName string) time.Time {
	if !strings.Contains(strings.ToLower(text), "@date") {
		return time.Time{}
	}
	zone, _ := Zone(zoneName) // an unknown one is reported as a fault
	slots, err := Parse(text, Options{Zone: zone})
	if err != nil {
		return time.Time{}
	}
	return slots.Latest(lastPossibleSlot)
}
