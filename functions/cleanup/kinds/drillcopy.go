package kinds

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// A Velero drill restores a namespace under a new name, with the original's labels and annotations.
// What keeps the original must not keep that copy.

// drillName is in the name of a drill's steps, and of each namespace that it restores into.
var drillName = regexp.MustCompile(`drill-[-a-z0-9]+-\d{8}t\d{6}-[0-9a-f]{6}`)

func isRestoredByDrill(o metav1.Object) bool {
	return drillName.MatchString(o.GetNamespace()) && drillName.MatchString(o.GetLabels()["velero.io/restore-name"])
}

// dropMarksOfOriginal takes those that a drill's copy was created with off the Namespace as it was read. Later ones count.
func dropMarksOfOriginal(namespace metav1.Object) {
	if !drillName.MatchString(namespace.GetName()) {
		return
	}
	for _, entry := range namespace.GetManagedFields() {
		isCreators := kube.Owns(entry, kube.FieldPath{"metadata", "labels", corev1.LabelMetadataName})
		if !isCreators {
			continue
		}
		if kube.Owns(entry, kube.FieldPath{"metadata", "labels", v1alpha1.Keep}) {
			delete(namespace.GetLabels(), v1alpha1.Keep)
		}
		for _, key := range []string{v1alpha1.Keep, v1alpha1.AnnotationExpires, janitorTTL, JanitorExpires} {
			if kube.Owns(entry, kube.FieldPath{"metadata", "annotations", key}) {
				delete(namespace.GetAnnotations(), key)
			}
		}
	}
}
