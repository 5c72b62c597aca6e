package policy

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"knative.dev/pkg/kmeta"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// IsMarkedKeep reports whether an object has upkeep.dev/keep, which means hands off.
func IsMarkedKeep(object metav1.Object) bool {
	label := object.GetLabels()[v1alpha1.Keep]
	annotation := object.GetAnnotations()[v1alpha1.Keep]
	return strings.EqualFold(label, "true") || strings.EqualFold(annotation, "true")
}

// ScheduleLabel is the value of upkeep.dev/schedule on a schedule's backups: its name, if that fits in a label.
func ScheduleLabel(name string) string {
	return kmeta.ChildName(name, "")
}

// IsStep reports whether an object with those labels belongs to a drill, or is a hook.
func IsStep(objectLabels labels.Set) bool {
	return objectLabels.Has(v1alpha1.LabelDrill) || objectLabels.Has(v1alpha1.LabelHook)
}
