package kinds

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/kube"
)

// DeleteBackup removes one in the way of its kind, provided that it is as it was read.
func (s *Series) DeleteBackup(ctx context.Context, c *kube.Client, b Backup) error {
	remove := s.Adapter.delete
	if remove == nil {
		remove = deleteObject
	}
	return remove(ctx, c, s.Resource.Ref(s.Namespace, b.Name), b)
}

func deleteObject(ctx context.Context, c *kube.Client, ref kube.Ref, b Backup) error {
	return c.Delete(ctx, ref, b.Version, metav1.DeletePropagationBackground)
}

func deleteJob(ctx context.Context, c *kube.Client, ref kube.Ref, b Backup) error {
	if b.Outcome != retention.Running {
		return deleteObject(ctx, c, ref, b)
	}
	// The Job stays until its pods have stopped, and the next backup waits for that.
	return c.Delete(ctx, ref, b.Version, metav1.DeletePropagationForeground)
}

// checkUnchanged stands in for a precondition where a backup's data goes by writes to other objects.
func checkUnchanged(ctx context.Context, c *kube.Client, ref kube.Ref, b Backup) error {
	current, err := kube.Get[metav1.PartialObjectMetadata](ctx, c, ref)
	if err != nil {
		return err
	}
	if kube.VersionOf(current) != b.Version {
		return kube.ErrChanged
	}
	return nil
}
