package kinds

import (
	"cmp"
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
)

const (
	// KedaPausedReplicas has KEDA hold the workload at that size.
	KedaPausedReplicas = "autoscaling.keda.sh/paused-replicas"
	// KedaPaused has it hold the workload at whatever size it has. That one is never Upkeep's.
	KedaPaused = "autoscaling.keda.sh/paused"
	// kedaPausedScaleOut lets it shrink the workload, but not start it. That one is never Upkeep's either.
	kedaPausedScaleOut = "autoscaling.keda.sh/paused-scale-out"
)

// KedaDefaults are the bounds of a ScaledObject that sets none.
var KedaDefaults = sizing.Size{Min: 0, Max: 100}

// ScaledObject has the fields of KEDA's that a resize depends on.
type ScaledObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		kedaBounds
		IdleReplicaCount *int32                                    `json:"idleReplicaCount"`
		ScaleTargetRef   autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
	} `json:"spec"`
	Status struct {
		Conditions conditions `json:"conditions"`
	} `json:"status"`
}

type kedaBounds struct {
	MinReplicaCount *int32 `json:"minReplicaCount"`
	MaxReplicaCount *int32 `json:"maxReplicaCount"`
}

// ScaledObjects sleep by a pause at 0.
var ScaledObjects = &Kind{
	Resource: catalog.ScaledObjects.Resource,
	Measure:  kedaMeasure(0),
	Drives:   []*Kind{deployments, statefulSets},
	fields: sizeFields{
		min: kube.FieldPath{"spec", "minReplicaCount"},
		max: kube.FieldPath{"spec", "maxReplicaCount"},
		off: annotationPath(KedaPausedReplicas),
	},
	write: func(_ *Object, to sizing.Size) sizePatch {
		return sizePatch{
			spec:        kedaBounds{MinReplicaCount: boundOrNil(to.Min, to.NoMin), MaxReplicaCount: boundOrNil(to.Max, to.NoMax)},
			annotations: map[string]*string{KedaPausedReplicas: textOf(to.Switch)},
		}
	},
	reader: readAs(ReadScaledObject),
}

func kedaMeasure(lowestMinimum int32) sizing.Measure {
	return sizing.WithSwitch(sizing.OptionalBounds(lowestMinimum, KedaDefaults), `"0"`, "paused")
}

// frozenBy returns the annotation that keeps KEDA from starting the workload. KEDA takes a value that is no boolean as true.
func (s *ScaledObject) frozenBy() string {
	for _, key := range []string{KedaPaused, kedaPausedScaleOut} {
		text, isSet := s.Annotations[key]
		if isTrue, err := strconv.ParseBool(text); isSet && (isTrue || err != nil) {
			return key
		}
	}
	return ""
}

// ReadScaledObject fills in what is particular to that kind.
func ReadScaledObject(s *ScaledObject, o *Object) {
	minimum, maximum := s.Spec.MinReplicaCount, s.Spec.MaxReplicaCount
	o.Size = sizing.Size{
		Min: ptr.Deref(minimum, KedaDefaults.Min), NoMin: minimum == nil,
		Max: ptr.Deref(maximum, KedaDefaults.Max), NoMax: maximum == nil,
		Switch: switchIn(s.Annotations, KedaPausedReplicas, "0"),
	}
	if o.FrozenBy = s.frozenBy(); o.FrozenBy != "" {
		// After a pause at 0, KEDA would leave a frozen workload there for good.
		o.IsFrozen = !o.Size.Switch.Off
		o.Size.Switch.Off = true
	}
	for _, c := range s.Status.Conditions {
		if c.Type == "Ready" && c.Status == "False" {
			o.ControllerError = cmp.Or(c.Message, "KEDA gives no reason")
		}
	}
	o.MayIdle = o.Size.Min == 0
	if idle := s.Spec.IdleReplicaCount; idle != nil {
		o.Measure = kedaMeasure(*idle + 1) // KEDA refuses a minimum that is not above it
		o.MayIdle = true
	}
	workload := s.Spec.ScaleTargetRef
	kind := GroupKind(cmp.Or(workload.APIVersion, "apps/v1"), cmp.Or(workload.Kind, kube.Deployments.Kind))
	o.Drives = &ID{Kind: kind, Namespace: s.Namespace, Name: workload.Name}
	o.IsReady = true // Target.isReady asks the workload
}
