package cleanup

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A result is what came of a verdict. The zero value is an object that was left alone.
type result struct {
	deleted bool
	// wasGone says that someone else deleted the object first.
	wasGone bool
	// announced is the time for which this pass has announced the deletion.
	announced time.Time
	// err is as reconcile.Task's Done is told it.
	err error
	// isReported says that a summary has had its deletion, or its announcement.
	isReported bool
}

// task takes a step for the verdict at that position. After a conflict, the next pass decides anew.
func (n *namespaceWork) task(i int, due verdict.Step) reconcile.Task {
	v, outcome := &n.decision.Verdicts[i], &n.results[i]
	if v.Kind.Protect != nil && n.protections[v.Kind] == nil {
		n.protections[v.Kind] = n.recheckProtection(v.Kind)
	}
	return reconcile.Task{
		Apply: func(ctx context.Context) (err error) {
			if due == verdict.Announce {
				outcome.announced, err = announceDeletion(ctx, n.pass.Env, v)
				return err
			}
			checks := append([]reconcile.Check{isUnprotected(n.protections[v.Kind], v.Object), isStillIdle(n.pass.Kube, v)}, n.rechecks...)
			return reconcile.WriteIfUnchanged(ctx, n.pass.Kube, checks, func(c *kube.Client) error {
				err := n.delete(ctx, c, v)
				outcome.deleted, outcome.wasGone = err == nil, apierrors.IsNotFound(err)
				return kube.IgnoreNotFound(err)
			})
		},
		Done: func(err error) { outcome.err = err },
	}
}

// dryRunTask only logs, since a status names just the first few.
func (n *namespaceWork) dryRunTask(v verdict.Verdict) reconcile.Task {
	return reconcile.Task{Apply: func(ctx context.Context) error {
		n.pass.LogPlannedDeletion(ctx, v.Ref(), v.Version.UID, policy.Ref(v.By.Policy), v.GoesAt(n.now), v.Why())
		return nil
	}}
}

func (n *namespaceWork) delete(ctx context.Context, c *kube.Client, v *verdict.Verdict) error {
	p := v.By.Policy
	if err := c.Delete(ctx, v.Ref(), v.Version, cmp.Or(p.Spec.PropagationPolicy, metav1.DeletePropagationBackground)); err != nil {
		return err
	}
	n.pass.LogDeletion(ctx, v.Ref(), v.Version.UID, policy.Ref(p), v.Why())
	return nil
}
