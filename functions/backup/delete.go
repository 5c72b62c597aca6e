package backup

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// delete removes a backup in the way of its kind, provided that it is as it was read.
func (w *writer) delete(ctx context.Context, b Backup, reason string) error {
	s := w.schedule
	ref := s.Resource.Ref(s.Namespace, b.Name)
	remove := s.kind.delete
	if remove == nil {
		remove = deleteObject
	}
	if err := remove(ctx, w.pass.Kube, ref, b); err != nil {
		return describeError("deleting", ref, err)
	}
	w.pass.LogDeletion(ctx, ref, b.version.UID, policy.Ref(s), reason)
	return nil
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

// deleteWithSnapshots deletes the snapshots first, since nothing leads to them once their backup has gone.
func deleteWithSnapshots(ctx context.Context, c *kube.Client, ref kube.Ref, b Backup) error {
	if b.snapshots == "" {
		return deleteObject(ctx, c, ref, b)
	}
	if err := checkUnchanged(ctx, c, ref, b); err != nil {
		return err
	}
	q := kube.Query{Namespace: ref.Namespace, Selector: b.snapshots}
	snapshots, err := kube.All[metav1.PartialObjectMetadata](ctx, c, volumeSnapshots, q)
	if kube.IgnoreNotFound(err) != nil { // where the kind is not installed, there are none
		return err
	}
	for _, snapshot := range snapshots {
		if policy.IsMarkedKeep(snapshot) {
			continue
		}
		err := c.Delete(ctx, volumeSnapshots.Of(snapshot), kube.VersionOf(snapshot), metav1.DeletePropagationBackground)
		if err != nil {
			return err
		}
	}
	return deleteObject(ctx, c, ref, b)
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

// disown takes the schedule out of a backup's owners.
func (s *Schedule) disown(ctx context.Context, c *kube.Client, b Backup) error {
	patch := kube.PatchOf(b.version)
	patch.Metadata.Owners = new(slices.DeleteFunc(slices.Clone(b.owners), s.is))
	ref := s.Resource.Ref(s.Namespace, b.Name)
	return describeError("giving up ownership of", ref, c.Patch(ctx, ref, patch, nil))
}

func (s *Schedule) is(owner metav1.OwnerReference) bool {
	return owner.UID == s.UID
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
