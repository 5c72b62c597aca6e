package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Cron expressions are read here and not by robfig/cron, which refuses ranges that
// wrap and weekday 7. Calling it for one item at a time is too slow for the tens of
// thousands of items that an excludeDates list can hold.

// shorthands has the six fields that each shorthand stands for.
var shorthands = map[string]string{
	"@hourly":   "0 0 * * * *",
	"@daily":    "0 0 0 * * *",
	"@midnight": "0 0 0 * * *",
	"@weekly":   "0 0 0 * * sun",
	"@monthly":  "0 0 0 1 * *",
	"@yearly":   "0 0 0 1 jan *",
	"@annually": "0 0 0 1 jan *",
}

// A field is one column of a cron expression.
type field struct {
	name     string
	min, max int
	// names, if the field has any, stand for the values from min up.
	names []string
	// wrapsAt, if set, is one more way to write min: weekday 7 is Sunday, as 0 is.
	wrapsAt string
}

// These are the positions of the fields in an expression that has all six.
const (
	secondField = iota
	minuteField
	hourField
	dayOfMonthField
	monthField
	weekdayField
)

var fields = [...]field{
	secondField:     {name: "second", min: 0, max: 59},
	minuteField:     {name: "minute", min: 0, max: 59},
	hourField:       {name: "hour", min: 0, max: 23},
	dayOfMonthField: {name: "day of month", min: 1, max: 31},
	monthField: {
		name: "month", min: 1, max: 12,
		names: strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec"),
	},
	weekdayField: {
		name: "weekday", min: 0, max: 6,
		names: strings.Fields("sun mon tue wed thu fri sat"), wrapsAt: "7",
	},
}

// A selection is what an expression says in one field.
type selection struct {
	values bitSet
	// wildcard is set for * and ?. It matters in the two day fields, where * is not the same as a full range.
	wildcard bool
}

// parseCron reads a shorthand, or five or six fields, in lower case.
func parseCron(words []string) (*cron, error) {
	words, err := toSixFields(words)
	if err != nil {
		return nil, err
	}
	var selected [len(fields)]selection
	for i := range fields {
		selected[i], err = fields[i].parse(words[i])
		if err != nil {
			return nil, err
		}
	}
	expression := &cron{
		seconds: selected[secondField].values,
		minutes: selected[minuteField].values,
		hours:   selected[hourField].values,
		days:    matchingDays(selected[dayOfMonthField], selected[monthField], selected[weekdayField]),
	}
	if expression.days.isEmpty() {
		return nil, errors.New("names a day that its month never has")
	}
	return expression, nil
}

func toSixFields(words []string) ([]string, error) {
	if strings.HasPrefix(words[0], "@") {
		expanded, known := shorthands[strings.Join(words, " ")]
		if !known {
			return nil, errors.New("is not one of @hourly, @daily, @midnight, @weekly, @monthly, @yearly, " +
				"@annually, @every and @date")
		}
		return strings.Fields(expanded), nil
	}
	switch len(words) {
	case 5:
		return append([]string{"0"}, words...), nil
	case 6:
		return words, nil
	default:
		return nil, fmt.Errorf("has %d fields; use 5 (minute first) or 6 (second first)", len(words))
	}
}

// matchingDays follows cron's old rule: when both day fields are restricted, either may match.
func matchingDays(daysOfMonth, months, weekdays selection) dayTable {
	eitherMayMatch := !daysOfMonth.wildcard && !weekdays.wildcard
	var table dayTable
	for beginsOn := range time.Weekday(7) {
		byWeekday := daysOnWeekdays(weekdays.values, beginsOn)
		days := daysOfMonth.values & byWeekday
		if eitherMayMatch {
			days = daysOfMonth.values | byWeekday
		}
		for month := time.January; month <= time.December; month++ {
			if months.values.has(int(month)) {
				table.add(month, beginsOn, days)
			}
		}
	}
	return table
}

// daysOnWeekdays returns the days of a month that fall on the weekdays, given the weekday of its first day.
func daysOnWeekdays(weekdays bitSet, beginsOn time.Weekday) bitSet {
	var days bitSet
	for day := 1; day <= 31; day++ {
		weekday := (int(beginsOn) + day - 1) % 7
		if weekdays.has(weekday) {
			days.add(day)
		}
	}
	return days
}

// parse reads a list of items that are separated by commas.
func (f *field) parse(list string) (selection, error) {
	var all selection
	for item := range strings.SplitSeq(list, ",") {
		selected, ok := f.parseItem(item)
		if !ok {
			return selection{}, fmt.Errorf(
				"has %q as its %s; use *, a value from %d to %d, a range a-b, or either with /step",
				item, f.name, f.min, f.max)
		}
		all.values |= selected.values
		all.wildcard = all.wildcard || selected.wildcard
	}
	return all, nil
}

// parseItem reads *, a value or a range, with or without a step.
func (f *field) parseItem(item string) (selection, bool) {
	span, stepText, hasStep := strings.Cut(item, "/")
	step := 1
	if hasStep {
		var err error
		step, err = strconv.Atoi(stepText)
		if err != nil || step < 1 {
			return selection{}, false
		}
	}
	if span == "*" || span == "?" {
		return selection{values: f.values(f.min, f.max, step), wildcard: step == 1}, true
	}
	if from, to, isRange := strings.Cut(span, "-"); isRange {
		return f.parseRange(from, to, step)
	}
	first, ok := f.parseValue(span)
	if !ok {
		return selection{}, false
	}
	last := first
	if hasStep {
		last = f.max // As a minute, 5/15 means 5-59/15.
	}
	return selection{values: f.values(first, last, step)}, true
}

func (f *field) parseRange(from, to string, step int) (selection, bool) {
	first, firstOK := f.parseValue(from)
	last, lastOK := f.parseValue(to)
	if !firstOK || !lastOK {
		return selection{}, false
	}
	// The weekdays 0-7 are the whole week, although both ends are Sunday.
	endsAtWrap := to == f.wrapsAt && from != f.wrapsAt
	if last < first || endsAtWrap {
		last += f.size()
	}
	return selection{values: f.values(first, last, step)}, true
}

// parseValue reads one number or name.
func (f *field) parseValue(text string) (value int, ok bool) {
	if text == "" || strings.HasPrefix(text, "-") {
		return 0, false
	}
	if text == f.wrapsAt {
		return f.min, true
	}
	if i := slices.Index(f.names, text); i >= 0 {
		return f.min + i, true
	}
	value, err := strconv.Atoi(text)
	if err != nil {
		return 0, false
	}
	return value, f.min <= value && value <= f.max
}

// values returns every step-th value from first to last. Those above the field's max wrap round to its min.
func (f *field) values(first, last, step int) bitSet {
	step = min(step, last-first+1) // A larger step selects the same, and could overflow the sum below.
	var values bitSet
	for value := first; value <= last; value += step {
		if value > f.max {
			values.add(value - f.size())
		} else {
			values.add(value)
		}
	}
	return values
}

func (f *field) size() int {
	return f.max - f.min + 1
}
