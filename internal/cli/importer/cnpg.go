package importer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/internal/policy"
)

// cnpgDeadline is the one annotation that CloudNativePG always copies to a backup.
const cnpgDeadline = "cnpg.io/volumeSnapshotDeadline"

var cnpgBackup = metav1.TypeMeta{APIVersion: "postgresql.cnpg.io/v1", Kind: "Backup"}

type scheduledBackupSpec struct {
	cnpgBackupSpec       `json:",inline"`
	Schedule             string `json:"schedule"`
	Suspend              bool   `json:"suspend"`
	Immediate            bool   `json:"immediate"`
	BackupOwnerReference string `json:"backupOwnerReference"`
}

type cnpgBackupSpec struct {
	Cluster struct {
		Name string `json:"name"`
	} `json:"cluster"`
	Method              string         `json:"method"`
	Target              string         `json:"target,omitempty"`
	Online              *bool          `json:"online,omitempty"`
	OnlineConfiguration map[string]any `json:"onlineConfiguration,omitempty"`
	PluginConfiguration map[string]any `json:"pluginConfiguration,omitempty"`
}

func convertScheduledBackup(c *conversion) (policy.Policy, error) {
	var old scheduledBackupSpec
	if err := c.decodeSpec(&old); err != nil {
		return nil, err
	}
	if old.Cluster.Name == "" {
		return nil, errors.New("it names no cluster")
	}
	fields := secondsFirstFields(old.Schedule)
	if err := checkDayFields(fields); err != nil {
		return nil, fmt.Errorf("schedule %q: %w", old.Schedule, err)
	}
	if len(fields) > len(cronFields(old.Schedule)) {
		c.warn("CloudNativePG reads %q with seconds first, so it is now %q; check it with `upkeep plan`",
			old.Schedule, strings.Join(fields, " "))
	}
	old.Method = cmp.Or(old.Method, "barmanObjectStore")
	zone := c.controllerZone()
	c.meaning = cronMeaning(secondsFirst, zone, old.Schedule)
	converted, err := c.backupScheduleOf(fields, zone, cnpgBackup, old.cnpgBackupSpec)
	if err != nil {
		return nil, err
	}
	converted.Spec.Suspend = old.Suspend

	metadata := &converted.Spec.Template.Metadata
	metadata.Labels = map[string]string{"cnpg.io/cluster": old.Cluster.Name}
	if name := c.source.GetName(); len(name) <= validation.LabelValueMaxLength {
		metadata.Labels["cnpg.io/scheduled-backup"] = name
	}
	if deadline := marksOf(c.source, "annotations")[cnpgDeadline]; deadline != "" {
		metadata.Annotations = map[string]string{cnpgDeadline: deadline}
		c.carried.Insert(cnpgDeadline)
	}
	if old.Immediate {
		c.warn("immediate is not carried over; for a backup at once, run upkeep trigger")
	}
	if old.BackupOwnerReference != "" && old.BackupOwnerReference != "none" {
		c.warn("backupOwnerReference is not carried over, so new backups outlast the schedule and the Cluster")
	}
	return converted, nil
}
