package policy

import (
	"context"
	"slices"
	"sync"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A Waiter is a policy that takes slots from Jobs. Cleanup keeps a Job until the Waiter has recorded its slot.
type Waiter struct {
	Ref kube.Ref
	// waits reads the policy's spec on first use, so that this happens in its own namespace's time.
	waits func() []jobWait
}

// A jobWait is one afterJob of a Waiter.
type jobWait struct {
	filter           jobFilter
	options          schedule.Options
	recorded, edited time.Time
}

// ListWaiters returns those of a namespace, or of all, by namespace.
func ListWaiters(ctx context.Context, c *kube.Client, namespace string) (map[string][]Waiter, error) {
	q := kube.Query{Namespace: namespace, PageSize: pageSize}
	// The Calendars are read last, and only if a waiter excludes one. The waiters look at them later still.
	var followed Followed
	var sources []Source
	keep := func(p Policy, timeZone string, exclude v1alpha1.ExcludeDates, own []Source) (Waiter, bool) {
		if !slices.ContainsFunc(own, func(s Source) bool { return s.AfterJob != nil }) {
			return Waiter{}, false
		}
		sources = append(sources, own...)
		waits := func() []jobWait { return readWaits(p, timeZone, exclude, own, followed) }
		return Waiter{Ref: Ref(p), waits: sync.OnceValue(waits)}, true
	}
	scales, err := kube.List(ctx, c, ScaleSchedules, q, func(stored *Stored[Scale]) (Waiter, bool) {
		s := stored.Object
		return keep(s, s.Spec.TimeZone, s.Spec.ExcludeDates, ScaleSources(s))
	})
	if kube.IgnoreNotFound(err) != nil {
		return nil, err
	}
	backups, err := kube.List(ctx, c, BackupSchedules, q, func(stored *Stored[v1alpha1.BackupSchedule]) (Waiter, bool) {
		s := stored.Object
		return keep(s, s.Spec.TimeZone, s.Spec.ExcludeDates, BackupSources(s))
	})
	if kube.IgnoreNotFound(err) != nil {
		return nil, err
	}
	followed.calendars = kube.Gather(ctx, c, Calendars, calendarQueries(sources), readCalendar)
	byNamespace := map[string][]Waiter{}
	for _, waiter := range slices.Concat(scales, backups) {
		byNamespace[waiter.Ref.Namespace] = append(byNamespace[waiter.Ref.Namespace], waiter)
	}
	return byNamespace, nil
}

// readWaits returns none for an invalid policy, which would never record a slot.
func readWaits(p Policy, timeZone string, exclude v1alpha1.ExcludeDates, sources []Source, followed Followed) []jobWait {
	options, err := ScheduleOptions(p, timeZone, exclude)
	if err != nil {
		return nil
	}
	var waits []jobWait
	for _, s := range sources {
		if _, err := s.Slots(options, Followed{}); err != nil {
			return nil
		}
		if s.AfterJob == nil || s.isSpent {
			continue
		}
		// Slots has checked both of these.
		filter, _ := s.jobFilter()
		own, _ := s.withOwnDays(options, followed)
		waits = append(waits, jobWait{filter: filter, options: own, recorded: s.Recorded, edited: s.edited})
	}
	return waits
}

// Needs returns the positions of those of its namespace's Jobs that give a slot which its status does not have yet.
// Only the latest slot of each afterJob is ever taken, so only the newest such Job is needed.
func (w Waiter) Needs(jobs []FinishedJob) []int {
	var needed []int
	for _, wait := range w.waits() {
		newest := -1
		for i, job := range jobs {
			if wait.isFor(job) && (newest < 0 || job.Time.After(jobs[newest].Time)) {
				newest = i
			}
		}
		if newest >= 0 {
			needed = append(needed, newest)
		}
	}
	return needed
}

func (w jobWait) isFor(job FinishedJob) bool {
	isNew := job.Time.After(w.recorded) && !job.Time.Before(instant.Latest(w.options.Created, w.edited))
	if !isNew || w.options.Exclude.Has(job.Time.In(w.options.Zone)) {
		return false
	}
	return w.filter.matches(job)
}
