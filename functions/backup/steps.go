package backup

import (
	"cmp"
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file makes the requests for the steps of hooks and drills. They come after all of a namespace's backups, and so delay none.

// mostRounds is enough to create or delete every step. A chain that needs more is left to the next pass.
const mostRounds = 12

// stepWork is what a pass does for one schedule's hooks and drill.
type stepWork struct {
	*scheduleWork
	// failures are the writes that have failed in this pass, by the name of their step.
	failures map[string]step.Seen
}

// repeat has decide store a status and plan a write, and makes that write, for as long as there is one.
func (w *stepWork) repeat(ctx context.Context, decide func(context.Context) (step.Plan, error)) error {
	for range mostRounds {
		plan, err := decide(ctx)
		switch {
		case err != nil || w.pass.Kube.DryRun:
			return err
		case len(plan.Create) > 0:
			w.create(ctx, plan)
		case len(plan.Delete) > 0:
			w.delete(ctx, plan)
		default:
			w.pass.LookAt(plan.Next)
			return nil
		}
	}
	return reconcile.ErrPostponed
}

// store saves the status that goes with a plan. Only the copy whose claim has been stored may create a step.
func (w *stepWork) store(ctx context.Context, changed *v1alpha1.BackupSchedule, news []reconcile.Outcome, plan step.Plan) error {
	wrote, err := w.save(ctx, changed, news)
	if err == nil && !wrote && len(plan.Create) > 0 {
		return reconcile.ErrPostponed
	}
	return err
}

// observe fails only if the API server is unavailable.
func (w *stepWork) observe(ctx context.Context, steps []v1alpha1.StepObject) (all []step.Seen, _ error) {
	for _, s := range steps {
		seen := w.failures[s.Name]
		if seen.Err == nil {
			seen.Objects, seen.Err = w.read(ctx, s)
		}
		if seen.Refused != nil {
			seen.Err = nil // a kind that may not be created may well not be read either
		}
		if w.isOutage(ctx, seen.Err) {
			return nil, seen.Err
		}
		all = append(all, seen)
	}
	return all, nil
}

func (w *stepWork) isOutage(ctx context.Context, err error) bool {
	return kube.IsUnavailable(err) && (ctx.Err() != nil || !w.pass.Kube.IsServing(ctx))
}

func (w *stepWork) read(ctx context.Context, s v1alpha1.StepObject) ([]*fieldpath.Object, error) {
	resource, err := w.pass.Kube.Discover(ctx, schema.FromAPIVersionAndKind(s.APIVersion, s.Kind), "")
	if errors.Is(err, kube.ErrNotInstalled) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var queries []kube.Query
	for _, name := range s.Names() {
		queries = append(queries, resource.Ref(w.stored.Namespace, name).Query())
	}
	found := kube.Gather(ctx, w.pass.Kube, resource, queries, kube.Whole[fieldpath.Object])
	return found.All(), found.Failure(func(error) bool { return true })
}

// create is tried once for each claim. After an error that leaves in doubt whether it has worked, the claim must first run out.
func (w *stepWork) create(ctx context.Context, plan step.Plan) {
	c := w.pass.Kube
	resource, err := c.Discover(ctx, plan.Create[0].GroupVersionKind(), "")
	if err == nil {
		err = policy.CheckPlural(resource, plan.Resource)
	}
	isRefused := err != nil && !kube.IsUnavailable(err) && !apierrors.IsInternalError(err)
	if err == nil {
		for _, later := range plan.TryFirst {
			err = cmp.Or(err, c.TryCreate(ctx, resource, later))
		}
		if err == nil {
			err = kube.Each(c, plan.Create, func(object *unstructured.Unstructured) error { return w.createOne(ctx, resource, object) })
		}
		// Only its words tell a quota from a lasting refusal.
		mayPass := plan.WaitsForQuota && err != nil && strings.Contains(err.Error(), "exceeded quota")
		isRefused = apierrors.IsForbidden(err) && !mayPass || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	}
	if isRefused {
		w.failures[plan.Step] = step.Seen{Refused: err}
	} else if err != nil {
		w.failures[plan.Step] = step.Seen{Err: err}
	}
}

func (w *stepWork) createOne(ctx context.Context, resource kube.Resource, object *unstructured.Unstructured) error {
	err := w.pass.Kube.Create(ctx, resource, object)
	if err == nil {
		logging.FromContext(ctx).Infow("created "+resource.Of(object).String(), "policy", policy.Ref(w.stored).String())
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func (w *stepWork) delete(ctx context.Context, plan step.Plan) {
	how := metav1.DeletePropagationBackground
	if plan.AwaitsPods {
		how = metav1.DeletePropagationForeground
	}
	resource, err := w.pass.Kube.Discover(ctx, plan.Delete[0].GroupVersionKind(), "")
	if err == nil {
		err = kube.Each(w.pass.Kube, plan.Delete, func(object *fieldpath.Object) error {
			err := w.pass.Kube.Delete(ctx, resource.Of(object), kube.VersionOf(object), how)
			if err == nil {
				w.pass.LogDeletion(ctx, resource.Of(object), object.UID, policy.Ref(w.stored), "it is a step that has done its work")
			}
			return err
		})
	}
	if err != nil && !kube.IsStale(err) {
		w.failures[plan.Step] = step.Seen{Err: err}
	}
}
