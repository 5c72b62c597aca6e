package scale

import (
	"cmp"
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
)

const (
	// kedaPausedReplicas has KEDA hold the workload at that size.
	kedaPausedReplicas = "autoscaling.keda.sh/paused-replicas"
	// kedaPaused has it hold the workload at whatever size it has. That one is never Upkeep's.
	kedaPaused = "autoscaling.keda.sh/paused"
)

var kedaDefaults = sizing.Size{Min: 0, Max: 100}

type scaledObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		kedaBounds
		IdleReplicaCount *int32                                    `json:"idleReplicaCount"`
		ScaleTargetRef   autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
	} `json:"spec"`
}

type kedaBounds struct {
	MinReplicaCount *int32 `json:"minReplicaCount"`
	MaxReplicaCount *int32 `json:"maxReplicaCount"`
}

var scaledObjects = &Kind{
	Resource:  kube.Resource{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject", Plural: "scaledobjects"},
	Measure:   kedaMeasure(0),
	GrantName: "keda",
	drives:    []*Kind{deployments, statefulSets},
	fields: sizeFields{
		min: kube.FieldPath{"spec", "minReplicaCount"},
		max: kube.FieldPath{"spec", "maxReplicaCount"},
		off: annotationPath(kedaPausedReplicas),
	},
	write: func(_ *Object, to sizing.Size) sizePatch {
		return sizePatch{
			spec:        kedaBounds{MinReplicaCount: boundOrNil(to.Min, to.NoMin), MaxReplicaCount: boundOrNil(to.Max, to.NoMax)},
			annotations: map[string]*string{kedaPausedReplicas: textOf(to.Switch)},
		}
	},
	reader: readAs(readScaledObject),
}

func kedaMeasure(lowestMinimum int32) sizing.Measure {
	return sizing.WithSwitch(sizing.OptionalBounds(lowestMinimum, kedaDefaults), `"0"`, "paused")
}

func readScaledObject(s *scaledObject, o *Object) {
	minimum, maximum := s.Spec.MinReplicaCount, s.Spec.MaxReplicaCount
	o.Size = sizing.Size{
		Min: ptr.Deref(minimum, kedaDefaults.Min), NoMin: minimum == nil,
		Max: ptr.Deref(maximum, kedaDefaults.Max), NoMax: maximum == nil,
		Switch: switchIn(s.Annotations, kedaPausedReplicas, "0"),
	}
	if isFrozen, _ := strconv.ParseBool(s.Annotations[kedaPaused]); isFrozen {
		// After a pause at 0, KEDA would leave a frozen workload there for good.
		o.isFrozen = !o.Size.Switch.Off
		o.Size.Switch.Off = true
		o.sleepWarning = "is paused by its owner, with " + kedaPaused + ", and so stays at the size that it has"
	}
	o.mayIdle = o.Size.Min == 0
	if idle := s.Spec.IdleReplicaCount; idle != nil {
		o.Measure = kedaMeasure(*idle + 1) // KEDA refuses a minimum that is not above it
		o.mayIdle = true
	}
	workload := s.Spec.ScaleTargetRef
	kind := groupKind(cmp.Or(workload.APIVersion, "apps/v1"), cmp.Or(workload.Kind, kube.Deployments.Kind))
	o.Drives = &ID{Kind: kind, Namespace: s.Namespace, Name: workload.Name}
	o.isReady = true // Target.isReady asks the workload
}
