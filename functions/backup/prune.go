package backup

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

func (w *work) pruneAll(ctx context.Context) error {
	pruned, err := each(ctx, w, deleteFailed, w.prune, func(ctx context.Context, v verdict) error { return w.delete(ctx, v.backup) })
	var names []string
	for _, v := range pruned {
		names = append(names, fmt.Sprintf("%s (%s)", v.name, v.reason))
	}
	if len(names) > 0 {
		w.actions = append(w.actions, chore.Outcome{Name: "Pruned", Count: len(names), Message: fmt.Sprintf("pruned %s: %s", wording.Count(len(names), "backup"), wording.FirstFew(names, "; "))})
	}
	return err
}

// delete removes a backup in the way of its kind, provided that it is as it was read.
func (w *work) delete(ctx context.Context, b *backup) (err error) {
	c, ref := w.env.Kube, w.resource.Ref(w.Namespace, b.name)
	defer func() { err = explain(err, "deleting", ref) }()
	if w.kind.shared || b.snapshots != "" {
		// The data goes by writes to other objects, which can carry no precondition on this one.
		current, err := kube.Get[metav1.PartialObjectMetadata](ctx, c, ref)
		if err != nil {
			return err
		} else if kube.VersionOf(current) != b.version {
			return kube.ErrChanged
		}
	}
	if w.kind.shared {
		return requestDeletion(ctx, c, w.plan, b)
	}
	if err := w.deleteSnapshots(ctx, b); err != nil {
		return err
	}
	how := metav1.DeletePropagationBackground
	if b.state == running && w.resource == kube.Jobs {
		how = metav1.DeletePropagationForeground // so that the next one waits for its pods to stop
	}
	return c.Delete(ctx, ref, b.version, how)
}

// deleteSnapshots comes before the backup's own deletion, after which nothing would lead to them.
func (w *work) deleteSnapshots(ctx context.Context, b *backup) error {
	if b.snapshots == "" {
		return nil
	}
	snapshots, err := kube.All[metav1.PartialObjectMetadata](ctx, w.env.Kube, volumeSnapshots, kube.Query{Namespace: w.Namespace, Selector: b.snapshots})
	for _, s := range snapshots {
		if err == nil && !policy.IsMarkedKeep(s) {
			err = w.env.Kube.Delete(ctx, volumeSnapshots.Of(s), kube.VersionOf(s), metav1.DeletePropagationBackground)
		}
	}
	if len(snapshots) == 0 {
		return kube.IgnoreNotFound(err) // the kind is not installed
	}
	return err
}

// release takes the schedule out of a backup's owners.
func (w *work) release(ctx context.Context, b *backup) error {
	patch := kube.PatchOf(b.version)
	patch.Metadata.Owners = new(slices.DeleteFunc(slices.Clone(b.owners), func(o metav1.OwnerReference) bool { return o.UID == w.UID }))
	ref := w.resource.Ref(w.Namespace, b.name)
	return explain(w.env.Kube.Patch(ctx, ref, patch, nil), "giving up ownership of", ref)
}

func explain(err error, doing string, ref kube.Ref) error {
	switch {
	case err == nil:
		return nil
	case kube.IsStale(err), apierrors.IsAlreadyExists(err):
		return kube.ErrChanged
	}
	return fmt.Errorf("%s %s: %w", doing, ref, err)
}
