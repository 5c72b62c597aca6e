package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// The reasons of faults in doing the work.
const (
	reasonCreateFailed = "CreateFailed"
	reasonDeleteFailed = "DeleteFailed"
)

// IsCreateFault reports whether a schedule's fault is that the server refuses its backups.
func IsCreateFault(h pass.Health) bool {
	return h.Reason == reasonCreateFailed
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

// A writer makes the writes of one decision.
type writer struct {
	Decision
	applied
	pass *pass.Pass
}

func (w *writer) writeAll(ctx context.Context) error {
	for _, step := range []func(context.Context) error{w.removeAll, w.createAll, w.disownAll, w.pruneAll} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) removeAll(ctx context.Context) error {
	removed, err := writeEach(ctx, w, reasonDeleteFailed, w.Remove, Judged.key, func(ctx context.Context, b Judged) error {
		return w.schedule.delete(ctx, w.pass.Kube, b.Backup)
	})
	for _, b := range removed {
		message := "removed to make way for the next backup: " + w.DescribeFailure(b)
		w.actions = append(w.actions, pass.Outcome{Name: "Removed", Warning: true, Slot: b.Slot, Message: message})
	}
	isReal := !w.schedule.Spec.DryRun && !w.pass.Kube.DryRun
	if len(removed) > 0 && isReal {
		return kube.ErrChanged // the way may be clear now
	}
	return err
}

func (w *writer) createAll(ctx context.Context) error {
	s := w.schedule
	key := func(a Attempt) string { return string(s.UID) + "/" + a.Claim }
	created, err := writeEach(ctx, w, reasonCreateFailed, w.Create, key, w.create)
	if len(created) == 0 {
		return err
	}
	var names []string
	for _, a := range created {
		names = append(names, s.NameOf(a))
	}
	outcome := pass.Outcome{
		Name:    "Created",
		Count:   len(names),
		Slot:    created[0].Slot,
		Message: fmt.Sprintf("created %s %s", s.Resource.Kind, wording.FirstFew(names, ", ")),
	}
	if created[0].Retry == 0 { // a retry is not late for its slot
		outcome.Done = w.pass.Now()
	}
	w.actions = append(w.actions, outcome)
	if !s.Spec.DryRun {
		w.created = created
	}
	return err
}

func (w *writer) create(ctx context.Context, a Attempt) error {
	s := w.schedule
	ref := s.Resource.Ref(s.Namespace, s.NameOf(a))
	err := w.pass.Kube.Create(ctx, s.Resource, s.build(a, w.now))
	if apierrors.IsAlreadyExists(err) {
		err = w.explainExisting(ctx, ref)
	}
	if err != nil {
		return fmt.Errorf("creating %s: %w", ref, err)
	}
	return nil
}

func (w *writer) explainExisting(ctx context.Context, ref kube.Ref) error {
	existing, err := kube.Get[object](ctx, w.pass.Kube, ref)
	if err != nil {
		return err
	}
	if _, isOwn := w.schedule.identify(existing); isOwn {
		return kube.ErrChanged // another copy was first
	}
	return errors.New("an object of that name exists, which this schedule did not make")
}

func (w *writer) disownAll(ctx context.Context) error {
	_, err := writeEach(ctx, w, reasonDeleteFailed, w.Disown, Judged.key, func(ctx context.Context, b Judged) error {
		return w.schedule.disown(ctx, w.pass.Kube, b.Backup)
	})
	return err
}

func (w *writer) pruneAll(ctx context.Context) error {
	pruned, err := writeEach(ctx, w, reasonDeleteFailed, w.Prune, Pruning.key, func(ctx context.Context, b Pruning) error {
		return w.schedule.delete(ctx, w.pass.Kube, b.Backup)
	})
	if len(pruned) == 0 {
		return err
	}
	var names []string
	for _, b := range pruned {
		names = append(names, fmt.Sprintf("%s (%s)", b.Name, b.Reason))
	}
	message := fmt.Sprintf("pruned %s: %s", wording.Count(len(names), "backup"), wording.FirstFew(names, "; "))
	w.actions = append(w.actions, pass.Outcome{Name: "Pruned", Count: len(names), Message: message})
	return err
}

func (b Judged) key() string {
	return string(b.version.UID)
}

// writeEach makes one write for each item, side by side, and returns the items for which that worked.
// The first refusal becomes the schedule's fault. The error is kube.ErrChanged, or nil.
func writeEach[T any](
	ctx context.Context, w *writer, reason string, items []T, key func(T) string, write func(context.Context, T) error,
) (worked []T, err error) {
	if w.schedule.Spec.DryRun {
		return items, nil
	}
	errs := make([]error, len(items))
	var tasks []pass.Task
	for i, item := range items {
		tasks = append(tasks, pass.Task{
			Key: key(item),
			Apply: func(ctx context.Context) error {
				errs[i] = write(ctx, item)
				if kube.IsUnavailable(errs[i]) {
					return errs[i]
				}
				return nil // a conflict is for the whole schedule to decide again, and not for this one write
			},
			Done: func(err error) { errs[i] = cmp.Or(err, errs[i]) },
		})
	}
	release := w.pass.Do(ctx, tasks)
	release()

	for i, item := range items {
		switch {
		case errs[i] == nil:
			worked = append(worked, item)
		case errors.Is(errs[i], kube.ErrChanged):
			err = kube.ErrChanged
		case pass.IsFault(errs[i]):
			w.fault = cmp.Or(w.fault, &pass.Health{Reason: reason, Message: errs[i].Error()})
		default:
			w.unfinished = true
			w.busy = w.busy || errors.Is(errs[i], pass.ErrBusy)
		}
	}
	return worked, err
}
