package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CleanupResource says when the objects of one kind go: some time after they have finished, or by their age.
// +kubebuilder:validation:XValidation:rule="(has(self.succeeded) || has(self.failed)) != (has(self.maxAge) || has(self.maxIdle) || has(self.annotated) && self.annotated)",message="set succeeded or failed for finished work, or else maxAge or annotated"
// +kubebuilder:validation:XValidation:rule="!has(self.maxIdle) || self.apiVersion == 'v1' && self.kind == 'Namespace'",message="maxIdle is for Namespaces; use maxAge"
// +kubebuilder:validation:XValidation:rule="!has(self.outcome) || has(self.succeeded) || has(self.failed)",message="outcome goes with succeeded or failed"
// +kubebuilder:validation:XValidation:rule="!has(self.notice) && !has(self.maxDeletions) || !has(self.succeeded) && !has(self.failed)",message="notice and maxDeletions go with maxAge or annotated"
type CleanupResource struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$`
	APIVersion string `json:"apiVersion"`
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9]*$`
	Kind string `json:"kind"`
	// Resource is the kind's plural, where that is not its name with s, es or ies.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z][-a-z0-9]*$`
	// +optional
	Resource string `json:"resource,omitempty"`

	// Selector narrows the policy's own for this entry.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// NamePattern narrows the policy's own for this entry.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	NamePattern string `json:"namePattern,omitempty"`

	// Succeeded applies to work that has succeeded.
	// +optional
	Succeeded *Expiry `json:"succeeded,omitempty"`
	// Failed applies to work that has failed.
	// +optional
	Failed *Expiry `json:"failed,omitempty"`
	// Outcome says how to tell that the work has finished. A kind that is not built in needs it.
	// +optional
	Outcome *WorkOutcome `json:"outcome,omitempty"`

	// MaxAge counts from an object's creation. Its annotations can only put that off.
	// +optional
	MaxAge Duration `json:"maxAge,omitempty"`
	// MaxIdle counts from the last deploy into a Namespace: a new workload, or a new pod template. With maxAge, the earlier counts.
	// +optional
	MaxIdle Duration `json:"maxIdle,omitempty"`
	// Annotated takes only objects with upkeep.dev/expires, janitor/ttl or janitor/expires,
	// and so hands their deletion to whoever may patch them.
	// +optional
	Annotated bool `json:"annotated,omitempty"`
	// Notice is how long an object stays once its deletion has been announced.
	// The default is a quarter of maxAge or maxIdle, from 1h to 24h. For a PersistentVolumeClaim, it is maxAge.
	// +optional
	Notice Duration `json:"notice,omitempty"`
	// MaxDeletions is the most objects that may be due at once. With more, none is deleted.
	// The default is 10 for Namespaces, and else 100.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	MaxDeletions *int32 `json:"maxDeletions,omitempty"`
}

// WorkOutcome tells finished work from work that is running.
type WorkOutcome struct {
	Succeeded FieldMatch `json:"succeeded"`
	// +optional
	Failed *FieldMatch `json:"failed,omitempty"`
	// FinishedAt is the JSONPath of a time in RFC 3339, from which the TTL runs.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	FinishedAt string `json:"finishedAt"`
}
