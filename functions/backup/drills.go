package backup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/drill"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file makes the requests of a drill. They come after all of a namespace's backups, and so delay none.

// mostRounds is enough to create or delete every step. A drill that needs more is left to the next pass.
const mostRounds = 12

// drillWork is what a pass does for one schedule's drill.
type drillWork struct {
	*scheduleWork
	// failures are the writes that have failed in this pass, by the name of their step's object.
	failures map[string]drill.Seen
}

func (w *scheduleWork) hasDrill() bool {
	return w.stored != nil && (w.stored.Spec.Drill != nil || w.stored.Status.Drill != nil)
}

// apply decides again after each write, for as long as that leads to another.
func (w *drillWork) apply(ctx context.Context) error {
	if !w.hasDrill() {
		return nil
	}
	for range mostRounds {
		situation, err := w.observe(ctx)
		if err != nil {
			return err
		}
		d := drill.Decide(situation, w.pass.Now())
		if err := w.record(ctx, d); err != nil {
			return err
		}
		switch {
		case w.pass.Kube.DryRun:
			return nil
		case d.Create != nil:
			w.create(ctx, d)
		case d.Delete != nil:
			w.delete(ctx, d.Status.Drill.Run, *d.Delete, situation.Steps[*d.Delete].Object)
		default:
			w.pass.LookAt(d.Next)
			return nil
		}
	}
	return reconcile.ErrPostponed
}

// observe reads the steps after the status that names them, so that one which is missing has really gone.
func (w *drillWork) observe(ctx context.Context) (drill.Situation, error) {
	situation := w.decision.Schedule.DrillSituation(w.stored)
	for _, step := range stepsOf(w.stored) {
		seen, hasFailed := w.failures[step.Name]
		if !hasFailed {
			seen.Object, seen.Err = w.read(ctx, step)
		}
		if seen.Object != nil && w.stored.Status.Drill.Run.Phase == v1alpha1.DrillRunning && drill.IsCompletedRestore(seen.Object) {
			seen.Restored, seen.Err = kinds.ObserveRestored(ctx, w.pass.Kube, seen.Object)
		}
		if kube.IsUnavailable(seen.Err) && (ctx.Err() != nil || !w.pass.Kube.IsServing(ctx)) {
			return situation, seen.Err
		}
		situation.Steps = append(situation.Steps, seen)
	}
	return situation, nil
}

func stepsOf(s *v1alpha1.BackupSchedule) []v1alpha1.DrillObject {
	if s.Status.Drill == nil || s.Status.Drill.Run == nil {
		return nil
	}
	return s.Status.Drill.Run.Steps
}

func (w *drillWork) resourceOf(ctx context.Context, apiVersion, kind string) (kube.Resource, error) {
	return w.pass.Kube.Discover(ctx, schema.FromAPIVersionAndKind(apiVersion, kind), "")
}

func (w *drillWork) read(ctx context.Context, step v1alpha1.DrillObject) (*fieldpath.Object, error) {
	resource, err := w.resourceOf(ctx, step.APIVersion, step.Kind)
	if errors.Is(err, kube.ErrNotInstalled) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return kube.Find[fieldpath.Object](ctx, w.pass.Kube, resource.Ref(w.stored.Namespace, step.Name))
}

// record labels a backup that has passed while the status still keeps it from being pruned, and then stores the status.
func (w *drillWork) record(ctx context.Context, d drill.Decision) error {
	news := d.News
	if d.Verify != "" {
		err := w.label(ctx, d.Verify)
		if kube.IsStale(err) || kube.IsUnavailable(err) {
			return err
		}
		if err != nil { // the drill must end all the same, and lastVerified keeps the backup
			news = append(news, reconcile.Warned(fmt.Sprintf("backup %s has passed its drill, but cannot be labelled so: %v", d.Verify, err)))
		}
	}
	changed := w.withStatus(d.Status)
	if len(d.News) > 0 {
		changed.Status.LastAction = reconcile.NewAction(d.News[len(d.News)-1].Message, w.pass.Now())
	}
	wrote, err := w.save(ctx, changed, news)
	if err == nil && !wrote && d.Create != nil {
		return reconcile.ErrPostponed // only the copy whose claim has been stored may create a step
	}
	return err
}

func (w *drillWork) label(ctx context.Context, name string) error {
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

// create is tried once for each claim. After an error that leaves in doubt whether it has worked, the claim must first run out.
func (w *drillWork) create(ctx context.Context, d drill.Decision) {
	template := d.Create.Template
	object := d.Create.Build(w.stored, d.Status.Drill.Run.Name, d.Restores)
	resource, err := w.resourceOf(ctx, template.APIVersion, template.Kind)
	if err == nil {
		err = policy.CheckPlural(resource, template.Resource)
	}
	isRefused := err != nil && !kube.IsUnavailable(err) && !apierrors.IsInternalError(err)
	if err == nil {
		err = w.pass.Kube.Create(ctx, resource, object)
		// The last drill's objects count against a quota until they are gone. Only its words tell that from a lasting refusal.
		isOverQuota := err != nil && strings.Contains(err.Error(), "exceeded quota")
		isRefused = apierrors.IsForbidden(err) && !isOverQuota || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	}
	switch {
	case isRefused:
		w.failures[object.GetName()] = drill.Seen{Refused: err}
	case err == nil:
		logging.FromContext(ctx).Infow("created "+resource.Of(object).String(), "policy", policy.Ref(w.stored).String())
	case !apierrors.IsAlreadyExists(err):
		w.failures[object.GetName()] = drill.Seen{Err: err}
	}
}

func (w *drillWork) delete(ctx context.Context, run *v1alpha1.DrillRun, i int, object *fieldpath.Object) {
	step := run.Steps[i]
	resource, err := w.resourceOf(ctx, step.APIVersion, step.Kind)
	if err == nil {
		err = w.pass.Kube.Delete(ctx, resource.Of(object), kube.VersionOf(object), metav1.DeletePropagationBackground)
	}
	if err == nil {
		w.pass.LogDeletion(ctx, resource.Of(object), object.UID, policy.Ref(w.stored), "its drill has ended")
	} else if !kube.IsStale(err) {
		w.failures[step.Name] = drill.Seen{Err: err}
	}
}
