package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/drill"
	"upkeep.dev/upkeep/functions/backup/hook"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A Schedule is a BackupSchedule made ready for deciding, with what a pass has seen for it.
type Schedule struct {
	kinds.Series
	Slots policy.Slots
	// Exclusions are those of its Calendars.
	Exclusions policy.Exclusions
	// Hooks is nil for a schedule without any.
	Hooks *hook.Hooks
	// Drill is nil for a schedule without one. DrillInvalid says why it does not run, which stops no backup.
	Drill        *drill.Drill
	DrillInvalid error

	// SelectorFault says why ClaimSelector gives nothing to back up.
	SelectorFault *reconcile.Health

	ClaimSelector labels.Selector
	retention     retention.Rules
	Budget        *reconcile.Budget
	// specUnreadable says that even which fields are set is unknown.
	specUnreadable bool

	startingDeadline, timeout, freshWithin, notice time.Duration

	// PVCs are what each slot backs up. A schedule without claimSelector has one, with no name.
	PVCs []PVC
	// OtherPVCs are the rest of the namespace's, by name. For a schedule of groups, that is all of them.
	OtherPVCs map[string]OtherPVC
	Needed    []NeededWorkload
	// Peers are the namespace's schedules, if this one has afterJob or claimSelector.
	Peers     []Peer
	Overrides override.Set
}

// Validate returns what the function would find wrong with a schedule's spec.
func Validate(s *v1alpha1.BackupSchedule) error {
	parsed := Parse(s, policy.Followed{})
	return errors.Join(parsed.Invalid, parsed.DrillInvalid)
}

// Parse reads a whole schedule, without a cluster.
func Parse(stored *v1alpha1.BackupSchedule, followed policy.Followed) *Schedule {
	s := ParseTemplate(StoredSchedule{Object: stored}, &reconcile.Budget{})
	s.ParseSlots(followed)
	return s
}

// ParseTemplate reads as much of a schedule as it takes to observe its backups. The slots can be costly, and come later.
func ParseTemplate(stored StoredSchedule, budget *reconcile.Budget) *Schedule {
	s := &Schedule{Series: kinds.NewSeries(stored.Object), Budget: budget, PVCs: []PVC{{}}}
	if stored.SpecErr != nil {
		s.Invalid = stored.SpecErr
		s.specUnreadable = true
		return s
	}
	s.Budget.Spend(func() {
		s.Invalid = errors.Join(s.ParseKind(), s.parseSelector(), s.parseDurations(), s.parseRetention(), s.parseHooks(), s.checkLabels())
	})
	return s
}

func (s *Schedule) parseSelector() (err error) {
	if !kinds.IsGroup(s.Spec.Template) {
		s.ClaimSelector, err = policy.Selector("claimSelector", s.Spec.ClaimSelector)
		return err
	}
	const field = "template.spec.source.selector"
	selector := kinds.GroupSelector(s.Spec.Template)
	if s.ClaimSelector, err = policy.Selector(field, selector); selector == nil {
		return errors.New(field + " must pick the PVCs of the group by their labels")
	}
	return err
}

func (s *Schedule) parseHooks() (err error) {
	s.Hooks, err = hook.Parse(s.Spec.Hooks)
	s.HasHooks = s.Hooks != nil
	return err
}

// SelectsPVCs reports whether ClaimSelector picks any: by spec.claimSelector, or as the selector of a group.
func (s *Schedule) SelectsPVCs() bool {
	return s.Spec.ClaimSelector != nil || kinds.IsGroup(s.Spec.Template)
}

func (s *Schedule) parseDurations() error {
	var deadlineErr, timeoutErr, freshErr error
	s.startingDeadline, deadlineErr = wholeSeconds("startingDeadline", s.Spec.StartingDeadline, 0)
	s.timeout, timeoutErr = wholeSeconds("timeout", s.Spec.Timeout, duration.Day)
	s.freshWithin, freshErr = wholeSeconds("freshWithin", s.Spec.FreshWithin, 0)
	return errors.Join(deadlineErr, timeoutErr, freshErr)
}

func wholeSeconds(name string, text v1alpha1.Duration, unset time.Duration) (time.Duration, error) {
	d, err := duration.Field(name, text, unset)
	if err == nil && text != "" && d < time.Second {
		err = fmt.Errorf("%s is %s; make it at least 1s, or remove it", name, text)
	}
	return d.Truncate(time.Second), err
}

