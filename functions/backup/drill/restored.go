package drill

import (
	"fmt"
	"slices"
	"strings"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/wording"
)

// A Velero Restore is Completed even if it has restored nothing, or PVCs without their data. This file says what came back.

// Restored is what a Velero Restore has made.
type Restored struct {
	// EmptyNamespaces are those that it was to restore into, and has not created, since it had nothing for them.
	EmptyNamespaces []string
	// PVCs counts the PersistentVolumeClaims in its namespaces.
	PVCs int
	// FromFiles counts those that a PodVolumeRestore has filled.
	FromFiles int
}

// IsCompletedRestore reports whether an object is a Velero Restore in that phase.
func IsCompletedRestore(o *fieldpath.Object) bool {
	return o.GroupVersionKind().Group == "velero.io" && phase.Text(o.Fields) == "Completed"
}

func namesPVCs(resource string) bool {
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(resource)), ".")
	return name == "persistentvolumeclaims" || name == "persistentvolumeclaim" || name == "pvc"
}

func inspectVeleroRestore(fields map[string]any, restored Restored, b Backup) (_ v1alpha1.DrillResult, cameBack string) {
	spec := readRestore(fields)
	items, _ := fieldpath.Path(".status.progress.itemsRestored").Number(fields)
	if items == 0 {
		return v1alpha1.DrillUnrestorable, fmt.Sprintf("Velero restored no item; the backup has no %s in namespace %s",
			wording.FirstFew(spec.IncludedResources, " or "), wording.FirstFew(spec.IncludedNamespaces, " or "))
	}
	cameBack = "Velero restored " + wording.Count(items, "item")
	if empty := restored.EmptyNamespaces; len(spec.IncludedNamespaces) > 1 && len(empty) > 0 {
		return v1alpha1.DrillUnrestorable, cameBack + ", but none into namespace " + wording.FirstFew(empty, " or ")
	}
	if !slices.ContainsFunc(spec.IncludedResources, namesPVCs) {
		return v1alpha1.DrillVerified, cameBack + ", and was asked for no volume"
	}

	// Each volume that Velero's data mover fills is one operation.
	moved, _ := fieldpath.Path(".status.restoreItemOperationsCompleted").Number(fields)
	withData := int(moved) + restored.FromFiles
	cameBack += fmt.Sprintf(", with %s and the data of %s",
		wording.Count(restored.PVCs, "PersistentVolumeClaim"), wording.Count(withData, "volume"))
	switch {
	case withData >= max(restored.PVCs, 1):
		return v1alpha1.DrillVerified, cameBack
	case b.HasSnapshotsOfVolumes:
		return v1alpha1.DrillNotRun, cameBack + "; the backup's snapshots come back only with cluster resources, " +
			"which no drill restores. Set snapshotMoveData in the template, or leave persistentvolumeclaims out of the drill"
	}
	return v1alpha1.DrillUnrestorable, cameBack + "; the rest needs snapshotMoveData in the template, " +
		"or a file system backup and pods in the drill's includedResources"
}
