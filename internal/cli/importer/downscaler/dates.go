package downscaler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file makes holds of the times in which a dated span overrules the usual week.

// horizon is the number of years after which a date counts as never. People write 9999, and a hold cannot last that long.
const horizon = 200

// mostExceptions is the most rules that a policy may have.
const mostExceptions = 64

// longestWalk bounds the minutes that are looked at where they all join one exception.
const longestWalk = 2 * 365 * duration.Day

var errTooManyRules = errors.New("its dated spans would take more rules than a policy may have")

// datesAfter returns now, and each later instant at which a dated span starts or ends, in order.
func (p *parsed) datesAfter(now time.Time) []time.Time {
	dates := []time.Time{now}
	for _, s := range p.spans {
		for _, d := range s.dated {
			dates = append(dates, d.from, d.until)
		}
	}
	dates = slices.DeleteFunc(dates, func(t time.Time) bool { return t.Before(now) || t.After(now.AddDate(horizon, 0, 0)) })
	slices.SortFunc(dates, time.Time.Compare)
	return slices.CompactFunc(dates, time.Time.Equal)
}

// An exception is a time in which a workload is not as the usual week would have it.
type exception struct {
	from, until time.Time
	want        want
}

type exceptions []exception

// add joins a time to the exception before it, if that goes on. A time that wants nothing keeps the size from before it.
func (all *exceptions) add(e exception, usuallyBefore want) {
	last := len(*all) - 1
	follows := last >= 0 && (*all)[last].until.Equal(e.from)
	if follows && (e.want == leave || e.want == (*all)[last].want) {
		(*all)[last].until = e.until
		return
	}
	if e.want = cmp.Or(e.want, usuallyBefore); e.want != leave {
		*all = append(*all, e)
	}
}

// wantBefore returns the last thing that the week wants before a minute.
func (w *week) wantBefore(minute int) want {
	for back := 1; back <= minutesInWeek; back++ {
		if earlier := w[(minute+minutesInWeek-back)%minutesInWeek]; earlier != leave {
			return earlier
		}
	}
	return leave
}

func (p *parsed) exceptionsTo(usual *week, dates []time.Time) (exceptions, error) {
	var all exceptions
	for i, from := range dates {
		until := from.AddDate(horizon, 0, 0)
		if i+1 < len(dates) {
			until = dates[i+1]
		}
		w := p.weekAt(from)
		before := usual.wantBefore(minuteOfWeek(from, p.zone))
		switch {
		case *w == *usual:
			// An exception lasts into the usual week until that next wants something.
			all.add(exception{from, p.endOfGap(usual, from, until), leave}, leave)
		case w.isConstant():
			all.add(exception{from, until, w[0]}, before)
		default:
			hasGaps := usual.has(leave) || w.has(leave)
			for t := from; t.Before(until) && len(all) <= mostExceptions; t = nextMinute(t) {
				if minute := minuteOfWeek(t, p.zone); hasGaps || w[minute] != usual[minute] {
					all.add(exception{t, instant.Earliest(nextMinute(t), until), w[minute]}, before)
				}
				if hasGaps && t.Sub(from) > longestWalk {
					return nil, errTooManyRules
				}
			}
		}
	}
	if len(all) > mostExceptions {
		return nil, errTooManyRules
	}
	return all, nil
}

// endOfGap returns the first time at which the week wants something, or else until.
func (p *parsed) endOfGap(w *week, from, until time.Time) time.Time {
	if !w.has(awake) && !w.has(asleep) {
		return until
	}
	for from.Before(until) && w[minuteOfWeek(from, p.zone)] == leave {
		from = nextMinute(from)
	}
	return instant.Earliest(from, until)
}

func nextMinute(t time.Time) time.Time {
	return t.Truncate(time.Minute).Add(time.Minute)
}

func (p *parsed) datedRules(all exceptions, usual *week) []v1alpha1.ScaleRule {
	// With nothing but dated periods, there is no usual size to go back to.
	hasOnlyDates := usual.isConstant() && usual[0] == leave
	var rules []v1alpha1.ScaleRule
	for i, e := range all {
		text := "@date " + e.from.In(p.zone).Format(time.DateTime)
		rule := p.rule(e.want, fmt.Sprintf("once-%d", i+1), text)
		if !hasOnlyDates {
			// In a repeated hour the slot is the first of the two, and the hold must still end on time.
			slot := schedule.DateOf(text, p.zone.String())
			rule.HoldFor = v1alpha1.Duration(duration.Format(e.until.Sub(slot).Round(time.Second)))
		}
		rules = append(rules, rule)
	}
	return rules
}
