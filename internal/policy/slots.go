package policy

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// ScheduleOptions reads the zone and the excluded days of a policy.
func ScheduleOptions(p Policy, timeZone string, exclude v1alpha1.ExcludeDates) (schedule.Options, error) {
	options := schedule.Options{Created: p.GetCreationTimestamp().Time}
	var err error
	options.Zone, err = schedule.Zone(timeZone)
	if err != nil {
		return options, err
	}
	options.Exclude, err = schedule.ParseDays(exclude)
	return options, err
}

// A Source is where a scale rule or a BackupSchedule gets its slots: a schedule, a PingSource, or Jobs.
type Source struct {
	v1alpha1.When
	Policy Policy
	// ExcludeDates are a rule's own, which add to the policy's.
	ExcludeDates v1alpha1.ExcludeDates
	// Calendars are the names of those that the policy or the rule excludes.
	Calendars []string
	// Recorded is the last slot in the policy's status, which outlasts the Job that gave it.
	Recorded time.Time
	// FollowsBackupsOf has the ScheduleLabel of each schedule whose backups count for a BackupSchedule's afterJob.
	FollowsBackupsOf sets.Set[string]
	// edited is when the policy's slots were last changed, and isSpent says that a rule with once is used up.
	edited  time.Time
	isSpent bool
}

// ScaleSources returns the source of each rule.
func ScaleSources(s *Scale) []Source {
	sources := make([]Source, len(s.Spec.Rules))
	for i, rule := range s.Spec.Rules {
		status := s.Status.Rule(rule.Name)
		sources[i] = Source{
			When:         rule.When,
			Policy:       s,
			ExcludeDates: rule.ExcludeDates,
			Calendars:    slices.Concat(s.Spec.ExcludeCalendars, rule.ExcludeCalendars),
			Recorded:     instant.OrZero(status.LastSlot),
			edited:       instant.OrZero(s.Status.SpecTime),
			isSpent:      IsSpent(rule, status),
		}
	}
	return sources
}

// BackupSources returns the one source of a schedule.
func BackupSources(s *v1alpha1.BackupSchedule) []Source {
	return []Source{{
		When:      s.Spec.When,
		Policy:    s,
		Calendars: s.Spec.ExcludeCalendars,
		Recorded:  instant.OrZero(s.Status.LastScheduleTime),
		edited:    instant.OrZero(s.Status.SpecTime),
	}}
}

// IsSpent reports whether a status shows a rule with once as used up. An edit of the rule renews it.
func IsSpent(rule v1alpha1.ScaleRule, status v1alpha1.RuleStatus) bool {
	return rule.Once && status.Spent == Hash(rule)
}

// Slots are the instants that a source gives.
type Slots struct {
	*schedule.Schedule
	// Since is when the PingSource last changed; earlier slots were not its own.
	Since time.Time
	// Err says why the PingSource or the Jobs could not be read. There are then no slots to come.
	Err error
	// FromJobs says that slots may come which cannot be foreseen.
	FromJobs bool
}

// Slots reads the source by the policy's zone and excluded days. An error means that the spec is invalid.
func (s Source) Slots(options schedule.Options, followed Followed) (Slots, error) {
	options, daysErr := s.withOwnDays(options, followed)
	var slots Slots
	var err error
	switch {
	case s.PingSource != "":
		slots = s.pingSlots(options, followed)
	case s.AfterJob != nil:
		slots, err = s.jobSlots(options, followed)
	default:
		slots.Schedule, err = schedule.Parse(s.Schedule, options)
	}
	return slots, errors.Join(daysErr, err)
}

func (s Source) withOwnDays(options schedule.Options, followed Followed) (schedule.Options, error) {
	if len(s.ExcludeDates) == 0 && len(s.Calendars) == 0 {
		return options, nil
	}
	days, err := schedule.ParseDays(s.ExcludeDates)
	options.Exclude = slices.Concat(options.Exclude, days, followed.Exclusions(s.Calendars).Days)
	return options, err
}

// Followed holds the PingSources, the Jobs and the Calendars that sources follow. The zero value has none.
type Followed struct {
	pings     kube.Gathered[*PingSource]
	jobs      kube.Gathered[FinishedJob]
	calendars kube.Gathered[calendar]

	inFiles       bool
	filePings     []*PingSource
	fileCalendars []*v1alpha1.Calendar
}

// ReadFollowed reads what the sources follow. It fails only if the API server is unavailable.
func ReadFollowed(ctx context.Context, c *kube.Client, sources []Source) (Followed, error) {
	var pingQueries, jobQueries []kube.Query
	for _, s := range sources {
		if s.PingSource != "" {
			pingQueries = append(pingQueries, s.pingQuery())
		}
		if s.AfterJob != nil {
			filter, _ := s.jobFilter() // Slots reports an invalid one
			jobQueries = append(jobQueries, filter.query)
		}
	}
	followed := Followed{
		pings:     kube.Gather(ctx, c, kube.PingSources, pingQueries, kube.Whole[PingSource]),
		jobs:      kube.Gather(ctx, c, kube.Jobs, jobQueries, ReadFinishedJob),
		calendars: kube.Gather(ctx, c, Calendars, calendarQueries(sources), readCalendar),
	}
	return followed, errors.Join(
		followed.pings.Failure(kube.IsUnavailable),
		followed.jobs.Failure(kube.IsUnavailable),
		followed.calendars.Failure(kube.IsUnavailable),
	)
}

// FollowedInFiles is ReadFollowed without a cluster.
func FollowedInFiles(pings []*PingSource, calendars []*v1alpha1.Calendar) Followed {
	return Followed{inFiles: true, filePings: pings, fileCalendars: calendars}
}
