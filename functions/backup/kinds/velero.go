package kinds

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/functions/backup/drill"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/wording"
)

// Velero differs from the other kinds in three ways. It expires backups by itself. It re-creates a
// deleted one from its bucket, so deleting takes a request, and marks.go remembers the labels. And
// clusters that share a bucket see each other's backups.

var deleteRequests = catalog.DeleteBackupRequests.Resource

const tenYears = 3650 * duration.Day

// veleroTTL returns the template's own, or zero if it has none.
func veleroTTL(spec map[string]any) (time.Duration, error) {
	if spec["ttl"] == nil {
		return 0, nil
	}
	return time.ParseDuration(fmt.Sprint(spec["ttl"]))
}

// checkVeleroTTL guards Velero itself: its schema takes any text, but one that it cannot read breaks its lists.
func checkVeleroTTL(spec map[string]any) error {
	if _, err := veleroTTL(spec); err != nil {
		return errors.New("template.spec.ttl is not a duration that Velero can read; write hours, like 720h")
	}
	return nil
}

// setVeleroTTL leaves expiry to retention. Velero takes a TTL of 0, or none, for 30 days.
func setVeleroTTL(spec map[string]any) {
	if ttl, _ := veleroTTL(spec); ttl == 0 {
		spec["ttl"] = tenYears.String()
	}
}

func veleroCaveat(spec map[string]any) string {
	if ttl, _ := veleroTTL(spec); ttl > 0 && ttl < tenYears {
		return fmt.Sprintf("Velero expires these backups after %s, whatever retention says; remove ttl from the template",
			duration.Format(ttl))
	}
	return ""
}

func readVeleroBackup(b *Backup, fields map[string]any) {
	native, _ := fieldpath.Path(".status.volumeSnapshotsCompleted").Number(fields)
	csi, _ := fieldpath.Path(".status.csiVolumeSnapshotsCompleted").Number(fields)
	b.HasSnapshotsOfVolumes = native+csi > 0
}

type deleteRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		BackupName string `json:"backupName"`
	} `json:"spec"`
	Status struct {
		Errors []string `json:"errors,omitempty"`
	} `json:"status,omitzero"`
}

// observeDeleteRequests marks the backups that anyone has asked Velero to delete.
func observeDeleteRequests(ctx context.Context, c *kube.Client, schedules []*Series) {
	gathered := kube.Gather(ctx, c, deleteRequests, NamespacesOf(schedules), kube.Whole[deleteRequest])
	byBackup := map[types.NamespacedName][]*deleteRequest{}
	for _, namespace := range gathered.Namespaces() {
		for _, request := range gathered.In(namespace, "") {
			key := types.NamespacedName{Namespace: namespace, Name: request.Spec.BackupName}
			byBackup[key] = append(byBackup[key], request)
		}
	}
	for _, s := range schedules {
		s.NoteReadError(gathered.Err(kube.Query{Namespace: s.Namespace}))
		for i, b := range s.Backups {
			for _, request := range byBackup[types.NamespacedName{Namespace: s.Namespace, Name: b.Name}] {
				s.Backups[i] = new(*s.Backups[i])
				s.Backups[i].noteDeleteRequest(request)
			}
		}
	}
}

// noteDeleteRequest counts a backup as being deleted even if our request failed, since part of its data may be gone.
func (b *Backup) noteDeleteRequest(request *deleteRequest) {
	hasFailed := len(request.Status.Errors) > 0
	wasRefused := b.Outcome == retention.Running || hasFailed && request.Name != deleteRequestName(*b)
	if wasRefused && !b.Deleting {
		return // Velero has not touched it
	}
	b.Deleting = true
	b.HalfDeleted = false
	if hasFailed {
		b.DeletionWarning = fmt.Sprintf("Velero could not delete %s: %s; delete %s to try again",
			b.Name, wording.FirstFew(request.Status.Errors, "; "), deleteRequests.Of(request))
	}
}

// deleteRequestName follows from the backup, so that all copies make one request between them.
func deleteRequestName(b Backup) string {
	return b.Name + "-prune"
}

func requestVeleroDeletion(ctx context.Context, c *kube.Client, ref kube.Ref, b Backup) error {
	if err := checkUnchanged(ctx, c, ref, b); err != nil {
		return err
	}
	request := &deleteRequest{TypeMeta: deleteRequests.TypeMeta()}
	request.Namespace = ref.Namespace
	request.Name = deleteRequestName(b)
	request.Labels = map[string]string{"velero.io/backup-name": b.Name, "velero.io/backup-uid": string(b.Version.UID)}
	request.Spec.BackupName = b.Name
	return c.Create(ctx, deleteRequests, request)
}

// ObserveRestored looks at what a drill's Restore has brought back.
func ObserveRestored(ctx context.Context, c *kube.Client, restore *fieldpath.Object) (drill.Restored, error) {
	var restored drill.Restored
	for _, namespace := range drill.RestoredNamespaces(restore.Fields) {
		found, err := kube.Find[kube.Metadata](ctx, c, kube.Namespaces.Ref("", namespace))
		if err != nil {
			return restored, err
		}
		if found == nil {
			restored.EmptyNamespaces = append(restored.EmptyNamespaces, namespace)
		}
		pvcs, err := kube.All[kube.Metadata](ctx, c, kube.PVCs, kube.Query{Namespace: namespace})
		if err != nil {
			return restored, err
		}
		restored.PVCs += len(pvcs)
	}
	q := kube.Query{Namespace: restore.Namespace, Selector: "velero.io/restore-uid=" + string(restore.UID)}
	completed, err := kube.List(ctx, c, catalog.PodVolumeRestores.Resource, q, func(o *fieldpath.Object) (string, bool) {
		pvc := o.Labels["velero.io/pvc-uid"] // an emptyDir has none
		return pvc, pvc != "" && phase.Text(o.Fields) == "Completed"
	})
	restored.FromFiles = sets.New(completed...).Len()
	return restored, kube.IgnoreNotFound(err)
}
