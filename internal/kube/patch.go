package kube

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A Patch is a JSON merge patch. It leaves alone whatever it does not set.
type Patch struct {
	Metadata struct {
		ResourceVersion string                   `json:"resourceVersion,omitempty"` // the precondition
		Labels          map[string]*string       `json:"labels,omitempty"`          // nil removes one
		Annotations     map[string]string        `json:"annotations,omitempty"`
		Finalizers      *[]string                `json:"finalizers,omitempty"`
		Owners          *[]metav1.OwnerReference `json:"ownerReferences,omitempty"`
	} `json:"metadata"`
	Spec any `json:"spec,omitempty"`
}

// PatchOf starts a patch that applies only to the object as it was read.
func PatchOf(read Version) (p Patch) {
	p.Metadata.ResourceVersion = read.ResourceVersion
	return p
}
