package migrate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
)

const mostKept = 1_000_000 // the schema's limit

// backupSchedule reads a schedule as Velero and Nebula do: five fields, minute first, perhaps after a zone.
func (c *conversion) backupSchedule(text, apiVersion, kind string, spec map[string]any) (*v1alpha1.BackupSchedule, error) {
	s := &v1alpha1.BackupSchedule{TypeMeta: policy.BackupSchedules.TypeMeta()}
	s.Spec.TimeZone = c.zone
	words := strings.Fields(text)
	if len(words) > 0 && strings.Contains(strings.ToUpper(words[0]), "TZ=") {
		_, s.Spec.TimeZone, _ = strings.Cut(words[0], "=")
		words = words[1:]
	}
	if words = tidy(strings.Join(words, " ")); len(words) == 0 || len(words) != 5 && !strings.HasPrefix(words[0], "@") {
		return nil, fmt.Errorf("schedule %q does not have five fields, so it never ran", text)
	} else if words[0] == "@every" {
		c.warn("@every now counts from the policy's creation")
	}
	s.Spec.Schedule, s.Spec.Template = strings.Join(words, " "), v1alpha1.BackupTemplate{APIVersion: apiVersion, Kind: kind}
	var err error
	s.Spec.Template.Spec.Raw, err = json.Marshal(spec)
	return s, err
}

func nebula(c *conversion) (policy.Policy, error) {
	var old struct {
		Schedule        string         `json:"schedule"`
		Pause           bool           `json:"pause"`
		MaxReservedTime string         `json:"maxReservedTime"`
		Template        map[string]any `json:"backupTemplate"`
	}
	if err := c.spec(&old); err != nil || old.Template == nil {
		return nil, cmp.Or(err, errors.New("it has no backupTemplate"))
	}
	s, err := c.backupSchedule(old.Schedule, "apps.nebula-graph.io/v1alpha1", "NebulaBackup", old.Template)
	if err != nil {
		return nil, err
	}
	s.Spec.Suspend = old.Pause
	c.warn("deleting the NebulaCronBackup deletes its backups; use kubectl delete --cascade=orphan. Upkeep never prunes those")
	if kept, err := time.ParseDuration(old.MaxReservedTime); err == nil && kept > 0 {
		s.Spec.Retention = v1alpha1.Retention{KeepWithin: v1alpha1.Duration(strings.TrimPrefix(old.MaxReservedTime, "+")), KeepFailed: new(c.slotsWithin(s, kept))}
	} else if old.MaxReservedTime != "" {
		c.warn("maxReservedTime %q is not a duration that Nebula can use, so no retention is set", old.MaxReservedTime)
	}
	return s, nil
}

// slotsWithin returns the most slots that a span can hold. Nebula keeps failures for a time, and Upkeep by number.
func (c *conversion) slotsWithin(s *v1alpha1.BackupSchedule, span time.Duration) (most int32) {
	zone, _ := schedule.Zone(s.Spec.TimeZone) // validation reports either fault
	slots, err := schedule.Parse(s.Spec.Schedule, schedule.Options{Zone: zone, Created: c.now})
	if err != nil {
		return mostKept
	}
	var window []time.Time
	end := c.now.AddDate(1, 0, 0).Add(span)
	for t, n := slots.Next(c.now), 0; !t.IsZero() && t.Before(end); t, n = slots.Next(t), n+1 {
		if n > mostKept {
			return mostKept
		}
		window = append(window, t)
		for t.Sub(window[0]) > span {
			window = window[1:]
		}
		most = max(most, int32(len(window)))
	}
	return min(max(most, 1), mostKept)
}

func velero(c *conversion) (policy.Policy, error) {
	old := struct {
		Schedule        string         `json:"schedule"`
		Paused          bool           `json:"paused"`
		Owns            bool           `json:"useOwnerReferencesInBackup"`
		SkipImmediately bool           `json:"skipImmediately"`
		Template        map[string]any `json:"template"`
	}{}
	if err := c.spec(&old); err != nil {
		return nil, err
	}
	labels, _, _ := unstructured.NestedStringMap(old.Template, "metadata", "labels")
	spec := map[string]any{}
	maps.Copy(spec, old.Template)
	delete(spec, "metadata")
	s, err := c.backupSchedule(old.Schedule, "velero.io/v1", "Backup", spec)
	if err != nil {
		return nil, err
	}
	s.Spec.Suspend, s.Spec.Template.Metadata.Labels = old.Paused, labels
	if name := c.source.GetName(); len(name) <= validation.LabelValueMaxLength { // `velero restore --from-schedule` looks for it
		s.Spec.Template.Metadata.Labels = kmap.Union(labels, map[string]string{"velero.io/schedule-name": name})
	}
	c.warn("Velero still expires each backup by its ttl, even the last; replace ttl with retention to prevent that")
	if old.Owns {
		c.warn("useOwnerReferencesInBackup is not carried over. The Schedule owns its backups, so delete it with --cascade=orphan")
	}
	if old.SkipImmediately {
		c.warn("skipImmediately is not carried over: after a suspension, the latest missed slot runs")
	}
	return s, nil
}
