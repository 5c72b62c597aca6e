package scale

import (
	"bytes"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A shape is the way in which an object holds its size.
type shape int

const (
	replicated shape = iota // in spec.replicas, so that one write sets size and labels
	custom                  // behind /scale, which cannot carry labels
	autoscaler
	cronJob
)

// size is an autoscaler's bounds. A workload has both at its replicas, and a CronJob at 1, or 0 if suspended.
type size struct{ min, max int32 }

func exactly(n int32) size { return size{n, n} }

// state is all that scale writes on an object.
type state struct {
	size     size
	saved    size // the original, if hasSaved
	hasSaved bool
	slot     time.Time
	hold     string
	enforced string
}

func (s state) original() size {
	if s.hasSaved {
		return s.saved
	}
	return s.size
}

// An identity names an object in any version of its API.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

// object is what deciding needs of a workload, an autoscaler or a CronJob.
type object struct {
	state
	shape      shape
	ref        kube.Ref
	version    kube.Version
	created    time.Time
	keep       bool
	awakeUntil string
	controller *metav1.OwnerReference
	manager    string // who other than Upkeep set the size
	damaged    string // a label of ours that cannot be read

	scales   identity // of an autoscaler
	madeFrom string   // of an autoscaler that a policy keeps
	catchUp  bool     // of a CronJob: it runs a missed slot when resumed
}

func (o *object) identity() identity { return identity{o.ref.GroupKind(), o.ref.Namespace, o.ref.Name} }

// subject is the workload that the object is, or scales.
func (o *object) subject() identity {
	if o.shape == autoscaler {
		return o.scales
	}
	return o.identity()
}

// ours reports whether a policy controls the object.
func (o *object) ours() bool {
	return o.controller != nil && strings.HasPrefix(o.controller.APIVersion, v1alpha1.GroupVersion.Group+"/")
}

func (o *object) format(s size) string {
	switch o.shape {
	case autoscaler:
		return fmt.Sprintf("%d-%d", s.min, s.max)
	case cronJob:
		return map[bool]string{true: "suspended", false: "active"}[s.max == 0]
	}
	return fmt.Sprint(s.max)
}

// readObject takes a typed object of a built-in kind, or any other's metadata.
func readObject(r kube.Resource, source metav1.Object) *object {
	o := &object{
		shape: custom, ref: r.Of(source), version: kube.VersionOf(source), created: source.GetCreationTimestamp().UTC(), keep: policy.IsMarkedKeep(source),
		awakeUntil: source.GetAnnotations()[v1alpha1.AnnotationAwakeUntil], controller: metav1.GetControllerOf(source),
	}
	fields := []string{"replicas"}
	switch s := source.(type) {
	case *appsv1.Deployment:
		o.shape, o.size = replicated, exactly(ptr.Deref(s.Spec.Replicas, 1))
	case *appsv1.StatefulSet:
		o.shape, o.size = replicated, exactly(ptr.Deref(s.Spec.Replicas, 1))
	case *autoscalingv2.HorizontalPodAutoscaler:
		to := s.Spec.ScaleTargetRef
		o.shape, o.size, fields = autoscaler, size{ptr.Deref(s.Spec.MinReplicas, 1), s.Spec.MaxReplicas}, []string{"minReplicas", "maxReplicas"}
		o.scales = identity{schema.FromAPIVersionAndKind(to.APIVersion, to.Kind).GroupKind(), s.Namespace, to.Name}
		o.madeFrom = s.Labels[v1alpha1.LabelAutoscaler]
	case *batchv1.CronJob:
		o.shape, o.size, fields = cronJob, running(!ptr.Deref(s.Spec.Suspend, false)), []string{"suspend"}
		o.catchUp = s.Spec.StartingDeadlineSeconds == nil
	}
	o.readLabels(source.GetLabels())
	for _, entry := range source.GetManagedFields() {
		for _, field := range fields {
			if entry.Manager != kube.FieldManager && entry.Subresource != "status" && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+field+`"`)) {
				o.manager = entry.Manager
			}
		}
	}
	return o
}

func running(yes bool) size {
	if yes {
		return exactly(1)
	}
	return exactly(0)
}

func (o *object) readLabels(labels map[string]string) {
	o.slot, _ = time.Parse(v1alpha1.SlotLayout, labels[v1alpha1.LabelSlot])
	o.hold, o.enforced = labels[v1alpha1.LabelHold], labels[v1alpha1.LabelEnforced]
	number := func(key string, unset int32) int32 {
		text, ok := labels[key]
		if !ok {
			return unset
		}
		n, err := strconv.ParseUint(text, 10, 31)
		if o.hasSaved = true; err != nil {
			o.damaged = key
		}
		return int32(n)
	}
	switch o.shape {
	case autoscaler:
		o.saved = size{number(v1alpha1.LabelSavedMin, o.size.min), number(v1alpha1.LabelSavedMax, o.size.max)}
	case cronJob:
		var text string
		text, o.hasSaved = labels[v1alpha1.LabelSavedSuspend]
		if o.saved = running(text != "true"); o.hasSaved && text != "true" && text != "false" {
			o.damaged = v1alpha1.LabelSavedSuspend
		}
	default:
		o.saved = exactly(number(v1alpha1.LabelSavedReplicas, 0))
	}
	if !o.hasSaved {
		o.saved = size{}
	}
}

// labels is the reverse of readLabels.
func (o *object) labels(s state) map[string]string {
	labels := map[string]string{v1alpha1.LabelHold: s.hold, v1alpha1.LabelEnforced: s.enforced}
	if !s.slot.IsZero() {
		labels[v1alpha1.LabelSlot] = s.slot.UTC().Format(v1alpha1.SlotLayout)
	}
	switch {
	case !s.hasSaved:
	case o.shape == autoscaler:
		labels[v1alpha1.LabelSavedMin], labels[v1alpha1.LabelSavedMax] = fmt.Sprint(s.saved.min), fmt.Sprint(s.saved.max)
	case o.shape == cronJob:
		labels[v1alpha1.LabelSavedSuspend] = fmt.Sprint(s.saved.max == 0)
	default:
		labels[v1alpha1.LabelSavedReplicas] = fmt.Sprint(s.saved.max)
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return labels
}
