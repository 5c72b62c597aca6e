package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
)

// veleroScheduleLabel is the label by which `velero restore --from-schedule` finds a schedule's backups.
const veleroScheduleLabel = "velero.io/schedule-name"

const veleroDefaultTTL = "720h"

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
	if ttl, err := time.ParseDuration(fmt.Sprint(cmp.Or[any](backupSpec["ttl"], "0"))); err == nil && ttl == 0 {
		backupSpec["ttl"] = veleroDefaultTTL // Upkeep's own default is ten years
	}

	converted, err := c.newBackupSchedule(old.Schedule, veleroBackup, backupSpec)
	if err != nil {
		return nil, err
	}
	converted.Spec.Suspend = old.Paused
	converted.Spec.Template.Metadata = c.veleroMetadata(old.Template)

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

// veleroMetadata does as Velero: a backup has the template's labels or else the Schedule's, and likewise its annotations.
func (c *conversion) veleroMetadata(template map[string]any) v1alpha1.TemplateMetadata {
	marks := map[string]map[string]string{}
	for _, which := range []string{"labels", "annotations"} {
		if marks[which] = textMap(template, "metadata", which); len(marks[which]) == 0 {
			marks[which] = c.carry(which)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(textMap(template, "metadata"))) {
		if _, isKnown := marks[key]; !isKnown {
			c.warn("unknown field %q in spec is not carried over", "template.metadata."+key)
		}
	}
	if name := c.source.GetName(); len(name) <= validation.LabelValueMaxLength {
		marks["labels"] = kmap.Union(marks["labels"], map[string]string{veleroScheduleLabel: name})
	} else {
		c.warn("its name is too long for label %s, so velero restore --from-schedule will not find the backups", veleroScheduleLabel)
	}
	return v1alpha1.TemplateMetadata{Labels: marks["labels"], Annotations: marks["annotations"]}
}
