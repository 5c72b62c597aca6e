package drill

import (
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/fieldpath"
)

// A stepKind says how a step of one kind ends, and what would let it write to the original.
type stepKind struct {
	succeeded, failed fieldpath.Match
	// cause says why it has failed, or how far it has come.
	cause fieldpath.Path
	// restoresOneSnapshot is true of a PVC, which succeeds by existing.
	restoresOneSnapshot bool

	check   func(Step) []error
	prepare func(spec map[string]any)
	// inspect says what a step that has succeeded has brought back, and whether that is enough.
	inspect func(fields map[string]any, _ Restored, _ Backup) (_ v1alpha1.DrillResult, cameBack string)
	// leaves returns the namespaces that stay when an object with those fields is deleted.
	leaves func(fields map[string]any) []string
}

const phase fieldpath.Path = ".status.phase"

var kinds = map[schema.GroupKind]stepKind{
	{Kind: "PersistentVolumeClaim"}: {
		restoresOneSnapshot: true,
		check:               checkPVC,
	},
	{Group: batchv1.GroupName, Kind: "Job"}: {
		succeeded: step.JobSucceeded,
		failed:    step.JobFailed,
		cause:     step.JobCause,
		prepare:   step.PrepareJob,
	},
	catalog.PostgresClusters.GroupKind(): {
		succeeded: fieldpath.OneOf(phase, "Cluster in healthy state"),
		failed: fieldpath.OneOf(phase,
			"Cluster is unrecoverable and needs manual intervention",
			"Cluster is in an unrecoverable state, needs manual intervention"),
		cause: ".status['phase','phaseReason']",
		check: checkPostgresCluster,
	},
	catalog.VeleroRestores.GroupKind(): {
		succeeded: fieldpath.OneOf(phase, "Completed"),
		failed:    fieldpath.OneOf(phase, "Failed", "FailedValidation", "PartiallyFailed"),
		cause:     ".status['phase','failureReason','validationErrors']",
		check:     checkVeleroRestore,
		prepare: func(spec map[string]any) {
			spec["includeClusterResources"] = false // unset, Velero restores those that it thinks related
		},
		inspect: inspectVeleroRestore,
		leaves:  RestoredNamespaces,
	},
}

func checkPVC(s Step) []error {
	if fieldpath.Path(".spec.volumeName").Text(s.Content()) != "" {
		return []error{errors.New("volumeName would bind a volume that exists, perhaps the original; remove it")}
	}
	return nil
}

// longestPostgresName is CloudNativePG's limit for a Cluster.
const longestPostgresName = 50

var archives = []fieldpath.Match{
	fieldpath.OneOf(".spec.plugins[*].isWALArchiver", "true"),
	// Older releases have every plugin archive that can.
	fieldpath.OneOf(".spec.plugins[*].name", "barman-cloud.cloudnative-pg.io"),
}

func checkPostgresCluster(s Step) []error {
	var faults []error
	content := s.Content()
	hasObjectStore := fieldpath.Path(".spec.backup.barmanObjectStore").Text(content) != ""
	if hasObjectStore || slices.ContainsFunc(archives, func(m fieldpath.Match) bool { return m.Holds(content) }) {
		faults = append(faults, errors.New("the Cluster would archive, perhaps into the original's object store; "+
			"remove backup.barmanObjectStore and the archiver in plugins"))
	}
	if most := longestPostgresName - step.NameLength - 1; len(s.Name) > most {
		faults = append(faults, fmt.Errorf("the name of a Cluster's step may have at most %d characters", most))
	}
	return faults
}
