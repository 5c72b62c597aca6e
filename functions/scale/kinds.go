package scale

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

	// drives are the kinds of workload that it usually scales, which are read with it.
	drives []*Kind
	fields sizeFields
	reader reader
	// write returns the part of a patch that takes an object to a size.
	write func(o *Object, to sizing.Size) sizePatch
	// viaScale says that the size is read and written through /scale.
	viaScale bool
	// marksPrefix, if set, makes annotations of Upkeep's labels, with this in place of upkeep.dev/.
	marksPrefix string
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
	BuiltIn = []*Kind{deployments, statefulSets, autoscalers, cronJobs}
	// OptIn are the other kinds that have a row. Each is in a file of its own, kind_….go.
	OptIn = []*Kind{daemonSets, scaledObjects, postgresClusters, knativeServices}
)

var deployments = &Kind{
	Resource: kube.Deployments,
	Measure:  sizing.Replicas,
	fields:   inSpec("replicas", "replicas"),
	write:    writeReplicas,
	reader: readAs(func(d *appsv1.Deployment, o *Object) {
		o.Size = sizing.Exactly(ptr.Deref(d.Spec.Replicas, 1))
		o.requests = requestsOfPod(&d.Spec.Template.Spec)
		isCurrent := d.Status.ObservedGeneration >= d.Generation
		o.isReady = isCurrent && d.Status.AvailableReplicas >= o.Size.Max
		o.hasPods = d.Status.Replicas > 0 || ptr.Deref(d.Status.TerminatingReplicas, 0) > 0
		for _, c := range d.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue && d.Status.Replicas < o.Size.Max {
				o.controllerError = cmp.Or(c.Message, string(c.Type))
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
		o.requests = requestsOfPod(&s.Spec.Template.Spec)
		isCurrent := s.Status.ObservedGeneration >= s.Generation
		o.isReady = isCurrent && s.Status.ReadyReplicas >= o.Size.Max
		o.hasPods = s.Status.Replicas > 0
		o.deletesVolumes = deletesWhenScaled(s.Spec.PersistentVolumeClaimRetentionPolicy)
	}),
}

func deletesWhenScaled(retention *appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy) bool {
	return retention != nil && retention.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
}

func writeReplicas(_ *Object, to sizing.Size) sizePatch {
	return sizePatch{spec: sizeSpec{Replicas: &to.Max}}
}

// autoscalers are always read and written as v2, since v1 would lose their metrics.
var autoscalers = &Kind{
	Resource: kube.Autoscalers,
	Measure:  sizing.Bounds,
	fields:   inSpec("minReplicas", "maxReplicas"),
	write: func(_ *Object, to sizing.Size) sizePatch {
		return sizePatch{spec: sizeSpec{MinReplicas: &to.Min, MaxReplicas: &to.Max}}
	},
	reader: readAs(readHPA),
}

func readHPA(hpa *autoscalingv2.HorizontalPodAutoscaler, o *Object) {
	o.Size = sizing.Size{Min: ptr.Deref(hpa.Spec.MinReplicas, 1), Max: hpa.Spec.MaxReplicas}
	workload := hpa.Spec.ScaleTargetRef
	o.Scales = &ID{Kind: groupKind(workload.APIVersion, workload.Kind), Namespace: hpa.Namespace, Name: workload.Name}
	o.madeFrom = hpa.Labels[v1alpha1.LabelAutoscaler]
	// KEDA copies a ScaledObject's labels and annotations to its autoscaler, Upkeep's among them.
	o.hasCopiedMarks = o.controller != nil && o.controller.Kind == "ScaledObject"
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
		o.isReady = true
		o.hasPods = len(c.Status.Active) > 0
		o.runsMissedSlot = c.Spec.StartingDeadlineSeconds == nil
	}),
}

// KindOf returns the row of a resource that has one, or else one for any resource that has /scale.
func KindOf(r kube.Resource) *Kind {
	return cmp.Or(RowOf(r.GroupKind()), withScale(r))
}

// RowOf returns the row of a kind, or nil if it has none.
func RowOf(name schema.GroupKind) *Kind {
	return cmp.Or(builtInKind(name), findKind(OptIn, name), findKind([]*Kind{revisions}, name))
}

func builtInKind(name schema.GroupKind) *Kind {
	return findKind(BuiltIn, name)
}

func findKind(kinds []*Kind, name schema.GroupKind) *Kind {
	for _, kind := range kinds {
		if kind.Resource.GroupKind() == name {
			return kind
		}
	}
	return nil
}

// A kindKey says which Kind an entry of spec.targets takes.
type kindKey struct {
	schema.GroupKind
	sleep sleepField
}

// discoverKind makes sure that the cluster serves a kind, and returns its row.
func discoverKind(ctx context.Context, c *kube.Client, key kindKey) (*Kind, error) {
	if kind := builtInKind(key.GroupKind); kind != nil {
		return kind, nil
	}
	if kind := RowOf(key.GroupKind); kind != nil {
		_, err := c.Discover(ctx, key.WithVersion(kind.Resource.Version), "")
		return kind, err
	}
	if key.sleep.isSet() {
		resource, err := c.Discover(ctx, key.WithVersion(""), "")
		return withSleep(resource, key.sleep), err
	}
	resource, err := c.Discover(ctx, key.WithVersion(""), "scale")
	if errors.Is(err, kube.ErrNoSubresource) {
		err = fmt.Errorf("%w; if a field puts it to sleep, give the target a sleep", err)
	}
	return withScale(resource), err
}

func groupKind(apiVersion, kind string) schema.GroupKind {
	return schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
}
