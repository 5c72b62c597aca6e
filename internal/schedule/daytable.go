package schedule

import "time"

// A dayTable is a set of days that recur: whether it has a day depends only on the
// month, the day of the month and the weekday. Any number of cron expressions and
// yearly dates therefore merge into one table, which costs no more to read than one of them.
//
// It is indexed by the month (January is 0) and by the weekday on which that month
// begins, and holds the days of the month.
type dayTable [12]monthRow

type monthRow [7]bitSet

// lastDay stands in a month's days for whichever is its last, since February's depends on the year.
const lastDay = 0

// longestMonths has the number of days that each month has in a leap year.
var longestMonths = [12]int{31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// add puts days of one month into the table, for the years in which that month begins on the given weekday.
func (t *dayTable) add(month time.Month, beginsOn time.Weekday, days bitSet) {
	existingDays := between(lastDay, longestMonths[month-1])
	t[month-1][beginsOn] |= days & existingDays
}

// addYearly puts the days from first to last into the table, whatever their year. It may run over New Year.
func (t *dayTable) addYearly(first, last time.Time) {
	if last.Before(first) {
		t.addYearly(first, midnight(first.Year(), time.December, 31))
		t.addYearly(midnight(last.Year(), time.January, 1), last)
		return
	}
	for month := first.Month(); month <= last.Month(); month++ {
		days := between(1, 31)
		if month == first.Month() {
			days &= between(first.Day(), 31)
		}
		if month == last.Month() {
			days &= between(1, last.Day())
		}
		for beginsOn := range time.Weekday(7) {
			t.add(month, beginsOn, days)
		}
	}
}

// merge puts the days of another table into this one.
func (t *dayTable) merge(other *dayTable) {
	for month := range t {
		for beginsOn := range t[month] {
			t[month][beginsOn] |= other[month][beginsOn]
		}
	}
}

func (t *dayTable) isEmpty() bool {
	return *t == dayTable{}
}

func (t *dayTable) has(day time.Time) bool {
	year, month, dayOfMonth := day.Date()
	return t.daysIn(year, month).has(dayOfMonth)
}

// nearest returns the day of from if the table has it, and otherwise the nearest one in that direction.
func (t *dayTable) nearest(from time.Time, dir direction) (day time.Time, found bool) {
	year, month, dayOfMonth := from.Date()
	for range horizonYears * 12 {
		if match, found := t.daysIn(year, month).nearest(dayOfMonth, dir); found {
			return midnight(year, month, match), true
		}
		year, month = adjacentMonth(year, month, dir)
		dayOfMonth = 1
		if dir == backward {
			dayOfMonth = 31
		}
	}
	return time.Time{}, false
}

// daysIn returns the days that the table has in one month of one year.
func (t *dayTable) daysIn(year int, month time.Month) bitSet {
	row := &t[month-1]
	if *row == (monthRow{}) {
		return 0 // This spares a search for a rare day most of its calendar arithmetic.
	}
	days := row[midnight(year, month, 1).Weekday()]
	length := longestMonths[month-1]
	if month == time.February {
		length = midnight(year, time.March, 0).Day()
	}
	if days.has(lastDay) {
		days.add(length)
	}
	return days & between(1, length)
}

func adjacentMonth(year int, month time.Month, dir direction) (int, time.Month) {
	month += time.Month(dir)
	if month > time.December {
		return year + 1, time.January
	}
	if month < time.January {
		return year - 1, time.December
	}
	return year, month
}

// midnight returns the time by which this package writes a calendar day, whatever the zone.
func midnight(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
