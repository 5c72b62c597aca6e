package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/wording"
)

// A writer makes the writes of one decision.
type writer struct {
	run.Decision
	run.Applied
	pass *reconcile.Pass
	// rechecks come before each deletion.
	rechecks []reconcile.Check
}

func (w *writer) removeAll(ctx context.Context) error {
	removed, err := writeEach(ctx, w, run.ReasonDeleteFailed, w.Remove, func(ctx context.Context, b run.Judged) error {
		return w.delete(ctx, *b.Backup, "it is in the way of the next: "+w.Describe(b))
	})
	for _, b := range removed {
		message := "removed to make way for the next backup: " + w.Describe(b)
		w.Actions = append(w.Actions, reconcile.Outcome{Name: "Removed", Warning: true, Slot: b.Slot, Message: message})
	}
	isReal := !w.Schedule.Spec.DryRun && !w.pass.Kube.DryRun
	if len(removed) > 0 && isReal {
		return kube.ErrChanged // the way may be clear now
	}
	return err
}

func (w *writer) createAll(ctx context.Context) error {
	s := w.Schedule
	created, err := writeEach(ctx, w, run.ReasonCreateFailed, w.Create, w.create)
	if len(created) == 0 {
		return err
	}
	var names []string
	for _, a := range created {
		names = append(names, s.NameOf(a))
	}
	outcome := reconcile.Outcome{
		Name:    "Created",
		Count:   len(names),
		Slot:    created[0].Slot,
		Message: fmt.Sprintf("created %s %s", s.Resource.Kind, wording.FirstFew(names, ", ")),
	}
	if created[0].Retry == 0 && !w.HasWaited { // those are not late for their slot
		outcome.Done = w.pass.Now()
	}
	w.Actions = append(w.Actions, outcome)
	if !s.Spec.DryRun {
		w.Created = created
	}
	return err
}

func (w *writer) create(ctx context.Context, a kinds.Attempt) error {
	s := w.Schedule
	ref := s.Resource.Ref(s.Namespace, s.NameOf(a))
	err := w.pass.Kube.Create(ctx, s.Resource, s.Build(a, w.Now))
	if apierrors.IsAlreadyExists(err) {
		err = w.explainExisting(ctx, ref)
	}
	if err != nil {
		return fmt.Errorf("creating %s: %w", ref, err)
	}
	return nil
}

func (w *writer) explainExisting(ctx context.Context, ref kube.Ref) error {
	existing, err := kube.Get[fieldpath.Object](ctx, w.pass.Kube, ref)
	if err != nil {
		return err
	}
	if _, isOwn := w.Schedule.Identify(existing); isOwn {
		return kube.ErrChanged // another copy was first
	}
	return errors.New("an object of that name exists, which this schedule did not make")
}

// tryTemplate stores nothing, so a schedule that is a dry run does it too.
func (w *writer) tryTemplate(ctx context.Context) error {
	if w.Trial == nil {
		return nil
	}
	s := w.Schedule
	var err error
	w.pass.Do(ctx, reconcile.Task{
		Apply: func(ctx context.Context) error {
			return w.pass.Kube.TryCreate(ctx, s.Resource, s.Build(*w.Trial, w.Trial.Slot))
		},
		Done: func(result error) { err = result },
	})
	if errors.Is(err, reconcile.ErrPostponed) {
		return err // a status would show the spec as seen, and no later pass would try its template
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		message := "the server would refuse its backups; correct spec.template: " + err.Error()
		w.Fault = cmp.Or(w.Fault, &reconcile.Health{Reason: run.ReasonTemplateRefused, Message: message})
	}
	return nil
}

// markUnfinished returns kube.ErrChanged once it has labelled a backup, since the decision has that one's old version.
func (w *writer) markUnfinished(ctx context.Context) error {
	marked, err := writeEach(ctx, w, run.ReasonLabelFailed, w.MarkFirst, w.markOne)
	if len(marked) > 0 && !w.pass.Kube.DryRun {
		return kube.ErrChanged
	}
	return err
}

func (w *writer) markRest(ctx context.Context) error {
	_, err := writeEach(ctx, w, run.ReasonLabelFailed, w.Mark, w.markOne)
	return err
}

func (w *writer) pruneAll(ctx context.Context) error {
	pruned, err := writeEach(ctx, w, run.ReasonDeleteFailed, w.Prune, func(ctx context.Context, b run.Pruning) error {
		return w.delete(ctx, *b.Backup, b.Reason)
	})
	if len(pruned) == 0 {
		return err
	}
	var names []string
	for _, b := range pruned {
		names = append(names, fmt.Sprintf("%s (%s)", b.Name, b.Reason))
	}
	message := fmt.Sprintf("pruned %s: %s", wording.Count(len(names), "backup"), wording.FirstFew(names, "; "))
	w.Actions = append(w.Actions, reconcile.Outcome{Name: "Pruned", Count: len(names), Message: message})
	return err
}

// writeEach makes one write for each item, side by side, and returns the items for which that worked.
// The first refusal becomes the schedule's fault. The error is kube.ErrChanged, or nil.
func writeEach[T any](
	ctx context.Context, w *writer, reason string, items []T, write func(context.Context, T) error,
) (worked []T, err error) {
	if w.Schedule.Spec.DryRun {
		return items, nil
	}
	errs := make([]error, len(items))
	var tasks []reconcile.Task
	for i, item := range items {
		tasks = append(tasks, reconcile.Task{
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
	w.pass.Do(ctx, tasks...)

	for i, item := range items {
		switch {
		case errs[i] == nil:
			worked = append(worked, item)
		case errors.Is(errs[i], kube.ErrChanged):
			err = kube.ErrChanged
		case reconcile.IsFault(errs[i]):
			w.Fault = cmp.Or(w.Fault, &reconcile.Health{Reason: reason, Message: errs[i].Error()})
		default:
			w.Unfinished = true
		}
	}
	return worked, err
}

func (w *writer) markOne(ctx context.Context, m run.Marking) error {
	s := w.Schedule
	patch := kube.PatchOf(m.Version)
	patch.Metadata.Labels = m.Labels
	if m.Disown {
		patch.Metadata.Owners = new(slices.DeleteFunc(slices.Clone(m.Owners), s.Is))
	}
	ref := s.Resource.Ref(s.Namespace, m.Name)
	return describeError("labelling", ref, w.pass.Kube.Patch(ctx, ref, patch, nil))
}
