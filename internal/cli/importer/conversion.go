package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"knative.dev/pkg/kmap"
	sigsjson "sigs.k8s.io/json"

	"upkeep.dev/upkeep/internal/cli/manifest"
)

// A conversion is the work on one object.
type conversion struct {
	*importer
	source *manifest.Object
	// carried are the keys of its labels and annotations that the policy has.
	carried sets.Set[string]
	// carryOver are the commands that save the original sizes which it holds.
	carryOver []Command
	// meaning is set if it has a schedule.
	meaning meaning
}

func (in *importer) on(source *manifest.Object) *conversion {
	in.used.Insert(source)
	return &conversion{importer: in, source: source, carried: sets.New(corev1.LastAppliedConfigAnnotation)}
}

func (c *conversion) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %s", c.source, fmt.Sprintf(format, args...)))
}

func (c *conversion) leaveOut(err error) {
	if strings.Contains(err.Error(), "${") {
		err = fmt.Errorf("%w; replace its ${VARIABLE} first", err)
	}
	c.LeftOut = append(c.LeftOut, fmt.Errorf("%s is left out: %w", c.source, err))
}

// controllerZone is for a tool that goes by the clock of its container.
func (c *conversion) controllerZone() string {
	if c.Zone != "" {
		return c.Zone
	}
	c.Warnings = append(c.Warnings, "schedules that name no zone are taken as UTC; if their controller has TZ set, give --time-zone")
	return "UTC"
}

// decodeSpec decodes the source's spec, and warns of each field that into does not have.
func (c *conversion) decodeSpec(into any) error {
	return c.decode(c.source.Object["spec"], "spec", into)
}

func (c *conversion) decode(value any, where string, into any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	unknownFields, err := sigsjson.UnmarshalStrict(data, into)
	for _, field := range unknownFields {
		c.warn("%v in %s is not carried over", field, where)
	}
	if err == nil {
		return nil
	}
	// The standard decoder names the field, which the strict one does only beside the Go types.
	if mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(data, into)); isMismatch {
		return fmt.Errorf("%s cannot be of type %s", strings.TrimSuffix(where+"."+mismatch.Field, "."), mismatch.Value)
	}
	return err
}

func (c *conversion) warnOfMetadata() {
	marks := kmap.Union(marksOf(c.source, "labels"), marksOf(c.source, "annotations"))
	dropped := slices.DeleteFunc(slices.Sorted(maps.Keys(marks)), c.carried.Has)
	if len(dropped) > 0 {
		c.warn("these labels and annotations are not carried over: %s", strings.Join(dropped, ", "))
	}
	if owner := metav1.GetControllerOfNoCopy(c.source); owner != nil {
		c.warn("its owner, %s %s, will create it again; turn it off there", owner.Kind, owner.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(c.source.Object)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec", "status"}, key) {
			c.warn("unknown field %q is not carried over", key)
		}
	}
}

// marksOf returns an object's labels or annotations.
func marksOf(object *manifest.Object, which string) map[string]string {
	return textMap(object.Object, "metadata", which)
}

// textMap takes a value without quotes, such as true or 1, as text. The library would drop the whole map for one.
func textMap(object map[string]any, path ...string) map[string]string {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	fields, _ := value.(map[string]any)
	texts := map[string]string{}
	for key, field := range fields {
		if field != nil {
			texts[key] = fmt.Sprint(field)
		}
	}
	return texts
}
