package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// StepChain records the objects that a drill, or the hooks of an attempt, create one after the other.
type StepChain struct {
	// Steps are those that it has created, or is about to.
	// +listType=atomic
	// +optional
	Steps []StepObject `json:"steps,omitempty"`
	// Claimed is when a copy of Upkeep took on creating the last of them. It is unset once that has been seen.
	// +optional
	Claimed *metav1.Time `json:"claimed,omitempty"`
	// Problem says why a step cannot be created, read or deleted just now.
	// +optional
	Problem string `json:"problem,omitempty"`
}

// StepObject is the object of a step.
type StepObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	// Others name the rest, for a step that is made once for each claim.
	// +listType=atomic
	// +optional
	Others []string `json:"others,omitempty"`
}

// Names returns those of all its objects.
func (s StepObject) Names() []string {
	return append([]string{s.Name}, s.Others...)
}
