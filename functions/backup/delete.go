package backup

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// delete removes a backup in the way of its kind, provided that it and its schedule are as they were read.
func (w *writer) delete(ctx context.Context, b Backup, reason string) error {
	s := w.schedule
	ref := s.Resource.Ref(s.Namespace, b.Name)
	remove := s.kind.delete
	if remove == nil {
		remove = deleteObject
	}
	if err := reconcile.RequireUnchanged(ctx, w.specIsUnchanged); err != nil {
		return err
	}
	if err := remove(ctx, w.pass.Kube, ref, b); err != nil {
		return describeError("deleting", ref, err)
	}
	w.pass.LogDeletion(ctx, ref, b.version.UID, policy.Ref(s), reason)
	return nil
}

// recheckSpec finds out whether a schedule has been edited, suspended or deleted since it was read.
func recheckSpec(c *kube.Client, s *Schedule) *reconcile.Recheck[bool] {
	return reconcile.NewRecheck(func(ctx context.Context) (bool, error) {
		current, err := kube.Find[kube.Metadata](ctx, c, policy.Ref(s))
		if current == nil {
			return false, err
		}
		return current.UID == s.UID && current.Generation == s.Generation && current.DeletionTimestamp == nil, nil
	})
}

func deleteObject(ctx context.Context, c *kube.Client, ref kube.Ref, b Backup) error {
	return c.Delete(ctx, ref, b.version, metav1.DeletePropagationBackground)
}

func deleteJob(ctx context.Context, c *kube.Client, ref kube.Ref, b Backup) error {
	if b.Outcome != retention.Running {
		return deleteObject(ctx, c, ref, b)
	}
	// The Job stays until its pods have stopped, and the next backup waits for that.
	return c.Delete(ctx, ref, b.version, metav1.DeletePropagationForeground)
}

// checkUnchanged stands in for a precondition where a backup's data goes by writes to other objects.
func checkUnchanged(ctx context.Context, c *kube.Client, ref kube.Ref, b Backup) error {
	current, err := kube.Get[metav1.PartialObjectMetadata](ctx, c, ref)
	if err != nil {
		return err
	}
	if kube.VersionOf(current) != b.version {
		return kube.ErrChanged
	}
	return nil
}

func describeError(doing string, ref kube.Ref, err error) error {
	if err == nil {
		return nil
	}
	if kube.IsStale(err) || apierrors.IsAlreadyExists(err) {
		return kube.ErrChanged
	}
	return fmt.Errorf("%s %s: %w", doing, ref, err)
}
