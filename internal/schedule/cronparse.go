package schedule

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	robfig "github.com/robfig/cron/v3"
)

// robfig/cron reads the shorthands, and the items of a field one at a time. Ranges, L and # are
// put together here, because it refuses ranges that wrap, such as fri-mon, weekday 7, and both of the others.

// wildcardBit is how robfig/cron marks a field that is written as * or ?.
const wildcardBit = 1 << 63

// A field is one column of a cron expression.
type field struct {
	name     string
	min, max int
	option   robfig.ParseOption
	// wrapsAt, if set, is one more way to write min: weekday 7 is Sunday, as 0 is.
	wrapsAt string
	// alsoTakes names, for an error, the forms that only this field has.
	alsoTakes string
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
	secondField:     {name: "second", min: 0, max: 59, option: robfig.Second},
	minuteField:     {name: "minute", min: 0, max: 59, option: robfig.Minute},
	hourField:       {name: "hour", min: 0, max: 23, option: robfig.Hour},
	dayOfMonthField: {name: "day of month", min: 1, max: 31, option: robfig.Dom, alsoTakes: "; or L for the last day"},
	monthField:      {name: "month", min: 1, max: 12, option: robfig.Month},
	weekdayField: {
		name: "weekday", min: 0, max: 6, option: robfig.Dow, wrapsAt: "7",
		alsoTakes: "; or FRI#4 for the fourth Friday, with a number from 1 to 5",
	},
}

// A selection is what an expression says in one field.
type selection struct {
	values bitSet
	// wildcard is set for * and ?. It matters in the two day fields, where * is not the same as a full range.
	wildcard bool
	// inWeek has, for each seven days of a month, the weekdays that are selected only there, as by fri#4.
	inWeek [5]bitSet
}

// parseCron reads a shorthand, or five or six fields, in lower case.
func parseCron(words []string) (*cron, error) {
	parse := parseFields
	if strings.HasPrefix(words[0], "@") {
		parse = parseShorthand
	}
	selected, err := parse(words)
	if err != nil {
		return nil, err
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

func parseShorthand(words []string) ([]selection, error) {
	parsed, _ := robfig.ParseStandard(strings.Join(words, " "))
	spec, isKnown := parsed.(*robfig.SpecSchedule)
	if !isKnown {
		return nil, errors.New("is not one of @hourly, @daily, @midnight, @weekly, @monthly, @yearly, " +
			"@annually, @every and @date")
	}
	return selectionsOf(spec), nil
}

func parseFields(words []string) ([]selection, error) {
	if len(words) == 5 {
		words = append([]string{"0"}, words...)
	}
	if len(words) != len(fields) {
		return nil, fmt.Errorf("has %d fields; use 5 (minute first) or 6 (second first)", len(words))
	}
	selected := make([]selection, len(fields))
	for i := range fields {
		var err error
		selected[i], err = fields[i].parse(words[i])
		if cause, mend := writtenForAWS(words); err != nil && cause != "" {
			return nil, fmt.Errorf("%s; %s", cause, mend)
		}
		if err != nil {
			return nil, err
		}
	}
	return selected, nil
}

// selectionsOf returns what robfig/cron has read, in the order of fields.
func selectionsOf(spec *robfig.SpecSchedule) []selection {
	var selected []selection
	for _, set := range []uint64{spec.Second, spec.Minute, spec.Hour, spec.Dom, spec.Month, spec.Dow} {
		selected = append(selected, selection{values: bitSet(set &^ wildcardBit), wildcard: set&wildcardBit != 0})
	}
	return selected
}

// matchingDays follows cron's old rule: when both day fields are restricted, either may match.
func matchingDays(daysOfMonth, months, weekdays selection) dayTable {
	eitherMayMatch := !daysOfMonth.wildcard && !weekdays.wildcard
	var table dayTable
	for beginsOn := range time.Weekday(7) {
		byWeekday := daysOnWeekdays(weekdays, beginsOn)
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
func daysOnWeekdays(weekdays selection, beginsOn time.Weekday) bitSet {
	var days bitSet
	if weekdays.wildcard {
		days.add(lastDay)
	}
	for day := 1; day <= 31; day++ {
		weekday := (int(beginsOn) + day - 1) % 7
		if weekdays.values.has(weekday) || weekdays.inWeek[(day-1)/7].has(weekday) {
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
				"has %q as its %s; use *, a value from %d to %d, a range a-b, or either with /step%s",
				item, f.name, f.min, f.max, f.alsoTakes)
		}
		all.values |= selected.values
		all.wildcard = all.wildcard || selected.wildcard
		for week, weekdays := range selected.inWeek {
			all.inWeek[week] |= weekdays
		}
	}
	return all, nil
}

// parseItem reads *, a value or a range, with or without a step; or L, or a weekday with #.
func (f *field) parseItem(item string) (selection, bool) {
	if f.option == robfig.Dom && item == "l" {
		return selection{values: between(lastDay, lastDay)}, true
	}
	if weekday, week, isNth := strings.Cut(item, "#"); isNth && f.option == robfig.Dow {
		return f.parseNthWeekday(weekday, week)
	}
	span, stepText, hasStep := strings.Cut(item, "/")
	from, to, isRange := strings.Cut(span, "-")
	if !isRange {
		return f.parsePlain(item)
	}
	if !hasStep {
		return f.parseRange(from, to, 1)
	}
	step, err := strconv.Atoi(stepText)
	if err != nil || step < 1 {
		return selection{}, false
	}
	return f.parseRange(from, to, step)
}

func (f *field) parseNthWeekday(weekdayText, weekText string) (selection, bool) {
	var selected selection
	weekday, isWeekday := f.parseValue(weekdayText)
	week, err := strconv.Atoi(weekText)
	if !isWeekday || err != nil || week < 1 || week > len(selected.inWeek) {
		return selected, false
	}
	selected.inWeek[week-1].add(weekday)
	return selected, true
}

// parsePlain reads an item that is no range.
func (f *field) parsePlain(item string) (selection, bool) {
	if item == "" || strings.Contains(item, "=") { // robfig/cron panics on a bare "TZ="
		return selection{}, false
	}
	if start, _, _ := strings.Cut(item, "/"); start != "" && start == f.wrapsAt {
		item = strconv.Itoa(f.min) + strings.TrimPrefix(item, start)
	}
	parsed, err := robfig.NewParser(f.option).Parse(item)
	if err != nil {
		return selection{}, false
	}
	position := slices.Index(fields[:], *f)
	return selectionsOf(parsed.(*robfig.SpecSchedule))[position], true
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
	if strings.Contains(text, "-") {
		return 0, false
	}
	selected, ok := f.parsePlain(text)
	set := uint64(selected.values)
	return bits.TrailingZeros64(set), ok && bits.OnesCount64(set) == 1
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
