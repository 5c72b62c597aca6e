package migrate

import (
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
)

// maxKeepFailed is the largest keepFailed that the schema allows.
const maxKeepFailed = 1_000_000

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

// mostSlotsWithin returns the most slots that fall into any period of that length which starts in the coming year.
func (c *conversion) mostSlotsWithin(converted *v1alpha1.BackupSchedule, length time.Duration) int32 {
	slots, err := c.parseSchedule(converted.Spec.Schedule, converted.Spec.TimeZone)
	if err != nil {
		// The schedule is reported when the finished policy is validated.
		return maxKeepFailed
	}
	end := c.now.AddDate(1, 0, 0).Add(length)
	most := 1
	seen := 0
	var window []time.Time
	for slot := slots.Next(c.now); !slot.IsZero() && slot.Before(end); slot = slots.Next(slot) {
		if seen > maxKeepFailed {
			return maxKeepFailed
		}
		seen++
		window = append(window, slot)
		for slot.Sub(window[0]) > length {
			window = window[1:]
		}
		most = max(most, len(window))
	}
	return int32(min(most, maxKeepFailed))
}
