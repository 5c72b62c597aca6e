package importer

import (
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
)

var volumeSnapshot = metav1.TypeMeta{APIVersion: "snapshot.storage.k8s.io/v1", Kind: "VolumeSnapshot"}

type snapshotScheduleSpec struct {
	ClaimSelector    metav1.LabelSelector `json:"claimSelector"`
	Retention        snapshotRetention    `json:"retention"`
	Schedule         string               `json:"schedule"`
	Disabled         bool                 `json:"disabled"`
	SnapshotTemplate struct {
		Labels            map[string]string `json:"labels"`
		SnapshotClassName string            `json:"snapshotClassName"`
	} `json:"snapshotTemplate"`
}

type snapshotRetention struct {
	Expires  string `json:"expires"`
	MaxCount *int32 `json:"maxCount"`
}

type volumeSnapshotSpec struct {
	ClassName string `json:"volumeSnapshotClassName,omitempty"`
}

func convertSnapshotSchedule(c *conversion) (policy.Policy, error) {
	var old snapshotScheduleSpec
	if err := c.decodeSpec(&old); err != nil {
		return nil, err
	}
	converted, err := c.newBackupSchedule(old.Schedule, volumeSnapshot, volumeSnapshotSpec{old.SnapshotTemplate.SnapshotClassName})
	if err != nil {
		return nil, err
	}
	converted.Spec.Suspend = old.Disabled
	converted.Spec.ClaimSelector = &old.ClaimSelector
	converted.Spec.Template.Metadata.Labels = old.SnapshotTemplate.Labels
	if converted.Spec.Retention, err = c.snapshotRetention(converted, old.Retention); err != nil {
		return nil, err
	}
	// With its own label, snapscheduler would prune the new snapshots.
	c.warn("new snapshots have no snapscheduler.backube/ labels, and Upkeep never prunes the old ones; "+
		"find those with -l snapscheduler.backube/schedule=%s", c.source.GetName())
	return converted, nil
}

// snapshotRetention takes one of the two limits. snapscheduler deletes what is past either, and Upkeep keeps
// what any rule wants. So one alone deletes nothing sooner, and the tighter comes closest.
func (c *conversion) snapshotRetention(converted *v1alpha1.BackupSchedule, old snapshotRetention) (v1alpha1.Retention, error) {
	var byCount, byAge v1alpha1.Retention
	if old.MaxCount != nil {
		if *old.MaxCount < 1 {
			return byCount, errors.New("retention.maxCount must be at least 1")
		}
		byCount = v1alpha1.Retention{KeepLast: *old.MaxCount, KeepFailed: old.MaxCount}
	}
	if old.Expires == "" {
		return byCount, nil
	}
	expires, err := time.ParseDuration(old.Expires)
	if err != nil || expires <= 0 {
		return byAge, fmt.Errorf("retention.expires %q is not a duration that snapscheduler can use, like 168h", old.Expires)
	}
	within := c.mostSlotsWithin(converted, expires)
	byAge = v1alpha1.Retention{KeepWithin: v1alpha1.Duration(strings.TrimPrefix(old.Expires, "+")), KeepFailed: &within}
	switch {
	case old.MaxCount == nil:
		return byAge, nil
	case *old.MaxCount <= within:
		c.warn("retention.expires is not carried over, since maxCount is reached first")
		return byCount, nil
	}
	c.warn("retention.maxCount is not carried over, since snapshots expire before it is reached")
	return byAge, nil
}
