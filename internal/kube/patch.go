package kube

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Patch is a JSON merge patch. It leaves alone whatever it does not set.
type Patch struct {
	Metadata PatchMetadata `json:"metadata"`
	Spec     any           `json:"spec,omitempty"`
}

// PatchMetadata is the metadata that a Patch can change.
type PatchMetadata struct {
	ResourceVersion string                      `json:"resourceVersion,omitempty"` // the precondition
	Labels          map[string]*string          `json:"labels,omitempty"`          // nil removes one
	Annotations     map[string]*string          `json:"annotations,omitempty"`     // likewise
	ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
	Finalizers      *[]string                   `json:"finalizers,omitempty"`
	Owners          *[]metav1.OwnerReference    `json:"ownerReferences,omitempty"`
}

// PatchOf starts a patch that applies only to the object as it was read.
func PatchOf(read Version) Patch {
	return Patch{Metadata: PatchMetadata{ResourceVersion: read.ResourceVersion}}
}

// Annotate adds changes of annotations to the patch.
func (p *Patch) Annotate(changes map[string]*string) {
	if p.Metadata.Annotations == nil {
		p.Metadata.Annotations = map[string]*string{}
	}
	maps.Copy(p.Metadata.Annotations, changes)
}
