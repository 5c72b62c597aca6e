// Package kinds reads and writes the size of each kind of object, and the marks that Upkeep keeps on it.
// The rest of scale sees only an Object, whatever its kind.
package kinds

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
)

// A Kind says how to read and write the size of one kind of object.
type Kind struct {
	Resource kube.Resource
	Measure  sizing.Measure
	// Parts is the kind whose objects are resized in place of this one's, if there is one.
	Parts *Kind

	// Drives are the kinds of workload that it usually scales, which are read with it.
	Drives []*Kind
	fields sizeFields
	reader reader
	// write returns the part of a patch that takes an object to a size.
	write func(o *Object, to sizing.Size) sizePatch
	// viaScale says that the size is read and written through /scale.
	viaScale bool
	// MarksPrefix, if set, makes annotations of Upkeep's labels, with this in place of upkeep.dev/.
	MarksPrefix string
}

// sizeFields are those that hold the parts of a size. Deploy tools may own them.
type sizeFields struct{ min, max, off kube.FieldPath }

func inSpec(minField, maxField string) sizeFields {
	return sizeFields{min: kube.FieldPath{"spec", minField}, max: kube.FieldPath{"spec", maxField}}
}

// A sizePatch is the part of a merge patch that sets a size.
type sizePatch struct {
	spec        any
	annotations map[string]*string
}

// sizeSpec is all that scale may write of the spec of a built-in kind.
type sizeSpec struct {
	Replicas    *int32 `json:"replicas,omitempty"`
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
	Suspend     *bool  `json:"suspend,omitempty"`
}

var (
	// BuiltIn are the kinds that every cluster has, and that every install may resize.
	BuiltIn = []*Kind{deployments, statefulSets, Autoscalers, cronJobs}
	// OptIn are the other kinds that have a row. Each is in a file of its own.
	OptIn = []*Kind{DaemonSets, ScaledObjects, PostgresClusters, knativeServices}
)

var deployments = &Kind{
	Resource: kube.Deployments,
	Measure:  sizing.Replicas,
	fields:   inSpec("replicas", "replicas"),
	write:    writeReplicas,
	reader: readAs(func(d *appsv1.Deployment, o *Object) {
		o.Size = sizing.Exactly(ptr.Deref(d.Spec.Replicas, 1))
		o.Requests = requestsOfPod(&d.Spec.Template.Spec)
		isCurrent := d.Status.ObservedGeneration >= d.Generation
		o.IsReady = isCurrent && d.Status.AvailableReplicas >= o.Size.Max
		o.HasPods = d.Status.Replicas > 0 || ptr.Deref(d.Status.TerminatingReplicas, 0) > 0
		for _, c := range d.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue && d.Status.Replicas < o.Size.Max {
				o.ControllerError = cmp.Or(c.Message, string(c.Type))
			}
		}
	}),
}

var statefulSets = &Kind{
	Resource: kube.StatefulSets,
	Measure:  sizing.Replicas,
	fields:   inSpec("replicas", "replicas"),
	write:    writeReplicas,
	reader: readAs(func(s *appsv1.StatefulSet, o *Object) {
		o.Size = sizing.Exactly(ptr.Deref(s.Spec.Replicas, 1))
		o.Requests = requestsOfPod(&s.Spec.Template.Spec)
		isCurrent := s.Status.ObservedGeneration >= s.Generation
		o.IsReady = isCurrent && s.Status.ReadyReplicas >= o.Size.Max
		o.HasPods = s.Status.Replicas > 0
		o.DeletesVolumes = deletesWhenScaled(s.Spec.PersistentVolumeClaimRetentionPolicy)
	}),
}

func deletesWhenScaled(retention *appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy) bool {
	return retention != nil && retention.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
}

func writeReplicas(_ *Object, to sizing.Size) sizePatch {
	return sizePatch{spec: sizeSpec{Replicas: &to.Max}}
}