func (s *Schedule) parseRetention() error {
	var rulesErr, noticeErr error
	zone, _ := schedule.Zone(s.Spec.TimeZone) // parseSlots reports an unknown one
	s.retention, rulesErr = retention.NewRules(s.Spec.Retention, zone)
	s.IsPruned = s.retention.AreSet()
	s.notice, noticeErr = duration.Field("retention.notice", s.Spec.Retention.Notice, defaultNotice)
	return errors.Join(rulesErr, noticeErr)
}

func (s *Schedule) checkLabels() error {
	faults := metavalidation.ValidateLabels(s.Spec.Template.Metadata.Labels, field.NewPath("template", "metadata", "labels"))
	if len(faults) == 0 {
		return nil
	}
	// They come in the order of a map, and a status must read the same in every pass.
	return slices.MinFunc(faults, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
}

// ParseSlots completes the spec, within the schedule's budget.
func (s *Schedule) ParseSlots(followed policy.Followed) {
	if s.specUnreadable {
		return
	}
	var err error
	s.Budget.Spend(func() {
		var options schedule.Options
		options, err = policy.ScheduleOptions(s, s.Spec.TimeZone, s.Spec.ExcludeDates)
		if err == nil {
			source := policy.BackupSources(s.BackupSchedule)[0]
			source.FollowsBackupsOf = s.schedulesToFollow()
			s.Slots, err = source.Slots(options, followed)
		}
		s.Exclusions = followed.Exclusions(s.Spec.ExcludeCalendars)
		if s.Spec.Drill != nil && err == nil {
			options.Exclude = slices.Concat(options.Exclude, s.Exclusions.Days)
			s.Drill, s.DrillInvalid = drill.Parse(s.Spec.Drill, kinds.IsGroup(s.Spec.Template), options)
			if s.Spec.Drill.Together && !s.SelectsPVCs() {
				s.DrillInvalid = errors.Join(s.DrillInvalid, errors.New("drill.together needs a claimSelector; remove it"))
			}
		}
	})
	s.Invalid = errors.Join(err, s.Invalid, s.Budget.Err())
}

// RunNow returns the time in annotation upkeep.dev/run-now, or zero if there is none, or it has been taken.
func (s *Schedule) RunNow() (time.Time, error) {
	text, isSet := s.Annotations[v1alpha1.AnnotationRunNow]
	if !isSet {
		return time.Time{}, nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil || at.UTC().Year() > 9999 {
		return time.Time{}, fmt.Errorf("annotation %s is not a time like 2027-01-09T14:00:00Z, so it starts no backup",
			v1alpha1.AnnotationRunNow)
	}
	return instant.EarliestAfter(instant.OrZero(s.Status.LastRunNow), at.Truncate(time.Second).UTC()), nil
}

// Advice returns what is valid in a spec, but that its author should know. `validate` and `doctor` show it.
func Advice(stored *v1alpha1.BackupSchedule) []string {
	s := Parse(stored, policy.Followed{})
	if s.Invalid != nil {
		return nil
	}
	var advice []string
	if s.retention.AreSet() && s.Caveat() != "" {
		advice = append(advice, "retention: "+s.Caveat())
	}
	if len(s.Spec.NeedsAwake) > 0 && s.startingDeadline > 0 && s.startingDeadline <= longestWake {
		advice = append(advice, "needsAwake may wait for 10m, and a wait past startingDeadline skips the backup; make that longer")
	}
	if s.Hooks != nil {
		advice = append(advice, s.Hooks.Advice()...)
	}
	if s.Drill == nil || s.DrillInvalid != nil {
		return advice
	}
	if expiry := s.Adapter.OtherExpiry; expiry != nil && expiry(s.TemplateSpec()) != "" {
		advice = append(advice, "drill: the verified backup is never pruned, but "+expiry(s.TemplateSpec()))
	}
	return append(advice, s.Drill.Advice()...)
}

// CanLoseBackups reports whether anything but a person deletes the backups: retention, or their own operator.
func (s *Schedule) CanLoseBackups() bool {
	return s.retention.AreSet() || s.Adapter.Expires != ""
}

// StoredSchedule is a BackupSchedule as the API server has it.
type StoredSchedule = policy.Stored[v1alpha1.BackupSchedule]
