package kinds

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// CloudNativePG's backups with method volumeSnapshot differ in two ways. Their data is in VolumeSnapshots, which
// do not go with them. And a cold one fences an instance, which can stay fenced if the backup is deleted before it ends.

// PostgresClusters are the databases that CloudNativePG backs up.
var PostgresClusters = catalog.PostgresClusters.Resource

func readPostgresBackup(b *Backup, fields map[string]any) {
	if fieldpath.Path(".spec.method").Text(fields) != "volumeSnapshot" {
		return
	}
	b.Snapshots = "cnpg.io/backupName=" + b.Name
	b.online = cmp.Or(fieldpath.Path(".spec.online").Text(fields), fieldpath.Path(".status.online").Text(fields))
	b.cluster = fieldpath.Path(".spec.cluster.name").Text(fields)
}

// MakesSnapshots reports whether the template's backups keep their data in VolumeSnapshots.
func (s *Series) MakesSnapshots() bool {
	return s.TemplateSpec()["method"] == "volumeSnapshot"
}

// leavesOnlineToItsCluster is true of an unfinished snapshot backup that does not say whether it is cold.
func leavesOnlineToItsCluster(b *Backup) bool {
	return b.Snapshots != "" && b.Outcome == retention.Running && b.online == ""
}

// observeFencing reads the Clusters, where those decide whether a running backup is cold.
func observeFencing(ctx context.Context, c *kube.Client, schedules []*Series) {
	schedules = slices.DeleteFunc(slices.Clone(schedules), func(s *Series) bool {
		return !slices.ContainsFunc(s.Backups, leavesOnlineToItsCluster)
	})
	cold := kube.Gather(ctx, c, PostgresClusters, NamespacesOf(schedules), func(o *fieldpath.Object) (string, bool) {
		isCold := fieldpath.Path(".spec.backup.volumeSnapshot.online").Text(o.Fields) == "false"
		return o.Name, isCold || o.Annotations["cnpg.io/fencedInstances"] != ""
	})
	for _, s := range schedules {
		s.NoteReadError(kube.IgnoreNotFound(cold.Err(kube.Query{Namespace: s.Namespace})))
		s.coldClusters = cold.In(s.Namespace, "")
	}
}

// MayFence reports whether a backup is a cold one that has not ended.
func (s *Series) MayFence(b *Backup) bool {
	if leavesOnlineToItsCluster(b) {
		return slices.Contains(s.coldClusters, b.cluster)
	}
	return b.Outcome == retention.Running && b.online == "false"
}

// deleteWithSnapshots deletes the snapshots first, since nothing leads to them once their backup has gone.
func deleteWithSnapshots(ctx context.Context, c *kube.Client, ref kube.Ref, b Backup) error {
	if b.Snapshots == "" {
		return deleteObject(ctx, c, ref, b)
	}
	if err := checkUnchanged(ctx, c, ref, b); err != nil {
		return err
	}
	q := kube.Query{Namespace: ref.Namespace, Selector: b.Snapshots}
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
