package migrate

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/internal/policy"
)

// veleroScheduleLabel is the label by which `velero restore --from-schedule` finds a schedule's backups.
const veleroScheduleLabel = "velero.io/schedule-name"

var veleroBackup = metav1.TypeMeta{APIVersion: "velero.io/v1", Kind: "Backup"}

type veleroScheduleSpec struct {
	Schedule           string         `json:"schedule"`
	Paused             bool           `json:"paused"`
	UseOwnerReferences bool           `json:"useOwnerReferencesInBackup"`
	SkipImmediately    bool           `json:"skipImmediately"`
	Template           map[string]any `json:"template"`
}

func convertVelero(c *conversion) (policy.Policy, error) {
	var old veleroScheduleSpec
	if err := c.decodeSpec(&old); err != nil {
		return nil, err
	}

	// Velero's template is a Backup's spec, with the Backup's labels inside it under metadata.
	backupSpec := map[string]any{}
	maps.Copy(backupSpec, old.Template)
	delete(backupSpec, "metadata")
	labels, _, _ := unstructured.NestedStringMap(old.Template, "metadata", "labels")
	if name := c.source.GetName(); len(name) <= validation.LabelValueMaxLength {
		labels = kmap.Union(labels, map[string]string{veleroScheduleLabel: name})
	}

	converted, err := c.newBackupSchedule(old.Schedule, veleroBackup, backupSpec)
	if err != nil {
		return nil, err
	}
	converted.Spec.Suspend = old.Paused
	converted.Spec.Template.Metadata.Labels = labels

	c.warn("Velero still expires each backup by its ttl, even the last; replace ttl with retention to prevent that")
	if old.UseOwnerReferences {
		c.warn("useOwnerReferencesInBackup is not carried over. " +
			"The Schedule owns its backups, so delete it with --cascade=orphan")
	}
	if old.SkipImmediately {
		c.warn("skipImmediately is not carried over: after a suspension, the latest missed slot runs")
	}
	return converted, nil
}
