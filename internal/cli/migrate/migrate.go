// Package migrate turns other tools' schedules into policies that mean the same, and never delete more.
package migrate

import (
	"cmp"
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
	"upkeep.dev/upkeep/internal/wording"
)

// A conversion is the work on one object.
type conversion struct {
	source   *manifest.Object
	zone     string
	now      time.Time
	warnings []string
}

var converters = map[schema.GroupKind]func(*conversion) (policy.Policy, error){
	{Group: "autoscaling.alibabacloud.com", Kind: "CronHorizontalPodAutoscaler"}: cronHPA,
	{Group: "apps.nebula-graph.io", Kind: "NebulaCronBackup"}:                    nebula,
	{Group: "velero.io", Kind: "Schedule"}:                                       velero,
}

// Convert returns no policy for an object of any other kind. The zone is that in which the old controller ran.
func Convert(o *manifest.Object, zone string, now time.Time) (_ *manifest.Object, warnings []string, err error) {
	convert := converters[o.GroupVersionKind().GroupKind()]
	if convert == nil {
		for kind := range converters {
			if strings.EqualFold(kind.Group, o.GroupVersionKind().Group) && strings.EqualFold(kind.Kind, strings.TrimRight(o.GetKind(), " .s")) {
				err = fmt.Errorf("its apiVersion or kind is mistyped; did you mean %s of %s?", kind.Kind, kind.Group)
			}
		}
		return nil, nil, err
	}
	c := &conversion{source: o, zone: zone, now: now}
	p, err := convert(c)
	if err = cmp.Or(o.Repeated, err); err != nil {
		return nil, c.warnings, err
	}
	p.SetNamespace(o.GetNamespace())
	p.SetName(o.GetName())
	if marks := kmap.Union(o.GetLabels(), kmap.ExcludeKeys(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)); len(marks) > 0 {
		c.warn("its labels and annotations are not carried over: %s", wording.FirstFew(slices.Sorted(maps.Keys(marks)), ", "))
	}
	out := &manifest.Object{File: o.File, Line: o.Line}
	data, err := json.Marshal(p)
	if err = cmp.Or(err, out.UnmarshalJSON(data)); err != nil {
		return nil, c.warnings, err
	}
	if faults := validate.Faults(out); len(faults) > 0 {
		return nil, c.warnings, errors.New(strings.Join(faults, "; "))
	}
	return out, c.warnings, nil
}

func (c *conversion) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// spec decodes the source's, and warns of the fields that into does not have.
func (c *conversion) spec(into any) error {
	data, _ := json.Marshal(c.source.Object["spec"]) // it came from JSON
	unknown, err := sigsjson.UnmarshalStrict(data, into)
	for _, field := range unknown {
		c.warn("%v in spec is not carried over", field)
	}
	return err
}

// tidy gives a schedule single spaces and one letter case.
func tidy(text string) []string {
	words := strings.Fields(strings.ToUpper(text))
	if len(words) > 0 && strings.HasPrefix(words[0], "@") {
		return strings.Fields(strings.ToLower(text))
	}
	return words
}
