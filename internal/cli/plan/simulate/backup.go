package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// maxNewBackups bounds the backups to come that retention is followed through, since each slot judges them all.
const maxNewBackups = 1000

type storedSchedule = policy.Stored[v1alpha1.BackupSchedule]

// Backup adds the backups to come, and what becomes of those that exist, if each succeeds at once.
func Backup(ctx context.Context, env reconcile.Env, stored []storedSchedule, out *forecast.Forecast) error {
	var namespaced []storedSchedule
	var withNoSchedule []*run.Schedule
	for _, one := range stored {
		s := one.Object
		isKeptByIt := func(other storedSchedule) bool { return metav1.IsControlledBy(other.Object, s) }
		switch {
		case !policy.IsClusterWide(s):
			namespaced = append(namespaced, one)
		case one.SpecErr == nil && !slices.ContainsFunc(stored, isKeptByIt): // it is new, or a dry run
			withNoSchedule = append(withNoSchedule, run.Parse(s, policy.Followed{}))
		default:
			part := out.Add(s, s.Spec.Switches, s.Spec.TimeZone, s.Spec.ExcludeDates, cmp.Or(one.SpecErr, run.Parse(s, policy.Followed{}).Invalid))
			part.Note("its backups are those of BackupSchedule " + s.Name + " in each of its namespaces")
		}
	}
	schedules, err := backup.Observe(ctx, env, namespaced)
	if err != nil {
		return err
	}
	return Schedules(append(schedules, withNoSchedule...), out)
}

// BackupOffline adds the backups to come.
func BackupOffline(stored []storedSchedule, followed policy.Followed, out *forecast.Forecast) error {
	var schedules []*run.Schedule
	for _, one := range stored {
		schedules = append(schedules, run.Parse(one.Object, followed))
	}
	return Schedules(schedules, out)
}

// Schedules adds some that have been read.
func Schedules(schedules []*run.Schedule, out *forecast.Forecast) error {
	for _, s := range schedules {
		part := out.Add(s, s.Spec.Switches, s.Spec.TimeZone, s.Spec.ExcludeDates, s.Invalid)
		if fault := cmp.Or(s.ReadFault, s.SelectorFault); fault != nil {
			part.Notes = append(part.Notes, fault.Message)
		}
		if s.ReadFault != nil {
			part.Faults = append(part.Faults, errors.New(s.ReadFault.Message))
		}
		if s.Invalid != nil || s.ReadFault != nil {
			continue
		}
		part.Caveat(s.Slots)
		part.Exclude("", s.Exclusions)
		if s.CanLoseBackups() && s.Caveat() != "" {
			part.Notes = append(part.Notes, s.Caveat())
		}
		if err := newBackupSimulator(s, part, out).run(); err != nil {
			return fmt.Errorf("%s: %w", part.Ref, err)
		}
		warnOfSleep(s, part, out)
		addDrills(s, part, out)
	}
	return nil
}

// warnOfSleep goes by the sizes that are in the forecast, so scale's part must come first.
func warnOfSleep(s *run.Schedule, part *forecast.Policy, out *forecast.Forecast) {
	if len(s.Spec.NeedsAwake) > 0 {
		return
	}
	for _, step := range part.Steps {
		if sleeper := out.SleeperAt(s.Namespace, step.Time); sleeper != "" {
			part.Note(fmt.Sprintf("the backup of %s is due while %s sleeps; if it needs that, add it to needsAwake",
				step.Time.In(part.Zone).Format("Mon 2 Jan 15:04"), sleeper))
			return
		}
	}
}

func addDrills(s *run.Schedule, part *forecast.Policy, out *forecast.Forecast) {
	switch {
	case s.DrillInvalid != nil:
		part.Note("its drill is invalid: " + s.DrillInvalid.Error())
	case s.Drill == nil || s.Spec.Suspend || s.Spec.DryRun:
	case s.Drill.Slots == nil:
		part.Note("a drill follows each success")
	default:
		slot := s.Drill.Slots.Next(out.From.Add(-time.Second))
		for count := 0; out.Covers(slot) && count < forecast.MaxSteps; count++ {
			part.Steps = append(part.Steps, forecast.Step{Time: slot, Rule: "drill", What: []string{"restore and check a backup"}})
			slot = s.Drill.Slots.Next(slot)
		}
	}
}

