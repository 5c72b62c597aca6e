package importer

import (
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
)

var nebulaBackup = metav1.TypeMeta{APIVersion: "apps.nebula-graph.io/v1alpha1", Kind: "NebulaBackup"}

type nebulaCronBackupSpec struct {
	Schedule        string         `json:"schedule"`
	Pause           bool           `json:"pause"`
	MaxReservedTime string         `json:"maxReservedTime"`
	BackupTemplate  map[string]any `json:"backupTemplate"`
}

func convertNebula(c *conversion) (policy.Policy, error) {
	var old nebulaCronBackupSpec
	if err := c.decodeSpec(&old); err != nil {
		return nil, err
	}
	if old.BackupTemplate == nil {
		return nil, errors.New("it has no backupTemplate")
	}
	converted, err := c.newBackupSchedule(old.Schedule, nebulaBackup, old.BackupTemplate)
	if err != nil {
		return nil, err
	}
	c.warn("deleting the NebulaCronBackup deletes its backups; " +
		"use kubectl delete --cascade=orphan. Upkeep never prunes those")
	converted.Spec.Suspend = old.Pause
	converted.Spec.Template.Metadata = v1alpha1.TemplateMetadata{Labels: c.carry("labels"), Annotations: c.carry("annotations")}
	converted.Spec.Retention = c.nebulaRetention(converted, old.MaxReservedTime)
	return converted, nil
}

func (c *conversion) nebulaRetention(converted *v1alpha1.BackupSchedule, maxReservedTime string) v1alpha1.Retention {
	if maxReservedTime == "" {
		return v1alpha1.Retention{}
	}
	reserved, err := time.ParseDuration(maxReservedTime)
	if err != nil || reserved <= 0 {
		c.warn("maxReservedTime %q is not a duration that Nebula can use, so no retention is set", maxReservedTime)
		return v1alpha1.Retention{}
	}
	// Nebula keeps failed backups for a time, and Upkeep by number. With this number, none goes sooner than it did.
	keepFailed := c.mostSlotsWithin(converted, reserved)
	return v1alpha1.Retention{
		KeepWithin: v1alpha1.Duration(strings.TrimPrefix(maxReservedTime, "+")),
		KeepFailed: &keepFailed,
	}
}
