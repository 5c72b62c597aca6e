package backup

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// delete removes a backup, provided that it and its schedule are as they were read, and no freeze has begun.
func (w *writer) delete(ctx context.Context, b kinds.Backup, reason string) error {
	s := w.Schedule
	ref := s.Resource.Ref(s.Namespace, b.Name)
	err := reconcile.WriteIfUnchanged(ctx, w.pass.Kube, w.rechecks, func(c *kube.Client) error { return s.DeleteBackup(ctx, c, b) })
	if err != nil {
		return describeError("deleting", ref, err)
	}
	w.pass.LogDeletion(ctx, ref, b.Version.UID, policy.Ref(s), reason)
	return nil
}

// recheckSpec finds out whether the schedule, or its cluster policy, has been edited, suspended or deleted since it was read.
func (w *scheduleWork) recheckSpec() *reconcile.Recheck[bool] {
	policies := []policy.Policy{w.decision.Schedule}
	if w.owner != nil {
		policies = append(policies, w.owner)
	}
	return reconcile.NewRecheck(func(ctx context.Context) (bool, error) {
		for _, read := range policies {
			current, err := kube.Find[kube.Metadata](ctx, w.pass.Kube, policy.Ref(read))
			if current == nil || current.UID != read.GetUID() || current.Generation != read.GetGeneration() || current.DeletionTimestamp != nil {
				return false, err
			}
		}
		return true, nil
	})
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
