package backup

import (
	"cmp"
	"context"
	"slices"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// The reasons of faults in doing the work.
const (
	reasonCreateFailed    = "CreateFailed"
	reasonDeleteFailed    = "DeleteFailed"
	reasonTemplateRefused = "TemplateRefused"
)

// IsCreateFault reports whether a schedule's fault is that the server refuses its backups.
func IsCreateFault(h pass.Health) bool {
	return h.Reason == reasonCreateFailed || h.Reason == reasonTemplateRefused
}

// scheduleWork is what a pass does for one schedule.
type scheduleWork struct {
	pass     *pass.Pass
	decision Decision
	// stored is the schedule as it was last read or written, or nil if it has gone.
	stored *v1alpha1.BackupSchedule
	// actions are all that was done. They outlast a conflict, to become the last action.
	actions []pass.Outcome
}

// applied is what came of the writes of one decision.
type applied struct {
	actions []pass.Outcome
	created []Attempt
	// fault is the first write that was refused.
	fault *pass.Health
	// unfinished says that some writes are left to another pass, and busy that this is an earlier one.
	unfinished, busy bool
}

func (w *scheduleWork) decide(s *Schedule) {
	now := w.pass.Now()
	w.stored = s.BackupSchedule
	if s.Invalid == nil && s.share.Spend(func() { w.decision = Decide(s, now) }) {
		return
	}
	s.Invalid = cmp.Or(s.Invalid, s.share.Err())
	w.decision = Decide(s, now)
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
	schedules, err := Observe(ctx, w.pass.Env, stored)
	if err != nil {
		return err
	}
	w.decide(schedules[0])
	return nil
}

func (w *scheduleWork) apply(ctx context.Context) error {
	if w.stored == nil {
		return nil
	}
	d := w.decision
	news := d.news
	var result applied
	if d.hasWrites() {
		// The claim, and the outcome of what is about to be deleted, are stored first.
		wrote, err := w.save(ctx, w.withStatus(d.Status), news)
		if err != nil {
			return err
		}
		if wrote {
			news = nil
		}
	}
	if d.hasWrites() || d.trial != nil {
		var err error
		if result, err = w.write(ctx); err != nil {
			return err
		}
		if result.busy && len(result.actions) == 0 {
			return nil // the pass that is at it will say how it went
		}
	}

	d = d.after(result.created)
	changed := w.withStatus(d.Status)
	news = slices.Concat(news, d.describe(changed, result, w.actions))
	w.pass.WakeAt(instant.Earliest(d.NextSlot, d.nextLook))
	if _, err := w.save(ctx, changed, news); err != nil {
		return err
	}
	w.pass.WakeAt(instant.OrZero(changed.Status.NextTime))
	w.pass.WakeAt(instant.EarliestAfter(d.now, instant.OrZero(changed.Status.FreshUntil)))
	return nil
}

func (w *scheduleWork) withStatus(status *v1alpha1.BackupScheduleStatus) *v1alpha1.BackupSchedule {
	changed := w.stored.DeepCopy()
	status.DeepCopyInto(&changed.Status)
	return changed
}

// save stores a status, provided that nobody has written the schedule since it was read.
func (w *scheduleWork) save(ctx context.Context, changed *v1alpha1.BackupSchedule, news []pass.Outcome) (bool, error) {
	wrote, err := w.pass.SaveStatus(ctx, w.stored, changed, news)
	if wrote {
		w.stored = changed
	}
	return wrote, err
}

// write makes the decision's writes, and reports them. It returns an error only if it is time to decide again.
func (w *scheduleWork) write(ctx context.Context) (applied, error) {
	writer := &writer{pass: w.pass, Decision: w.decision}
	err := writer.writeAll(ctx)
	if s := w.decision.schedule; s.Spec.DryRun {
		w.actions = writer.actions
	} else {
		w.pass.ReportAll(ctx, s.BackupSchedule, writer.actions)
		w.actions = append(w.actions, writer.actions...)
	}
	return writer.applied, err
}
