package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterCleanupPolicy deletes finished work, and objects that have expired, in many namespaces.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=upkeep
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Deleted",type=integer,JSONPath=`.status.deleted`
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name="Kept",type=integer,JSONPath=`.status.kept`
// +kubebuilder:printcolumn:name="Last",type=date,JSONPath=`.status.lastAction.time`
// +kubebuilder:printcolumn:name="Next",type=string,JSONPath=`.status.nextTime`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterCleanupPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterCleanupPolicySpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status CleanupPolicyStatus `json:"status,omitzero"`
}

// ClusterCleanupPolicyList is a list of ClusterCleanupPolicies.
// +kubebuilder:object:root=true
type ClusterCleanupPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterCleanupPolicy `json:"items"`
}

// ClusterCleanupPolicySpec is a CleanupPolicySpec for many namespaces.
// +kubebuilder:validation:XValidation:rule="!has(self.resources) || self.resources.all(r, r.apiVersion != 'v1' || r.kind != 'Namespace' || !has(r.maxAge) && !has(r.maxIdle) || has(r.selector) || has(r.namePattern) || has(self.selector) || has(self.namePattern) || has(self.namespaceSelector) && (has(self.namespaceSelector.matchLabels) || has(self.namespaceSelector.matchExpressions)))",message="maxAge on Namespaces needs a selector that is not empty, or a namePattern, and so does maxIdle"
type ClusterCleanupPolicySpec struct {
	Reach             `json:",inline"`
	CleanupPolicySpec `json:",inline"`
	OverrideLimit     `json:",inline"`
}

// Common returns the part of the status that every policy has.
func (p *ClusterCleanupPolicy) Common() *PolicyStatus { return &p.Status.PolicyStatus }
