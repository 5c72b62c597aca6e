package kinds

import (
	"cmp"
	"context"
	"slices"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
)

// A restoreKind says how to tell that an object of one kind is being restored from a backup.
type restoreKind struct {
	resource kube.Resource
	// backup has the fields that can hold the backup's name or ID, in the objects for which only holds, if that is set.
	backup []fieldpath.Path
	only   fieldpath.Match
	ended  fieldpath.Match
}

var pvcsFromSnapshots = restoreKind{
	resource: kube.PVCs,
	backup:   []fieldpath.Path{".spec.dataSource.name"},
	only:     fieldpath.OneOf(".spec.dataSource.kind", volumeSnapshots.Kind),
	ended:    fieldpath.OneOf(phase, "Bound", "Lost"),
}

var veleroRestores = restoreKind{
	resource: catalog.VeleroRestores.Resource,
	backup:   []fieldpath.Path{".spec.backupName"},
	ended:    fieldpath.OneOf(phase, "Completed", "Failed", "FailedValidation", "PartiallyFailed"),
}

var recoveringClusters = restoreKind{
	resource: PostgresClusters,
	backup: []fieldpath.Path{
		".spec.bootstrap.recovery.backup.name",
		".spec.bootstrap.recovery.volumeSnapshots.storage.name",
		".spec.bootstrap.recovery.recoveryTarget.backupID",
	},
	ended: fieldpath.OneOf(phase, "Cluster in healthy state"),
}

var nebulaRestores = restoreKind{
	resource: catalog.NebulaRestores.Resource,
	backup:   []fieldpath.Path{".spec.config.backupName"},
	ended:    fieldpath.OneOf(trueConditions+".type", "Complete", "Failed", "Invalid"),
}

// A restore is one that has not ended.
type restore struct {
	ref    kube.Ref
	backup string
}

func (k restoreKind) read(o *fieldpath.Object) (restore, bool) {
	r := restore{ref: k.resource.Of(o)}
	for _, field := range k.backup {
		r.backup = cmp.Or(r.backup, field.Text(o.Fields))
	}
	isFromBackup := r.backup != "" && (k.only.Field == "" || k.only.Holds(o.Fields))
	return r, isFromBackup && !k.ended.Holds(o.Fields) && o.DeletionTimestamp == nil
}

// observeRestores finds the backups that something still reads from, for schedules of one kind.
func observeRestores(ctx context.Context, c *kube.Client, schedules []*Series) {
	restoreKinds := schedules[0].Adapter.restores
	schedules = slices.DeleteFunc(slices.Clone(schedules), func(s *Series) bool { return !s.IsPruned })
	for _, k := range restoreKinds {
		gathered := kube.Gather(ctx, c, k.resource, NamespacesOf(schedules), k.read)
		for _, s := range schedules {
			// Where the kind is not installed, there are none.
			s.RestoresErr = cmp.Or(s.RestoresErr, kube.IgnoreNotFound(gathered.Err(kube.Query{Namespace: s.Namespace})))
			for _, r := range gathered.In(s.Namespace, "") {
				s.Restores[r.backup] = r.ref.String()
			}
		}
	}
}
