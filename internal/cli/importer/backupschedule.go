package importer

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
)

// maxKeepFailed is the largest keepFailed that the schema allows.
const maxKeepFailed = 1_000_000

// newBackupSchedule reads a schedule as most tools do: five fields, minute first, perhaps after a zone.
func (c *conversion) newBackupSchedule(oldSchedule string, backupType metav1.TypeMeta, backupSpec any) (*v1alpha1.BackupSchedule, error) {
	zone, expression := c.cutZone(oldSchedule)
	fields := cronFields(expression)
	if len(fields) != 5 && !isDescriptor(fields) {
		return nil, fmt.Errorf("schedule %q does not have five fields, so it never ran", oldSchedule)
	}
	c.meaning = cronMeaning(minuteFirst, zone, expression)
	return c.backupScheduleOf(fields, zone, backupType, backupSpec)
}

func (c *conversion) backupScheduleOf(
	fields []string, zone string, backupType metav1.TypeMeta, backupSpec any,
) (*v1alpha1.BackupSchedule, error) {
	if isDescriptor(fields) && fields[0] == "@every" {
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
		return c.controllerZone(), text
	}
	_, zone, _ = strings.Cut(words[0], "=")
	return zone, strings.Join(words[1:], " ")
}

// deployMarks are parts of the keys by which deploy tools track their objects. They would prune a backup that had one.
var deployMarks = []string{
	"argocd.argoproj.io/", "fluxcd.io/", "helm.sh/", "kubectl.kubernetes.io/", "app.kubernetes.io/managed-by", policy.InstanceLabel,
}

// carry returns those of the source's labels or annotations that its backups are to have, for a tool that copies them.
func (c *conversion) carry(which string) map[string]string {
	marks := marksOf(c.source, which)
	maps.DeleteFunc(marks, func(key, _ string) bool {
		return slices.ContainsFunc(deployMarks, func(mark string) bool { return strings.Contains(key, mark) })
	})
	c.carried.Insert(slices.Collect(maps.Keys(marks))...)
	if len(marks) == 0 {
		return nil
	}
	return marks
}

// mostSlotsWithin returns the most slots that fall into any period of that length which starts in the coming year.
func (c *conversion) mostSlotsWithin(converted *v1alpha1.BackupSchedule, length time.Duration) int32 {
	slots, err := c.parseSchedule(converted.Spec.Schedule, converted.Spec.TimeZone)
	if err != nil {
		// The schedule is reported when the finished policy is validated.
		return maxKeepFailed
	}
	end := c.Now.AddDate(1, 0, 0).Add(length)
	most := 1
	seen := 0
	var window []time.Time
	for slot := slots.Next(c.Now); !slot.IsZero() && slot.Before(end); slot = slots.Next(slot) {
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
