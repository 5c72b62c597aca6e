package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A calendar is a Calendar, as the policies that exclude it need it.
type calendar struct {
	dates   v1alpha1.ExcludeDates
	days    schedule.Days
	written time.Time
	// err says why some of the dates are not among the days.
	err error
}

func readCalendar(c *v1alpha1.Calendar) (calendar, bool) {
	days, err := schedule.ParseSoundDays(c.Spec.Dates)
	return calendar{dates: c.Spec.Dates, days: days, written: kube.LastWrite(c, ""), err: err}, true
}

// ValidateCalendar returns what a policy that excludes the Calendar would warn of.
func ValidateCalendar(c *v1alpha1.Calendar) error {
	if read, _ := readCalendar(c); read.err != nil {
		return fmt.Errorf("dates %w", read.err)
	}
	return nil
}

// calendarQueries returns the one query for all Calendars, or none if no source excludes any.
func calendarQueries(sources []Source) []kube.Query {
	if slices.ContainsFunc(sources, func(s Source) bool { return len(s.Calendars) > 0 }) {
		return []kube.Query{{}}
	}
	return nil
}

func (f Followed) findCalendar(name string) (calendar, error) {
	if f.inFiles {
		i := slices.IndexFunc(f.fileCalendars, func(c *v1alpha1.Calendar) bool { return c.Name == name })
		if i < 0 {
			return calendar{}, errors.New("it is not in the files")
		}
		found, _ := readCalendar(f.fileCalendars[i])
		return found, nil
	}
	if found := f.calendars.In("", name); len(found) > 0 {
		return found[0], nil
	}
	return calendar{}, cmp.Or(f.calendars.Err(kube.Query{}),
		errors.New("it does not exist; create it, or correct excludeCalendars"))
}

// Exclusions are what some Calendars come to.
type Exclusions struct {
	Days schedule.Days
	// Dates has the dates of each Calendar by name. A change to them is an edit of the policy.
	Dates map[string]v1alpha1.ExcludeDates
	// Written is when one of the Calendars was last changed.
	Written time.Time
	// Warnings name those that are missing or wrong. Such a Calendar stops no slot, lest it keep a target asleep.
	Warnings []string
}

// Exclusions returns those of the Calendars with these names.
func (f Followed) Exclusions(names []string) Exclusions {
	var e Exclusions
	for _, name := range sets.List(sets.New(names...)) {
		found, err := f.findCalendar(name)
		if err != nil {
			e.Warnings = append(e.Warnings, fmt.Sprintf("Calendar %s excludes nothing: %v", name, err))
		}
		if found.err != nil {
			e.Warnings = append(e.Warnings, fmt.Sprintf("Calendar %s is used only in part: %v", name, found.err))
		}
		if e.Dates == nil {
			e.Dates = map[string]v1alpha1.ExcludeDates{}
		}
		e.Dates[name] = found.dates
		e.Days = append(e.Days, found.days...)
		e.Written = instant.Latest(e.Written, found.written)
	}
	return e
}

// ExclusionsOf returns those of all the Calendars that a policy's sources exclude.
func (f Followed) ExclusionsOf(sources []Source) Exclusions {
	var names []string
	for _, s := range sources {
		names = append(names, s.Calendars...)
	}
	return f.Exclusions(names)
}
