package policy

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
