package drill

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/step"
)

// This file fills in a step's template for a backup.

const (
	backupIDVariable = "$(UPKEEP_BACKUP_ID)"
	drillVariable    = "$(UPKEEP_DRILL)"
	pvcVariable      = "$(UPKEEP_CLAIM)"
	sizeVariable     = "$(UPKEEP_RESTORE_SIZE)"
)

// A Backup is one that a drill can restore.
type Backup struct {
	Name, PVC string
	// ID is what its own operator calls it, and RestoreSize the least size of a volume for it.
	ID, RestoreSize string
	IsVerified      bool
	// HasSnapshotsOfVolumes is for Velero.
	HasSnapshotsOfVolumes bool
	// Snapshots are those of a whole slot, or of a group, which are restored together.
	Snapshots []Backup
	// Others name the rest of a whole slot's backups, which pass or fail with this one.
	Others []string
}

func variables(drill string, b Backup) step.Variables {
	return step.Variables{
		step.BackupVariable: b.Name,
		backupIDVariable:    cmp.Or(b.ID, b.Name),
		drillVariable:       drill,
		pvcVariable:         b.PVC,
		sizeVariable:        b.RestoreSize,
	}
}

func makerOf(owner *v1alpha1.BackupSchedule, drill string) step.Maker {
	return step.Maker{Owner: owner, Label: v1alpha1.LabelDrill, Name: drill}
}

// build returns the step's objects: one, or a PVC for each of the snapshots that are restored together.
func (s Step) build(maker step.Maker, b Backup) (objects []*unstructured.Unstructured) {
	if !s.kind.restoresOneSnapshot || len(b.Snapshots) == 0 {
		return append(objects, maker.Build(s.Step, variables(maker.Name, b)))
	}
	for _, snapshot := range b.Snapshots {
		ofPVC := s.Step
		ofPVC.Name += "-" + snapshot.PVC
		objects = append(objects, maker.Build(ofPVC, variables(maker.Name, snapshot)))
	}
	return objects
}

// Sample returns the step's object as it might be, for checking a template.
func (s Step) Sample(owner *v1alpha1.BackupSchedule) *unstructured.Unstructured {
	sample := Backup{Name: "backup", PVC: "claim", RestoreSize: "1Gi"}
	return s.build(makerOf(owner, strings.Repeat("d", step.NameLength)), sample)[0]
}
