package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterOverride is an Override for many namespaces. No maxOverride limits it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=upkeep
// +kubebuilder:printcolumn:name="Effect",type=string,JSONPath=`.spec.effect`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.status.until`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.metadata.annotations.upkeep\.dev/requested-by`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterOverride struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterOverrideSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status OverrideStatus `json:"status,omitzero"`
}

// ClusterOverrideList is a list of ClusterOverrides.
// +kubebuilder:object:root=true
type ClusterOverrideList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterOverride `json:"items"`
}

// ClusterOverrideSpec is an OverrideSpec for many namespaces.
type ClusterOverrideSpec struct {
	// NamespaceSelector picks the namespaces; {} is all, the system's and Upkeep's own too.
	// +kubebuilder:validation:XValidation:rule="!has(self.matchLabels) || size(self.matchLabels) > 0 || has(self.matchExpressions) && size(self.matchExpressions) > 0",message="matchLabels is empty, as a blank value leaves it, and would select everything; give each label a value, or write {} for the whole selector"
	// +required
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	OverrideSpec `json:",inline"`
}

// Common returns the part of the status that every policy has.
func (o *ClusterOverride) Common() *PolicyStatus { return &o.Status.PolicyStatus }
