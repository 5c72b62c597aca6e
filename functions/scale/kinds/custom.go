package kinds

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// This file has the two rows that stand for any custom kind: one with /scale, and one with a field that puts it to sleep.

// A customObject may hold anything, so each part is read only when it is needed, and may then fail.
type customObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec"`
	Status            json.RawMessage `json:"status"`
}

// readStatus goes by the conventions of most operators. An object that follows none holds up no stage.
func (c *customObject) readStatus(o *Object) {
	var status struct {
		ObservedGeneration json.RawMessage `json:"observedGeneration"` // some kinds have it as a string
		Replicas           int32           `json:"replicas"`
		ReadyReplicas      int32           `json:"readyReplicas"`
		Conditions         conditions      `json:"conditions"`
	}
	_ = json.Unmarshal(c.Status, &status) // a field of another type is left empty
	observed, err := strconv.ParseInt(strings.Trim(string(status.ObservedGeneration), `"`), 10, 64)
	isStale := err == nil && observed < c.Generation
	ready := cmp.Or(status.Conditions.statusOf("Ready"), status.Conditions.statusOf("Available"))
	if ready != "" {
		o.IsReady = !isStale && ready == "True"
	} else {
		o.IsReady = !isStale && status.ReadyReplicas >= status.Replicas
	}
	o.HasPods = status.Replicas > 0 || status.ReadyReplicas > 0
}

// deletesVolumes is for the kinds that have copied a StatefulSet's spec.
func (c *customObject) deletesVolumes() bool {
	var spec struct {
		Retention *appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy `json:"persistentVolumeClaimRetentionPolicy"`
	}
	_ = json.Unmarshal(c.Spec, &spec) // a field of another type is left empty
	return deletesWhenScaled(spec.Retention)
}

var errSleptAnotherWay = errors.New("its target has gained or lost a sleep since it was resized; run upkeep restore")

// withScale returns the row of a resource that has /scale. Its objects' sizes are read when they are needed.
func withScale(r kube.Resource) *Kind {
	return &Kind{
		Resource: r,
		Measure:  sizing.Replicas,
		viaScale: true,
		fields:   inSpec("replicas", "replicas"),
		write:    writeReplicas,
		reader: readAs(func(c *customObject, o *Object) {
			c.readStatus(o)
			o.DeletesVolumes = c.deletesVolumes()
			if c.Labels[v1alpha1.LabelSavedSwitch] != "" {
				o.Unusable = errSleptAnotherWay
			}
		}),
	}
}

// A SleepField is a target's sleep: the path of a field, and its value in JSON.
type SleepField struct{ Path, Value string }

// IsSet is false for a target without a sleep.
func (s SleepField) IsSet() bool {
	return s.Path != ""
}

// Measure returns the way in which such an object holds its size.
func (s SleepField) Measure() sizing.Measure {
	return sizing.WithSwitch(sizing.Fixed, s.Value, fmt.Sprintf("asleep (%s: %s)", s.Path, s.Value))
}

func (s SleepField) fieldPath() kube.FieldPath {
	return strings.Split(strings.TrimPrefix(s.Path, "."), ".")
}

// SleepVerb is the verb by which an install declares the path that scale may set on a kind.
func SleepVerb(path string) string {
	return "sleep:" + path
}

// sleepPath matches the paths that config/admission can check: in the spec, and at most four fields deep there.
var sleepPath = regexp.MustCompile(`^\.spec(\.[A-Za-z_][A-Za-z0-9_-]*){1,4}$`)

// ParseSleep returns the zero value for a target without a sleep.
func ParseSleep(target v1alpha1.Target) (SleepField, error) {
	if target.Sleep == nil {
		return SleepField{}, nil
	}
	kind := GroupKind(target.APIVersion, target.Kind)
	if !policy.IsCustom(kind.Group) || RowOf(kind) != nil {
		return SleepField{}, fmt.Errorf("sleep is for custom kinds that Upkeep does not know; remove it from %s", target.Kind)
	}
	if !sleepPath.MatchString(target.Sleep.Path) {
		return SleepField{}, fmt.Errorf("sleep.path %q is not like .spec.paused; "+
			"start with .spec, and name one to four fields, with no lists", target.Sleep.Path)
	}
	value, isScalar := sizing.Scalar(target.Sleep.Value.Raw)
	if !isScalar {
		return SleepField{}, errors.New("sleep.value must be true, false, a number or a string")
	}
	return SleepField{Path: target.Sleep.Path, Value: value}, nil
}

// AsleepKind returns the row for those objects of a custom resource that a sleep has put to sleep. Each says which.
func AsleepKind(r kube.Resource) *Kind {
	return withSleep(r, SleepField{})
}

func withSleep(r kube.Resource, sleep SleepField) *Kind {
	return &Kind{
		Resource: r,
		write:    writeSleep,
		reader: readAs(func(c *customObject, o *Object) {
			c.readStatus(o)
			c.readSleep(o, sleep)
		}),
	}
}

func (c *customObject) readSleep(o *Object, sleep SleepField) {
	// An object wakes by the field that put it to sleep, whatever the policy says now.
	recorded := SleepField{Path: c.Annotations[v1alpha1.AnnotationSleepPath], Value: c.Annotations[v1alpha1.AnnotationSleepValue]}
	if sleepPath.MatchString(recorded.Path) && c.Labels[v1alpha1.LabelSavedSwitch] != "" {
		sleep = recorded
	}
	o.Measure = sleep.Measure()
	if !sleep.IsSet() {
		o.Unusable = errors.New("annotation " + v1alpha1.AnnotationSleepPath + " is missing; set it to the policy's sleep.path")
		return
	}
	if c.Labels[v1alpha1.LabelSavedReplicas] != "" {
		o.Unusable = errSleptAnotherWay
	}
	o.Sleep = sleep
	o.fields = &sizeFields{off: sleep.fieldPath()}

	value := c.Spec
	for depth, name := range o.fields.off[1:] {
		var parent map[string]json.RawMessage
		if value != nil && json.Unmarshal(value, &parent) != nil {
			o.Unusable = fmt.Errorf("sleep.path %s goes through something that has no fields; correct it", sleep.Path)
			return
		}
		if parent == nil {
			o.Size.Switch.MissingParents = int32(len(o.fields.off) - 1 - depth)
			return
		}
		value = parent[name]
		if o.soleParents++; len(parent) > 1 {
			o.soleParents = 0
		}
	}
	text, isScalar := sizing.Scalar(value)
	if value != nil && !isScalar {
		o.Unusable = fmt.Errorf("sleep.path %s is not true, false, a number or a string; correct it", sleep.Path)
	}
	o.Size.Switch = sizing.Switch{Off: text == sleep.Value, Value: text}
}

func writeSleep(o *Object, to sizing.Size) sizePatch {
	path := o.fields.off[1:]
	if to.Switch.Value != "" {
		return sizePatch{spec: nest(path, json.RawMessage(to.Switch.Value))}
	}
	// The fields around it go too if they came with it, unless someone has put more in them since.
	path = path[:len(path)-int(min(to.Switch.MissingParents, o.soleParents))]
	return sizePatch{spec: nest(path, json.RawMessage("null"))}
}
