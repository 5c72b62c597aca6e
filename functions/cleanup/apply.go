package cleanup

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A result is what came of a verdict. The zero value is an object that was left alone.
type result struct {
	deleted bool
	// wasGone says that someone else deleted the object first.
	wasGone bool
	// announced is the time for which this pass has announced the deletion.
	announced time.Time
	// err is as pass.Task's Done is told it.
	err error
}

// task takes a step for the verdict at that position. After a conflict, the next pass decides anew.
func (n *namespaceWork) task(i int, due step) pass.Task {
	v, outcome := &n.decision.Verdicts[i], &n.results[i]
	return pass.Task{
		Key: string(v.version.UID),
		Apply: func(ctx context.Context) (err error) {
			if due == announce {
				outcome.announced, err = announceDeletion(ctx, n.pass.Env, v)
				return err
			}
			err = deleteObject(ctx, n.pass.Env, v)
			outcome.deleted = err == nil
			outcome.wasGone = apierrors.IsNotFound(err)
			return kube.IgnoreNotFound(err)
		},
		Done: func(err error) { outcome.err = err },
	}
}

func deleteObject(ctx context.Context, env pass.Env, v *Verdict) error {
	if err := checkUnprotected(ctx, env, v.Object); err != nil {
		return err
	}
	p := v.By.Policy
	if err := env.Kube.Delete(ctx, v.ref(), v.version, cmp.Or(p.Spec.PropagationPolicy, metav1.DeletePropagationBackground)); err != nil {
		return err
	}
	env.LogDeletion(ctx, v.ref(), v.version.UID, policy.Ref(p), v.Why())
	return nil
}

// checkUnprotected looks once more at the last moment, since a delete's preconditions cover only the object itself.
func checkUnprotected(ctx context.Context, env pass.Env, o *Object) error {
	if o.kind.protect == nil {
		return nil
	}
	reasons, err := o.kind.protect(ctx, env, []*Object{o})
	if apierrors.IsNotFound(err) || len(reasons) > 0 {
		return kube.ErrChanged // what was not found is a kind, and must not pass for the object
	}
	return err
}

// announceDeletion sets the annotation, posts the Event, and only then sets the label that makes them count.
// So after a crash in between, the next pass starts again, and no object goes that has had only half of its notice.
func announceDeletion(ctx context.Context, env pass.Env, v *Verdict) (time.Time, error) {
	at := v.GoesAt(env.Now().Add(time.Second))
	marked, err := writeAnnouncement(ctx, env.Kube, v.ref(), v.version, new(instant.Format(at)), nil)
	if err != nil {
		return time.Time{}, err
	}
	if err := env.Kube.PostEvent(ctx, expiringEvent(v, at, env.Now())); err != nil {
		return time.Time{}, fmt.Errorf("posting its Event: %w", err)
	}

	at = instant.Latest(at, v.GoesAt(env.Now())) // writes that were slow must not shorten the notice
	text := instant.Format(at)
	if _, err := writeAnnouncement(ctx, env.Kube, v.ref(), marked, &text, new(v.By.seal(v.Object, text))); err != nil {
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

func expiringEvent(v *Verdict, at, now time.Time) kube.Event {
	api := v.kind.resource.TypeMeta()
	extend := fmt.Sprintf("upkeep extend %s/%s", strings.ToLower(v.By.Kind.String()), v.name)
	if v.namespace != "" {
		extend += " -n " + v.namespace
	}
	return kube.Event{
		ID: fmt.Sprintf("%s.%d", v.version.UID, at.Unix()),
		// The Event about a Namespace goes into that, where its team can see it.
		About:  corev1.ObjectReference{APIVersion: api.APIVersion, Kind: api.Kind, Namespace: v.home(), Name: v.name, UID: v.version.UID},
		Reason: "Expiring",
		Message: fmt.Sprintf("%s will delete this at %s, since %s. To put that off: %s --for 3d",
			v.By.Policy, instant.Format(at), v.Why(), extend),
		Warning: true,
		Source:  "upkeep-cleanup",
		Time:    now,
	}
}

// withdrawals remove announcements that no longer hold. One that stays can mislead, but deletes nothing.
func withdrawals(env pass.Env, objects []*Object) []pass.Task {
	var tasks []pass.Task
	for _, o := range objects {
		withdraw := func(ctx context.Context) error {
			log := logging.FromContext(ctx).With("uid", o.version.UID)
			_, err := writeAnnouncement(ctx, env.Kube, o.ref(), o.version, nil, nil)
			if err == nil && !env.Kube.DryRun {
				log.Infof("withdrew the announcement on %s", o)
			} else if err != nil && !kube.IsStale(err) {
				log.Warnw("could not withdraw the announcement on "+o.String(), "error", err)
			}
			return err
		}
		tasks = append(tasks, pass.Task{Key: string(o.version.UID), Apply: withdraw, Done: func(error) {}})
	}
	return tasks
}
