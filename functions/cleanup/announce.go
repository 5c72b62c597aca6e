package cleanup

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file writes and withdraws announcements.

// announceDeletion sets the annotation, posts the Event, and only then sets the label that makes them count.
// So after a crash in between, the next pass starts again, and no object goes that has had only half of its notice.
func announceDeletion(ctx context.Context, env reconcile.Env, v *verdict.Verdict) (time.Time, error) {
	at := v.GoesAt(env.Now().Add(time.Second))
	marked, err := writeAnnouncement(ctx, env.Kube, v.Ref(), v.Version, new(instant.Format(at)), nil)
	if err != nil {
		return time.Time{}, err
	}
	if err := env.Kube.PostEvent(ctx, expiringEvent(v, at, env.Now())); err != nil {
		return time.Time{}, fmt.Errorf("posting its Event: %w", err)
	}

	written := instant.Format(at)
	at = instant.Latest(at, v.GoesAt(env.Now())) // writes that were slow must not shorten the notice
	text := instant.Format(at)
	err = reconcile.Repeat(apierrors.IsConflict, func() error {
		_, err := writeAnnouncement(ctx, env.Kube, v.Ref(), marked, &text, new(v.By.Seal(v.Object, text)))
		if !apierrors.IsConflict(err) {
			return err
		}
		// A controller may answer the annotation with a status. Whether the object goes is decided anew in any case.
		current, readErr := kube.Find[kube.Metadata](ctx, env.Kube, v.Ref())
		if current == nil || current.UID != marked.UID || current.Annotations[v1alpha1.AnnotationDeletingAt] != written {
			return cmp.Or(readErr, kube.ErrChanged)
		}
		marked = kube.VersionOf(current)
		return err
	})
	if err != nil {
		return time.Time{}, err
	}
	env.LogChange(ctx, fmt.Sprintf("%s: %s is %s", v.Object, v1alpha1.AnnotationDeletingAt, text), policy.Ref(v.By.Policy), v.Why())
	return at, nil
}

// writeAnnouncement removes what it is given as nil.
func writeAnnouncement(
	ctx context.Context, c *kube.Client, ref kube.Ref, read kube.Version, deletingAt, seal *string,
) (kube.Version, error) {
	patch := kube.PatchOf(read)
	patch.Metadata.Annotations = map[string]*string{v1alpha1.AnnotationDeletingAt: deletingAt}
	patch.Metadata.Labels = map[string]*string{v1alpha1.LabelAnnounced: seal}
	var written kube.Metadata
	err := c.Patch(ctx, ref, patch, &written)
	return kube.VersionOf(&written), err
}

func expiringEvent(v *verdict.Verdict, at, now time.Time) kube.Event {
	api := v.Kind.Resource.TypeMeta()
	return kube.Event{
		ID: fmt.Sprintf("%s.%d", v.Version.UID, at.Unix()),
		// The Event about a Namespace goes into that, where its team can see it.
		About:   corev1.ObjectReference{APIVersion: api.APIVersion, Kind: api.Kind, Namespace: v.Home(), Name: v.Name, UID: v.Version.UID},
		Reason:  "Expiring",
		Message: fmt.Sprintf("%s will delete this at %s, since %s. %s", v.By.Policy, instant.Format(at), v.Why(), v.HowToExtend()),
		Warning: true,
		Source:  "upkeep-cleanup",
		Time:    now,
	}
}

// withdrawals remove announcements that no longer hold. One that stays can mislead, but deletes nothing.
func withdrawals(env reconcile.Env, objects []*kinds.Object) []reconcile.Task {
	var tasks []reconcile.Task
	for _, o := range objects {
		withdraw := func(ctx context.Context) error {
			log := logging.FromContext(ctx).With("uid", o.Version.UID)
			_, err := writeAnnouncement(ctx, env.Kube, o.Ref(), o.Version, nil, nil)
			if err == nil && !env.Kube.DryRun {
				log.Infof("withdrew the announcement on %s", o)
			} else if err != nil && !kube.IsStale(err) {
				log.Warnw("could not withdraw the announcement on "+o.String(), "error", err)
			}
			return err
		}
		tasks = append(tasks, reconcile.Task{Apply: withdraw})
	}
	return tasks
}
