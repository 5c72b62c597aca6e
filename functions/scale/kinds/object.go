package kinds

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// An ID names an object in any version of its API.
type ID struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// Key returns that of the object's kind.
func (id ID) Key() Key {
	return Key{GroupKind: id.Kind}
}

// Object is what deciding needs of an object of any kind. It is never changed once it is read.
type Object struct {
	sizing.Object
	Ref kube.Ref
	// Scales is the workload of an autoscaler, and nil for anything else.
	Scales *ID
	// Drives is the workload of a ScaledObject, and PartOf the Service of a Revision.
	Drives, PartOf *ID

	Kind       *Kind
	fields     *sizeFields
	Version    kube.Version
	Labels     labels.Set
	Created    time.Time
	Written    time.Time
	Requests   PodRequests
	Controller *metav1.OwnerReference
	AwakeUntil string
	// SizedBy is the field manager, other than Upkeep, that set the size.
	SizedBy string
	// AppliedBy is set if Flux or Argo CD owns some of the size.
	AppliedBy *policy.GitOpsSource
	// Released are its managed fields without Upkeep's ownership of the size.
	// They take much memory, so only an object that is read by itself has them.
	Released []metav1.ManagedFieldsEntry
	// DamagedLabel is the key of one of ours that cannot be read.
	DamagedLabel string
	// MadeFrom is the hash of the spec.autoscaler from which a policy made this autoscaler.
	MadeFrom string
	// FrozenBy is the annotation by which its owner keeps KEDA from starting its workload.
	FrozenBy string
	// ControllerError is what its status says of why it cannot get its pods.
	ControllerError string
	// Unusable says why its size cannot be written, if it cannot.
	Unusable error
	// PartsInUse names the Revisions in a Service's traffic.
	PartsInUse []string
	// Sleep is the field that puts a custom object to sleep. soleParents counts those around it that hold nothing else.
	Sleep       SleepField
	soleParents int32
	// activationScale is that of a Revision, as its owner set it. It is 0 if there is none.
	activationScale int32

	// The flags stand together, which saves their padding in each of thousands of objects.

	MarkedKeep, hasCopiedMarks bool
	// MustRelease says that Upkeep is an owner of its size, and should not be.
	MustRelease bool
	// MayConflict says that a tool deploys it by a server-side apply that need not be forced.
	MayConflict bool
	// switchIsOurs says that nobody but Upkeep ever turns it off. IsFrozen says that its owner has, and keeps its pods.
	switchIsOurs, IsFrozen bool
	// IsReady and HasPods are what the other stages wait for.
	IsReady, HasPods bool
	// MayIdle says that the workload of a ScaledObject may have no pods while it is awake.
	MayIdle bool
	// DeletesVolumes says that a pod's PVCs go with the pod when the object shrinks.
	DeletesVolumes bool
	// RunsMissedSlot says that it is a CronJob which catches up when it is resumed.
	RunsMissedSlot bool
}

// NewObject reads what all kinds share, and has readSpec read the rest.
func NewObject[P metav1.Object](kind *Kind, source P, readSpec func(P, *Object)) *Object {
	o := &Object{
		Object:     sizing.Object{Measure: kind.Measure, ViaScale: kind.viaScale},
		Ref:        kind.Resource.Of(source),
		Kind:       kind,
		fields:     &kind.fields,
		Version:    kube.VersionOf(source),
		Labels:     source.GetLabels(),
		Created:    source.GetCreationTimestamp().UTC(),
		Written:    instant.Latest(kube.LastWrite(source, ""), kube.LastWrite(source, "scale")),
		Controller: metav1.GetControllerOf(source),
		MarkedKeep: policy.IsMarkedKeep(source),
		AwakeUntil: source.GetAnnotations()[v1alpha1.AnnotationAwakeUntil],
	}
	readSpec(source, o)
	if o.hasCopiedMarks {
		o.AwakeUntil = ""
		return o
	}
	if kind.Parts != nil {
		return o // only its parts are resized, and so only they have marks
	}
	o.DamagedLabel = o.ReadLabels(kind.readMarks(source))
	if o.switchIsOurs && o.Size.Switch.Off && !o.HasSaved {
		o.State = o.Saving(sizing.Size{})
		o.ResizedTo.Switch.Off = true
	}
	o.readOwnership(source)
	return o
}

// ID returns the object's own.
func (o *Object) ID() ID {
	return ID{Kind: o.Ref.GroupKind(), Namespace: o.Ref.Namespace, Name: o.Ref.Name}
}

// WorkloadID returns that of the workload which the object is, or scales.
func (o *Object) WorkloadID() ID {
	if o.Scales != nil {
		return *o.Scales
	}
	return o.ID()
}

// IsControlled reports whether a controller owns the object, so that no selector picks it.
func (o *Object) IsControlled() bool {
	return o.Controller != nil
}

// CanHaveHPA reports whether the object is a workload with replicas.
func (o *Object) CanHaveHPA() bool {
	return sizing.HasReplicas(o.Measure)
}

// IsAsleep reports whether the object is as a rule to 0 leaves it. Where its size has not been read, its labels say.
func (o *Object) IsAsleep() bool {
	if o.ViaScale {
		return o.HasSaved && o.ResizedTo.Max == 0
	}
	return o.Measure.IsAsleep(o.Size)
}

// IsKeptByAPolicy reports whether the object is an autoscaler that was made from a spec.autoscaler.
func (o *Object) IsKeptByAPolicy() bool {
	return o.Controller != nil && strings.HasPrefix(o.Controller.APIVersion, v1alpha1.GroupVersion.Group+"/")
}

// WithStep returns a copy of the object as it is once a step has been taken.
func (o *Object) WithStep(step sizing.Step) *Object {
	changed := *o
	changed.Object = o.After(step)
	return &changed
}

// WithState returns a copy of the object in that state.
func (o *Object) WithState(s sizing.State) *Object {
	changed := *o
	changed.State = s
	return &changed
}
