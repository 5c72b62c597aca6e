package policy

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
)

// InstanceLabel is one by which Argo CD can track objects. By itself it says nothing, since most charts set it.
const InstanceLabel = "app.kubernetes.io/instance"

// The marks that are Argo CD's alone.
const (
	argoTrackingID    = "argocd.argoproj.io/tracking-id"
	argoInstanceLabel = "argocd.argoproj.io/instance"
)

// argoManagers are the field managers under which Argo CD writes.
var argoManagers = []string{"argocd-controller", "argocd-application-controller"}

// toolManagers begin the field managers of the deploy tools.
// Helm goes by the name of the program that it runs in, such as helm3 or terraform-provider-helm_v2.13.0_x5.
var toolManagers = append([]string{"helm", "kustomize-controller", "terraform-provider-", "pulumi-", "fleet"}, argoManagers...)

func isByTool(entry metav1.ManagedFieldsEntry) bool {
	return slices.ContainsFunc(toolManagers, func(prefix string) bool { return strings.HasPrefix(entry.Manager, prefix) })
}

// MayBeWrittenByDeployTool reports whether one of those has written the object, or nobody can tell.
func MayBeWrittenByDeployTool(object metav1.Object) bool {
	entries := object.GetManagedFields()
	return len(entries) == 0 || slices.ContainsFunc(entries, isByTool)
}

// IsDeploy reports whether an entry of an object's managed fields is from a deploy tool, rather than
// from a change by hand or an autoscaler.
func IsDeploy(entry metav1.ManagedFieldsEntry) bool {
	if entry.Subresource != "" {
		return false
	}
	if entry.Operation == metav1.ManagedFieldsOperationApply || entry.Manager == "kubectl-client-side-apply" || isByTool(entry) {
		return true
	}
	// A client-side apply may go by any name, but always writes this annotation.
	return kube.Owns(entry, kube.FieldPath{"metadata", "annotations", corev1.LastAppliedConfigAnnotation})
}

// IsTrackedByArgo reports whether an object is part of an Argo CD Application.
func IsTrackedByArgo(object metav1.Object) bool {
	_, hasAnnotation := object.GetAnnotations()[argoTrackingID]
	_, hasOwnLabel := object.GetLabels()[argoInstanceLabel]
	if hasAnnotation || hasOwnLabel {
		return true
	}
	_, hasCommonLabel := object.GetLabels()[InstanceLabel]
	isArgo := func(entry metav1.ManagedFieldsEntry) bool { return slices.Contains(argoManagers, entry.Manager) }
	return hasCommonLabel && slices.ContainsFunc(object.GetManagedFields(), isArgo)
}