// Autoscalers are always read and written as v2, since v1 would lose their metrics.
var Autoscalers = &Kind{
	Resource: kube.Autoscalers,
	Measure:  sizing.Bounds,
	fields:   inSpec("minReplicas", "maxReplicas"),
	write: func(_ *Object, to sizing.Size) sizePatch {
		return sizePatch{spec: sizeSpec{MinReplicas: &to.Min, MaxReplicas: &to.Max}}
	},
	reader: readAs(ReadHPA),
}

// ReadHPA fills in what is particular to an autoscaler.
func ReadHPA(hpa *autoscalingv2.HorizontalPodAutoscaler, o *Object) {
	o.Size = sizing.Size{Min: ptr.Deref(hpa.Spec.MinReplicas, 1), Max: hpa.Spec.MaxReplicas}
	workload := hpa.Spec.ScaleTargetRef
	o.Scales = &ID{Kind: GroupKind(workload.APIVersion, workload.Kind), Namespace: hpa.Namespace, Name: workload.Name}
	o.MadeFrom = hpa.Labels[v1alpha1.LabelAutoscaler]
	// KEDA copies a ScaledObject's labels and annotations to its autoscaler, Upkeep's among them.
	o.hasCopiedMarks = o.Controller != nil && o.Controller.Kind == "ScaledObject"
}

var cronJobs = &Kind{
	Resource: kube.CronJobs,
	Measure:  sizing.Suspension,
	fields:   inSpec("suspend", "suspend"),
	write: func(_ *Object, to sizing.Size) sizePatch {
		return sizePatch{spec: sizeSpec{Suspend: new(to.Max == 0)}}
	},
	reader: readAs(func(c *batchv1.CronJob, o *Object) {
		o.Size = sizing.SuspendedIf(ptr.Deref(c.Spec.Suspend, false))
		o.IsReady = true
		o.HasPods = len(c.Status.Active) > 0
		o.RunsMissedSlot = c.Spec.StartingDeadlineSeconds == nil
	}),
}

// Of returns the row of a resource that has one, or else one for any resource that has /scale.
func Of(r kube.Resource) *Kind {
	return cmp.Or(RowOf(r.GroupKind()), withScale(r))
}

// RowOf returns the row of a kind, or nil if it has none.
func RowOf(name schema.GroupKind) *Kind {
	return cmp.Or(BuiltInKind(name), FindKind(OptIn, name), FindKind([]*Kind{Revisions}, name))
}

// BuiltInKind returns nil for a kind that is not among BuiltIn.
func BuiltInKind(name schema.GroupKind) *Kind {
	return FindKind(BuiltIn, name)
}

// FindKind returns nil if none of the kinds has that name.
func FindKind(kinds []*Kind, name schema.GroupKind) *Kind {
	for _, kind := range kinds {
		if kind.Resource.GroupKind() == name {
			return kind
		}
	}
	return nil
}

// A Key says which Kind an entry of spec.targets takes.
type Key struct {
	schema.GroupKind
	Sleep SleepField
}

// Discover makes sure that the cluster serves a kind, and returns its row.
func Discover(ctx context.Context, c *kube.Client, key Key) (*Kind, error) {
	if kind := BuiltInKind(key.GroupKind); kind != nil {
		return kind, nil
	}
	if kind := RowOf(key.GroupKind); kind != nil {
		_, err := c.Discover(ctx, key.WithVersion(kind.Resource.Version), "")
		return kind, err
	}
	if key.Sleep.IsSet() {
		resource, err := c.Discover(ctx, key.WithVersion(""), "")
		return withSleep(resource, key.Sleep), err
	}
	resource, err := c.Discover(ctx, key.WithVersion(""), "scale")
	if errors.Is(err, kube.ErrNoSubresource) {
		err = fmt.Errorf("%w; if a field puts it to sleep, give the target a sleep", err)
	}
	return withScale(resource), err
}

// GroupKind names a kind in any version.
func GroupKind(apiVersion, kind string) schema.GroupKind {
	return schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
}

// HPAKey is that of the autoscalers.
var HPAKey = Key{GroupKind: kube.Autoscalers.GroupKind()}
