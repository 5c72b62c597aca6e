package scale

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

func (id ID) kindKey() kindKey {
	return kindKey{GroupKind: id.Kind}
}

// Object is what deciding needs of an object of any kind. It is never changed once it is read.
type Object struct {
	sizing.Object
	Ref kube.Ref
	// Scales is the workload of an autoscaler, and nil for anything else.
	Scales *ID
	// Drives is the workload of a ScaledObject, and PartOf the Service of a Revision.
	Drives, PartOf *ID

	kind       *Kind
	fields     *sizeFields
	version    kube.Version
	labels     labels.Set
	created    time.Time
	written    time.Time
	requests   podRequests
	controller *metav1.OwnerReference
	awakeUntil string
	// sizedBy is the field manager, other than Upkeep, that set the size.
	sizedBy string
	// released are its managed fields without Upkeep's ownership of the size.
	// They take much memory, so only an object that is read by itself has them.
	released []metav1.ManagedFieldsEntry
	// damagedLabel is the key of one of ours that cannot be read.
	damagedLabel string
	// madeFrom is the hash of the spec.autoscaler from which a policy made this autoscaler.
	madeFrom string
	// frozenBy is the annotation by which its owner keeps KEDA from starting its workload.
	frozenBy string
	// controllerError is what its status says of why it cannot get its pods.
	controllerError string
	// unusable says why its size cannot be written, if it cannot.
	unusable error
	// partsInUse names the Revisions in a Service's traffic.
	partsInUse []string
	// sleep is the field that puts a custom object to sleep. soleParents counts those around it that hold nothing else.
	sleep       sleepField
	soleParents int32
	// activationScale is that of a Revision, as its owner set it. It is 0 if there is none.
	activationScale int32

	// The flags stand together, which saves their padding in each of thousands of objects.

	markedKeep, hasCopiedMarks bool
	// mustRelease says that Upkeep is an owner of its size, and should not be.
	mustRelease bool
	// switchIsOurs says that nobody but Upkeep ever turns it off. isFrozen says that its owner has, and keeps its pods.
	switchIsOurs, isFrozen bool
	// isReady and hasPods are what the other stages wait for.
	isReady, hasPods bool
	// mayIdle says that the workload of a ScaledObject may have no pods while it is awake.
	mayIdle bool
	// deletesVolumes says that a pod's PVCs go with the pod when the object shrinks.
	deletesVolumes bool
	// runsMissedSlot says that it is a CronJob which catches up when it is resumed.
	runsMissedSlot bool
}

func newObject[P metav1.Object](kind *Kind, source P, readSpec func(P, *Object)) *Object {
	o := &Object{
		Object:     sizing.Object{Measure: kind.Measure, ViaScale: kind.viaScale},
		Ref:        kind.Resource.Of(source),
		kind:       kind,
		fields:     &kind.fields,
		version:    kube.VersionOf(source),
		labels:     source.GetLabels(),
		created:    source.GetCreationTimestamp().UTC(),
		written:    instant.Latest(kube.LastWrite(source, ""), kube.LastWrite(source, "scale")),
		controller: metav1.GetControllerOf(source),
		markedKeep: policy.IsMarkedKeep(source),
		awakeUntil: source.GetAnnotations()[v1alpha1.AnnotationAwakeUntil],
	}
	readSpec(source, o)
	if o.hasCopiedMarks {
		o.awakeUntil = ""
		return o
	}
	if kind.Parts != nil {
		return o // only its parts are resized, and so only they have marks
	}
	o.damagedLabel = o.ReadLabels(kind.readMarks(source))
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
	return o.controller != nil
}

// canHaveHPA reports whether the object is a workload with replicas.
func (o *Object) canHaveHPA() bool {
	return sizing.HasReplicas(o.Measure)
}

// IsAsleep reports whether the object is as a rule to 0 leaves it. Where its size has not been read, its labels say.
func (o *Object) IsAsleep() bool {
	if o.ViaScale {
		return o.HasSaved && o.ResizedTo.Max == 0
	}
	return o.Measure.IsAsleep(o.Size)
}

// isKeptByAPolicy reports whether the object is an autoscaler that was made from a spec.autoscaler.
func (o *Object) isKeptByAPolicy() bool {
	return o.controller != nil && strings.HasPrefix(o.controller.APIVersion, v1alpha1.GroupVersion.Group+"/")
}

// after returns a copy of the object as it is once a step has been taken.
func (o *Object) after(step sizing.Step) *Object {
	changed := *o
	changed.Object = o.After(step)
	return &changed
}

// withState returns a copy of the object in that state.
func (o *Object) withState(s sizing.State) *Object {
	changed := *o
	changed.State = s
	return &changed
}
