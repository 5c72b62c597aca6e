package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CleanupPolicy deletes finished Jobs in its namespace.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=upkeep
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Deleted",type=integer,JSONPath=`.status.deleted`
// +kubebuilder:printcolumn:name="Last",type=date,JSONPath=`.status.lastAction.time`
// +kubebuilder:printcolumn:name="Next",type=string,JSONPath=`.status.nextTime`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CleanupPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec CleanupPolicySpec `json:"spec"`
	// +optional
	Status CleanupPolicyStatus `json:"status,omitzero"`
}

// CleanupPolicyList is a list of CleanupPolicies.
// +kubebuilder:object:root=true
type CleanupPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CleanupPolicy `json:"items"`
}

// CleanupPolicySpec says which Jobs go, and when.
// +kubebuilder:validation:XValidation:rule="has(self.succeeded) || has(self.failed)",message="set succeeded, failed or both"
type CleanupPolicySpec struct {
	// Selector limits the policy to Jobs with these labels.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// NamePattern limits the policy to Jobs whose name matches this glob.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	NamePattern string `json:"namePattern,omitempty"`
	// Succeeded applies to Jobs that are Complete.
	// +optional
	Succeeded *Expiry `json:"succeeded,omitempty"`
	// Failed applies to Jobs that are Failed.
	// +optional
	Failed *Expiry `json:"failed,omitempty"`

	Switches `json:",inline"`
}

// Expiry says how long Jobs of one outcome stay.
type Expiry struct {
	// TTL runs from the Job's terminal condition.
	// +required
	TTL Duration `json:"ttl,omitempty"`
}

// CleanupPolicyStatus counts the Jobs that the policy deals with.
type CleanupPolicyStatus struct {
	PolicyStatus `json:",inline"`

	// Deleted counts the Jobs that the policy has deleted so far.
	// +optional
	Deleted int64 `json:"deleted,omitempty"`
}

// Common returns the part of the status that every policy has.
func (p *CleanupPolicy) Common() *PolicyStatus { return &p.Status.PolicyStatus }