// A backupSimulator takes one schedule through the period, in a world where everything works at once.
type backupSimulator struct {
	schedule *run.Schedule // a copy
	existing []*kinds.Backup
	fates    map[string]forecast.Fate // by name
	part     *forecast.Policy
	out      *forecast.Forecast
	// hasMadeTooMany says that maxNewBackups was reached. It stays true, though the backups are then dropped.
	hasMadeTooMany bool
}

func newBackupSimulator(s *run.Schedule, part *forecast.Policy, out *forecast.Forecast) *backupSimulator {
	simulated := *s
	simulated.BackupSchedule = s.DeepCopy()
	simulated.Spec.DryRun = false
	simulated.Spec.NeedsAwake = nil
	simulated.Hooks, simulated.Status.Hooks = nil, nil
	if hooks := s.Status.Hooks.DeepCopy(); hooks != nil && (hooks.WasHeld || hooks.Phase == v1alpha1.HooksBackingUp) {
		hooks.Phase, hooks.WasHeld = v1alpha1.HooksEnded, true
		simulated.Status.Hooks = hooks
	}
	simulated.Status.Retry = nil
	return &backupSimulator{
		schedule: &simulated, existing: s.Backups, fates: map[string]forecast.Fate{}, part: part, out: out,
	}
}

func (b *backupSimulator) run() error {
	s := b.schedule
	now := b.out.Now
	for passes := 0; !now.IsZero() && now.Before(b.out.Until); passes++ {
		if passes > 2*forecast.MaxSteps { // each slot takes one pass to start its backup, and one to see it end
			return forecast.ErrTooMany
		}
		d := run.Decide(s, now)
		for _, attempt := range d.Create {
			if b.out.Covers(now) {
				what := fmt.Sprintf("create %s %s", s.Resource.Kind, s.NameOf(attempt))
				b.part.Steps = append(b.part.Steps, forecast.Step{Time: now, What: []string{what}})
			}
		}
		if changed := b.apply(d, now); !changed {
			now = instant.Earliest(d.NextSlot, d.NextPruning)
		}
	}
	for _, existing := range b.existing {
		b.part.Fates = append(b.part.Fates, b.fateOf(existing))
	}
	return nil
}

// apply does what was decided, and reports whether that calls for deciding again at the same time.
func (b *backupSimulator) apply(d run.Decision, now time.Time) (changed bool) {
	s := b.schedule
	b.hasMadeTooMany = b.hasMadeTooMany || len(s.Backups) >= len(b.existing)+maxNewBackups
	followsRetention := len(b.existing) > 0 && !b.hasMadeTooMany
	if followsRetention {
		for _, v := range d.Verdicts {
			b.fates[v.Name] = forecast.Fate{Why: v.Reason}
		}
	}
	gone := sets.New[string]()
	for _, removed := range d.Remove {
		gone.Insert(removed.Name)
	}
	for _, pruned := range d.Prune {
		gone.Insert(pruned.Name)
	}
	for name := range gone {
		b.fates[name] = forecast.Fate{Why: b.fates[name].Why, Goes: now}
	}

	var backups []*kinds.Backup
	for _, attempt := range d.Create {
		backups = append(backups, succeededAt(s.NewBackup(attempt, now), now))
	}
	changed = len(d.Create)+len(d.Remove) > 0
	for _, old := range d.Backups {
		// Once retention is no longer followed, the old backups would only cost time.
		if gone.Has(old.Name) || !followsRetention {
			continue
		}
		if old.Outcome == retention.Running {
			old.Backup = succeededAt(*old.Backup, now)
			changed = true
		}
		backups = append(backups, old.Backup)
	}
	s.Backups = backups
	s.Status = *d.Status
	return changed
}

func succeededAt(b kinds.Backup, now time.Time) *kinds.Backup {
	b.Outcome, b.IsHooked = retention.Succeeded, false
	b.Finished = now
	return &b
}

func (b *backupSimulator) fateOf(existing *kinds.Backup) forecast.Fate {
	fate, isJudged := b.fates[existing.Name]
	if !isJudged {
		fate = forecast.Fate{Why: "it is being deleted", Goes: b.out.Now}
	}
	expiresFirst := !existing.Expires.IsZero() && existing.Expires.Before(cmp.Or(fate.Goes, b.out.Until))
	if expiresFirst {
		fate = forecast.Fate{Why: "its own ttl runs out", Goes: instant.Latest(existing.Expires, b.out.Now)}
	}
	fate.Ref = b.schedule.Resource.Ref(b.schedule.Namespace, existing.Name)
	fate.Object = fate.Ref.String()
	return fate
}
