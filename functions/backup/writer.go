package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/wording"
)

// A writer makes the writes of one decision.
type writer struct {
	Decision
	applied
	pass            *reconcile.Pass
	specIsUnchanged *reconcile.Recheck[bool]
}

func (w *writer) removeAll(ctx context.Context) error {
	removed, err := writeEach(ctx, w, reasonDeleteFailed, w.Remove, func(ctx context.Context, b Judged) error {
		return w.delete(ctx, *b.Backup, "it is in the way of the next: "+w.Describe(b))
	})
	for _, b := range removed {
		message := "removed to make way for the next backup: " + w.Describe(b)
		w.actions = append(w.actions, reconcile.Outcome{Name: "Removed", Warning: true, Slot: b.Slot, Message: message})
	}
	isReal := !w.schedule.Spec.DryRun && !w.pass.Kube.DryRun
	if len(removed) > 0 && isReal {
		return kube.ErrChanged // the way may be clear now
	}
	return err
}

func (w *writer) createAll(ctx context.Context) error {
	s := w.schedule
	created, err := writeEach(ctx, w, reasonCreateFailed, w.Create, w.create)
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
	if created[0].Retry == 0 && !w.hasWaitedToWake { // those are not late for their slot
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
	existing, err := kube.Get[fieldpath.Object](ctx, w.pass.Kube, ref)
	if err != nil {
		return err
	}
	if _, isOwn := w.schedule.identify(existing); isOwn {
		return kube.ErrChanged // another copy was first
	}
	return errors.New("an object of that name exists, which this schedule did not make")
}

// tryTemplate stores nothing, so a schedule that is a dry run does it too.
func (w *writer) tryTemplate(ctx context.Context) error {
	if w.trial == nil {
		return nil
	}
	s := w.schedule
	var err error
	w.pass.Do(ctx, reconcile.Task{
		Apply: func(ctx context.Context) error {
			return w.pass.Kube.TryCreate(ctx, s.Resource, s.build(*w.trial, w.trial.Slot))
		},
		Done: func(result error) { err = result },
	})
	if errors.Is(err, reconcile.ErrPostponed) {
		return err // a status would show the spec as seen, and no later pass would try its template
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		message := "the server would refuse its backups; correct spec.template: " + err.Error()
		w.fault = cmp.Or(w.fault, &reconcile.Health{Reason: reasonTemplateRefused, Message: message})
	}
	return nil
}

// markUnfinished returns kube.ErrChanged once it has labelled a backup, since the decision has that one's old version.
func (w *writer) markUnfinished(ctx context.Context) error {
	marked, err := writeEach(ctx, w, reasonLabelFailed, w.markFirst, w.markOne)
	if len(marked) > 0 && !w.pass.Kube.DryRun {
		return kube.ErrChanged
	}
	return err
}

func (w *writer) markRest(ctx context.Context) error {
	_, err := writeEach(ctx, w, reasonLabelFailed, w.mark, w.markOne)
	return err
}

func (w *writer) pruneAll(ctx context.Context) error {
	pruned, err := writeEach(ctx, w, reasonDeleteFailed, w.Prune, func(ctx context.Context, b Pruning) error {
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
	w.actions = append(w.actions, reconcile.Outcome{Name: "Pruned", Count: len(names), Message: message})
	return err
}

// writeEach makes one write for each item, side by side, and returns the items for which that worked.
// The first refusal becomes the schedule's fault. The error is kube.ErrChanged, or nil.
func writeEach[T any](
	ctx context.Context, w *writer, reason string, items []T, write func(context.Context, T) error,
) (worked []T, err error) {
	if w.schedule.Spec.DryRun {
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
			w.fault = cmp.Or(w.fault, &reconcile.Health{Reason: reason, Message: errs[i].Error()})
		default:
			w.unfinished = true
		}
	}
	return worked, err
}
