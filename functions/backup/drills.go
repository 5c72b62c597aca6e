package backup

import (
	"context"
	"fmt"
	"slices"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/drill"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

func (w *scheduleWork) hasDrill() bool {
	return w.stored != nil && (w.stored.Spec.Drill != nil || w.stored.Status.Drill != nil)
}

func (w *stepWork) applyDrill(ctx context.Context) error {
	if !w.hasDrill() {
		return nil
	}
	return w.repeat(ctx, func(ctx context.Context) (step.Plan, error) {
		situation, err := w.observeDrill(ctx)
		if err != nil {
			return step.Plan{}, err
		}
		d := drill.Decide(situation, w.pass.Now())
		return d.Plan, w.recordDrill(ctx, d)
	})
}

func (w *stepWork) observeDrill(ctx context.Context) (situation drill.Situation, err error) {
	situation = w.decision.Schedule.DrillSituation(w.stored)
	if w.stored.Status.Drill == nil || w.stored.Status.Drill.Run == nil {
		return situation, nil
	}
	run := w.stored.Status.Drill.Run
	if situation.Steps, err = w.observe(ctx, run.Steps); len(situation.Steps) == 0 {
		return situation, err
	}
	last := &situation.Steps[len(run.Steps)-1]
	if run.Phase == v1alpha1.DrillRunning && slices.ContainsFunc(last.Objects, drill.IsCompletedRestore) {
		situation.Restored, last.Err = kinds.ObserveRestored(ctx, w.pass.Kube, last.Objects[0])
		if w.isOutage(ctx, last.Err) {
			return situation, last.Err
		}
	}
	return situation, nil
}

// recordDrill labels the backups that have passed while the status still keeps them from being pruned, and then stores the status.
func (w *stepWork) recordDrill(ctx context.Context, d drill.Decision) error {
	news := d.News
	err := kube.Each(w.pass.Kube, d.Verify, func(name string) error { return w.labelVerified(ctx, name) })
	if kube.IsStale(err) || kube.IsUnavailable(err) {
		return err
	}
	if err != nil { // the drill must end all the same, and lastVerified keeps the backup
		news = append(news, reconcile.Warned(fmt.Sprintf("backup %s has passed its drill, but cannot be labelled so: %v", d.Verify[0], err)))
	}
	changed := w.withStatus(d.Status)
	if len(d.News) > 0 {
		reconcile.RecordAction(changed.Common(), d.News[len(d.News)-1].Message, w.pass.Now())
	}
	return w.store(ctx, changed, news, d.Plan)
}

func (w *stepWork) labelVerified(ctx context.Context, name string) error {
	s := w.decision.Schedule
	for _, b := range s.Backups {
		if b.Name == name && !b.HasVerifiedLabel {
			patch := kube.PatchOf(b.Version)
			patch.Metadata.Labels = map[string]*string{v1alpha1.LabelVerified: new("true")}
			return w.pass.Kube.Patch(ctx, s.Resource.Ref(s.Namespace, name), patch, nil)
		}
	}
	return nil
}
