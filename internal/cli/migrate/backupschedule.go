package migrate

import (
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
)

// newBackupSchedule reads a schedule as Velero and Nebula do: five fields, minute first, perhaps after a zone.
// The backup's spec is a map because its kind is another project's.
func (c *conversion) newBackupSchedule(
	oldSchedule string, backupType metav1.TypeMeta, backupSpec map[string]any,
) (*v1alpha1.BackupSchedule, error) {
	zone, expression := c.cutZone(oldSchedule)
	fields := cronFields(expression)
	if len(fields) != 5 && !isDescriptor(fields) {
		return nil, fmt.Errorf("schedule %q does not have five fields, so it never ran", oldSchedule)
	}
	if fields[0] == "@every" {
		c.warn("@every now counts from the policy's creation")
	}
	rawSpec, err := json.Marshal(backupSpec)
	if err != nil {
		return nil, err
	}

	converted := &v1alpha1.BackupSchedule{TypeMeta: policy.BackupSchedules.TypeMeta()}
	converted.Spec.TimeZone = zone
	converted.Spec.Schedule = strings.Join(fields, " ")
	converted.Spec.Template = v1alpha1.BackupTemplate{APIVersion: backupType.APIVersion, Kind: backupType.Kind}
	converted.Spec.Template.Spec.Raw = rawSpec
	return converted, nil
}

// cutZone takes a prefix like CRON_TZ=UTC or TZ=UTC off a schedule. Without one, the zone is the old controller's.
func (c *conversion) cutZone(text string) (zone, expression string) {
	words := strings.Fields(text)
	hasZone := len(words) > 0 && strings.Contains(strings.ToUpper(words[0]), "TZ=")
	if !hasZone {
		return c.zone, text
	}
	_, zone, _ = strings.Cut(words[0], "=")
	return zone, strings.Join(words[1:], " ")
}
