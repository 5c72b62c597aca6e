// Package migrate turns other tools' schedules into policies that mean the same, and never delete more.
package migrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/kmap"
	sigsjson "sigs.k8s.io/json"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/validate"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/wording"
)

// A conversion is the work on one object.
type conversion struct {
	source   *manifest.Object
	zone     string
	now      time.Time
	warnings []string
}

// A converter returns the policy for a conversion's source, without a name.
type converter func(*conversion) (policy.Policy, error)

var converters = map[schema.GroupKind]converter{
	{Group: "autoscaling.alibabacloud.com", Kind: "CronHorizontalPodAutoscaler"}: convertCronHPA,
	{Group: "apps.nebula-graph.io", Kind: "NebulaCronBackup"}:                    convertNebula,
	{Group: "velero.io", Kind: "Schedule"}:                                       convertVelero,
}

// Convert returns the policy for another tool's object, or nil if it does not know the object's kind.
// The zone is that in which the old controller ran.
func Convert(source *manifest.Object, zone string, now time.Time) (_ *manifest.Object, warnings []string, _ error) {
	kind := source.GroupVersionKind().GroupKind()
	convert, known := converters[kind]
	if !known {
		return nil, nil, checkForTypo(kind)
	}
	c := &conversion{source: source, zone: zone, now: now}
	converted, err := c.run(convert)
	return converted, c.warnings, err
}

// checkForTypo refuses a kind that is nearly one of the known ones, which would otherwise be skipped in silence.
func checkForTypo(kind schema.GroupKind) error {
	singular := strings.TrimRight(kind.Kind, " .s")
	for known := range converters {
		if strings.EqualFold(known.Group, kind.Group) && strings.EqualFold(known.Kind, singular) {
			return fmt.Errorf("its apiVersion or kind is mistyped; did you mean %s of %s?", known.Kind, known.Group)
		}
	}
	return nil
}

func (c *conversion) run(convert converter) (*manifest.Object, error) {
	converted, err := convert(c)
	// A repeated key may be the cause of the converter's error, so it is the one to report.
	if c.source.Repeated != nil {
		return nil, c.source.Repeated
	}
	if err != nil {
		return nil, err
	}
	converted.SetNamespace(c.source.GetNamespace())
	converted.SetName(c.source.GetName())
	c.warnOfMetadata()

	data, err := json.Marshal(converted)
	if err != nil {
		return nil, err
	}
	object := &manifest.Object{File: c.source.File, Line: c.source.Line}
	if err := object.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	if faults := validate.Faults(object); len(faults) > 0 {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	return object, nil
}

func (c *conversion) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

func (c *conversion) warnOfMetadata() {
	annotations := kmap.ExcludeKeys(c.source.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	dropped := kmap.Union(c.source.GetLabels(), annotations)
	if len(dropped) == 0 {
		return
	}
	keys := slices.Sorted(maps.Keys(dropped))
	c.warn("its labels and annotations are not carried over: %s", wording.FirstFew(keys, ", "))
}

// decodeSpec decodes the source's spec, and warns of each field that into does not have.
func (c *conversion) decodeSpec(into any) error {
	data, err := json.Marshal(c.source.Object["spec"])
	if err != nil {
		return err
	}
	unknownFields, err := sigsjson.UnmarshalStrict(data, into)
	for _, field := range unknownFields {
		c.warn("%v in spec is not carried over", field)
	}
	return err
}

// cronFields splits a schedule into its fields, in the usual letter case: MON, but @daily.
func cronFields(text string) []string {
	if isDescriptor(strings.Fields(text)) {
		return strings.Fields(strings.ToLower(text))
	}
	return strings.Fields(strings.ToUpper(text))
}

// isDescriptor reports whether a schedule is written like "@daily" or "@every 1h".
func isDescriptor(fields []string) bool {
	return len(fields) > 0 && strings.HasPrefix(fields[0], "@")
}

// parseSchedule reads a schedule as a policy that is created now would.
func (c *conversion) parseSchedule(text, zoneName string) (*schedule.Schedule, error) {
	// An unknown zone is reported when the finished policy is validated.
	zone, _ := schedule.Zone(zoneName)
	return schedule.Parse(text, schedule.Options{Zone: zone, Created: c.now})
}
