package scale

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
)

// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets,verbs=get;list;patch
// +kubebuilder:rbac:groups=batch,resources=cronjobs,verbs=get;list;patch
// +kubebuilder:rbac:groups=autoscaling,resources=horizontalpodautoscalers,verbs=get;list;patch;create;update;delete

// A Kind says how to read and write the size of one kind of object.
type Kind struct {
	Resource kube.Resource
	Measure  sizing.Measure
	// viaScale says that the size is read and written through /scale.
	viaScale bool
	// minField and maxField are those of the spec that hold the size. Only an autoscaler has two.
	minField, maxField string
	reader             reader
	// spec returns the part of a spec that sets a size.
	spec func(sizing.Size) sizeSpec
}

// sizeSpec is all of a spec that scale may write.
type sizeSpec struct {
	Replicas    *int32 `json:"replicas,omitempty"`
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
	Suspend     *bool  `json:"suspend,omitempty"`
}

// BuiltIn are the kinds that need no discovery.
var BuiltIn = []*Kind{deployments, statefulSets, autoscalers, cronJobs}

var deployments = &Kind{
	Resource: kube.Deployments,
	Measure:  sizing.Replicas,
	minField: "replicas",
	maxField: "replicas",
	spec:     replicasSpec,
	reader: readAs(func(d *appsv1.Deployment, o *Object) {
		o.Size = sizing.Exactly(ptr.Deref(d.Spec.Replicas, 1))
	}),
}

var statefulSets = &Kind{
	Resource: kube.StatefulSets,
	Measure:  sizing.Replicas,
	minField: "replicas",
	maxField: "replicas",
	spec:     replicasSpec,
	reader: readAs(func(s *appsv1.StatefulSet, o *Object) {
		o.Size = sizing.Exactly(ptr.Deref(s.Spec.Replicas, 1))
	}),
}

// autoscalers are always read and written as v2, since v1 would lose their metrics.
var autoscalers = &Kind{
	Resource: kube.Autoscalers,
	Measure:  sizing.Bounds,
	minField: "minReplicas",
	maxField: "maxReplicas",
	spec: func(s sizing.Size) sizeSpec {
		return sizeSpec{MinReplicas: &s.Min, MaxReplicas: &s.Max}
	},
	reader: readAs(readHPA),
}

func readHPA(hpa *autoscalingv2.HorizontalPodAutoscaler, o *Object) {
	o.Size = sizing.Size{Min: ptr.Deref(hpa.Spec.MinReplicas, 1), Max: hpa.Spec.MaxReplicas}
	workload := hpa.Spec.ScaleTargetRef
	o.Scales = &ID{Kind: groupKind(workload.APIVersion, workload.Kind), Namespace: hpa.Namespace, Name: workload.Name}
	o.madeFrom = hpa.Labels[v1alpha1.LabelAutoscaler]
}

var cronJobs = &Kind{
	Resource: kube.CronJobs,
	Measure:  sizing.Suspension,
	minField: "suspend",
	maxField: "suspend",
	spec: func(s sizing.Size) sizeSpec {
		return sizeSpec{Suspend: new(s.Max == 0)}
	},
	reader: readAs(func(c *batchv1.CronJob, o *Object) {
		o.Size = sizing.SuspendedIf(ptr.Deref(c.Spec.Suspend, false))
		if c.Spec.StartingDeadlineSeconds == nil {
			o.sleepWarning = "will run a missed slot as soon as it is resumed; set its startingDeadlineSeconds to prevent that"
		}
	}),
}

// KindOf returns the row of a built-in resource, or else one for any resource that has /scale.
func KindOf(r kube.Resource) *Kind {
	if kind := builtInKind(r.GroupKind()); kind != nil {
		return kind
	}
	return &Kind{
		Resource: r,
		Measure:  sizing.Replicas,
		viaScale: true,
		minField: "replicas",
		maxField: "replicas",
		spec:     replicasSpec,
		reader:   readAs(func(*metav1.PartialObjectMetadata, *Object) {}), // its size is read when it is needed
	}
}

func builtInKind(name schema.GroupKind) *Kind {
	for _, kind := range BuiltIn {
		if kind.Resource.GroupKind() == name {
			return kind
		}
	}
	return nil
}

func discoverKind(ctx context.Context, c *kube.Client, name schema.GroupKind) (*Kind, error) {
	if kind := builtInKind(name); kind != nil {
		return kind, nil
	}
	resource, err := c.Discover(ctx, name.WithVersion(""), "scale")
	if err != nil {
		return nil, err
	}
	return KindOf(resource), nil
}

func groupKind(apiVersion, kind string) schema.GroupKind {
	return schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
}

func replicasSpec(s sizing.Size) sizeSpec {
	return sizeSpec{Replicas: &s.Max}
}
