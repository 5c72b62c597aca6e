// Package validate finds, without a cluster, what the API server or a function would refuse in a policy.
//
// It applies the CRDs' schemas and rules with the two libraries that the API server uses. The server's
// own wrappers of them would make the binary a third larger, and that binary starts for each chore.
package validate

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// Interest picks the documents of a folder that seem to be meant for Upkeep.
var Interest = manifest.Interest{Words: []string{"upkeep.dev/v1", v1alpha1.SpreadManager, "scaleschedule"}}

// IsForUpkeep reports whether an object is meant for Upkeep, even if its apiVersion is mistyped.
func IsForUpkeep(object *manifest.Object) bool {
	group, _, _ := strings.Cut(strings.ToLower(object.GetAPIVersion()), "/")
	if group == v1alpha1.GroupVersion.Group || isSpreadJob(object) {
		return true
	}
	_, isOurKind := policy.KindNamed(object.GetKind())
	return isOurKind && isMistypedGroup(group)
}

func isSpreadJob(object *manifest.Object) bool {
	manager, _, _ := unstructured.NestedString(object.Object, "spec", "managedBy")
	return strings.EqualFold(object.GetKind(), kube.Jobs.Kind) && manager == v1alpha1.SpreadManager
}

// isMistypedGroup tells a slip from the group of another project that has a kind with the same name.
func isMistypedGroup(group string) bool {
	// The group of every CRD has a dot in it.
	if !strings.Contains(group, ".") {
		return true
	}
	return strings.Contains(group, "upkeep") || nearest(group, []string{v1alpha1.GroupVersion.Group}) != ""
}

// Faults returns what is wrong with an object that is meant for Upkeep. Each names its field, and what to change.
func Faults(object *manifest.Object) []string {
	if object.Repeated != nil {
		return []string{object.Repeated.Error() + "; remove one of the two, or put --- between two objects"}
	}
	objectType := metav1.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()}
	if objectType == kube.Jobs.TypeMeta() {
		return runChecks(object, kube.Jobs)
	}
	if isSpreadJob(object) {
		return []string{"kind: write Job, with apiVersion batch/v1"}
	}
	resource, isOurKind := policy.KindNamed(object.GetKind())
	if !isOurKind {
		return []string{unknownKind(object.GetKind())}
	}
	if objectType != resource.TypeMeta() {
		return []string{"apiVersion: write " + v1alpha1.GroupVersion.String()}
	}

	// The other checks would see the selector without its nulls, and could only mislead.
	if faults := nullsInSelectors(object); len(faults) > 0 {
		return faults
	}
	faults, decodable := serverFaults(withoutStatus(object).Object, resource)
	if !decodable {
		return faults
	}
	return append(faults, runChecks(object, resource)...)
}

func unknownKind(kind string) string {
	var kinds []string
	for _, resource := range policy.AllKinds {
		kinds = append(kinds, resource.Kind)
	}
	return fmt.Sprintf("kind: %q is not one of Upkeep's; %s", kind, suggest(kind, kinds))
}

// withoutStatus returns a copy that has no status, since the API server ignores the one in a file.
func withoutStatus(object *manifest.Object) *manifest.Object {
	copied := &manifest.Object{Unstructured: *object.DeepCopy()}
	delete(copied.Object, "status")
	return copied
}
