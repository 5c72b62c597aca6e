package kinds

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
)

// A VolumeGroupSnapshot is one backup. Its data is in the VolumeSnapshots that it owns, one for each PVC.

// A Member is one of those.
type Member struct {
	Name, PVC, RestoreSize string
}

// IsGroup reports whether a template is that of a VolumeGroupSnapshot.
func IsGroup(template v1alpha1.BackupTemplate) bool {
	return isOfKind(template, catalog.VolumeGroupSnapshots)
}

// GroupSelector returns the one by which such a template picks its PVCs. It is nil for any other, or if it cannot be read.
func GroupSelector(template v1alpha1.BackupTemplate) *metav1.LabelSelector {
	var spec struct {
		Source struct {
			Selector *metav1.LabelSelector `json:"selector"`
		} `json:"source"`
	}
	if !IsGroup(template) || json.Unmarshal(template.Spec.Raw, &spec) != nil {
		return nil
	}
	return spec.Source.Selector
}

// observeMembers finds each group's snapshots. A restore from one of those is a restore from the group.
func observeMembers(ctx context.Context, c *kube.Client, schedules []*Series) {
	type owned struct {
		Member
		owners []metav1.OwnerReference
	}
	gathered := kube.Gather(ctx, c, volumeSnapshots, NamespacesOf(schedules), func(o *fieldpath.Object) (owned, bool) {
		member := Member{Name: o.Name, PVC: sourcePVC.Text(o.Fields), RestoreSize: restoreSize.Text(o.Fields)}
		return owned{member, o.OwnerReferences}, len(o.OwnerReferences) > 0 && o.DeletionTimestamp == nil
	})
	for _, s := range schedules {
		s.NoteReadError(gathered.Err(kube.Query{Namespace: s.Namespace}))
		members := map[types.UID][]Member{}
		for _, snapshot := range gathered.In(s.Namespace, "") {
			for _, owner := range snapshot.owners {
				members[owner.UID] = append(members[owner.UID], snapshot.Member)
			}
		}
		for _, b := range s.Backups {
			b.Members = members[b.Version.UID]
			slices.SortFunc(b.Members, func(a, b Member) int { return cmp.Compare(a.PVC, b.PVC) })
			for _, m := range b.Members {
				s.Restores[b.Name] = cmp.Or(s.Restores[b.Name], s.Restores[m.Name])
			}
		}
	}
}
