package backup

import (
	"cmp"
	"context"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/clusterwide"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// scheduleWork is what a pass does for one schedule.
type scheduleWork struct {
	pass *reconcile.Pass
	// owner is the cluster policy that keeps the schedule, or nil.
	owner     *clusterwide.Policy
	overrides override.All
	decision  run.Decision
	// stored is the schedule as it was last read or written, or nil if it has gone.
	stored *v1alpha1.BackupSchedule
	// actions are all that was done. They outlast a conflict, to become the last action.
	actions []reconcile.Outcome
	// begun, unless nil, has made the writes of the decision that must be on time, and has yet to make the rest.
	begun *writer
	// isApplied says that the last status is stored. hasStopped says that a task has ended short of that.
	isApplied, hasStopped bool
}

func (w *scheduleWork) decide(s *run.Schedule) {
	now := w.pass.Now()
	w.stored = s.BackupSchedule
	if s.Invalid == nil && s.Budget.Spend(func() { w.decision = run.Decide(s, now) }) {
		return
	}
	s.Invalid = cmp.Or(s.Invalid, s.Budget.Err())
	w.decision = run.Decide(s, now)
}

func (w *scheduleWork) refresh(ctx context.Context) error {
	ref := policy.Ref(w.stored)
	stored, err := policy.List[v1alpha1.BackupSchedule](ctx, w.pass.Kube, ref.Resource, ref.Query())
	if err != nil {
		return err
	}
	if len(stored) == 0 {
		w.stored = nil
		return nil
	}
	if w.owner != nil && stored[0].Object.Generation != w.stored.Generation {
		return reconcile.ErrPostponed // the next pass compares the edit with the cluster policy
	}
	seen, err := observeWhole(ctx, w.pass.Env, stored)
	if err != nil {
		return err
	}
	w.overrides = seen.overrides
	w.decide(seen.schedules[0])
	return nil
}

// applyWhatIsDue puts off the last status until all schedules have their backups, except in two cases.
// A drill needs that status before it starts. Pruning must come right after the claim, which fails if the schedule was edited.
func (w *scheduleWork) applyWhatIsDue(ctx context.Context) error {
	if w.stored != nil && w.pass.Now().Sub(w.decision.Now) > time.Second {
		w.decide(w.decision.Schedule) // a lease counts from its decision, which must not be older than the turn
	}
	if w.stored == nil || w.hasDrill() || len(w.decision.Prune) > 0 {
		return w.apply(ctx)
	}
	if err := w.begin(ctx); err != nil {
		return err
	}
	if len(w.begun.Created) == 0 {
		return w.apply(ctx)
	}
	return nil
}

// begin stores the outcome of what is about to be deleted or left behind, and the claim. It then creates the backups.
func (w *scheduleWork) begin(ctx context.Context) error {
	begun := &writer{pass: w.pass, Decision: w.decision}
	begun.rechecks = []reconcile.Check{w.recheckSpec().Get, w.overrides.StillAllows(w.stored.Namespace, override.Backup)}
	if err := begun.markUnfinished(ctx); err != nil {
		return err
	}
	if begun.HasWrites() {
		wrote, err := w.save(ctx, w.withStatus(begun.Status), begun.News)
		if err != nil {
			return err
		}
		if wrote {
			begun.News = nil
		}
	}
	if err := w.write(ctx, begun, begun.removeAll, begun.createAll); err != nil {
		return err
	}
	w.begun = begun
	return nil
}

// apply does all that is left of the decision.
func (w *scheduleWork) apply(ctx context.Context) error {
	if w.stored == nil || w.isApplied {
		return nil
	}
	if w.begun == nil {
		if err := w.begin(ctx); err != nil {
			return err
		}
	}
	begun := w.begun
	w.begun = nil
	if err := w.write(ctx, begun, begun.markRest, begun.pruneAll, begun.tryTemplate); err != nil {
		return err
	}

	d := w.decision.After(begun.Created)
	changed := w.withStatus(d.Status)
	news := slices.Concat(begun.News, d.Conclude(changed, begun.Applied, w.actions))
	if _, err := w.save(ctx, changed, news); err != nil {
		w.pass.LookAt(instant.Earliest(d.NextSlot, d.NextLook))
		return err
	}
	w.isApplied = true
	staleAt := instant.EarliestAfter(d.Now, instant.OrZero(changed.Status.FreshUntil))
	w.pass.LookAt(instant.Earliest(d.NextSlot, d.NextLook, instant.OrZero(changed.Status.NextTime), staleAt))
	return nil
}

func (w *scheduleWork) withStatus(status *v1alpha1.BackupScheduleStatus) *v1alpha1.BackupSchedule {
	changed := new(*w.stored) // the spec is shared, since nothing changes it
	changed.Status = *status.DeepCopy()
	return changed
}

// save stores a status, provided that nobody has written the schedule since it was read.
func (w *scheduleWork) save(ctx context.Context, changed *v1alpha1.BackupSchedule, news []reconcile.Outcome) (bool, error) {
	wrote, err := w.pass.SaveStatus(ctx, w.stored, changed, news)
	if wrote {
		w.stored = changed
	}
	return wrote, err
}

// write takes some of a writer's steps, and reports what they did. It returns an error only if it is time to decide again.
func (w *scheduleWork) write(ctx context.Context, by *writer, steps ...func(context.Context) error) (err error) {
	before := len(by.Actions)
	for _, step := range steps {
		if err = step(ctx); err != nil {
			break
		}
	}
	if s := w.decision.Schedule; !s.Spec.DryRun {
		w.pass.ReportAll(ctx, s.BackupSchedule, by.Actions[before:])
		w.actions = append(w.actions, by.Actions[before:]...)
	} else if by.HasWrites() || by.Trial != nil {
		w.actions = by.Actions
	}
	return err
}
