package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterScaleSchedule resizes workloads in many namespaces on a schedule.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=upkeep
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Targets",type=integer,JSONPath=`.status.targets`
// +kubebuilder:printcolumn:name="Last",type=date,JSONPath=`.status.lastAction.time`
// +kubebuilder:printcolumn:name="Next",type=string,JSONPath=`.status.nextTime`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterScaleSchedule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterScaleScheduleSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status ScaleScheduleStatus `json:"status,omitzero"`
}

// ClusterScaleScheduleList is a list of ClusterScaleSchedules.
// +kubebuilder:object:root=true
type ClusterScaleScheduleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterScaleSchedule `json:"items"`
}

// ClusterScaleScheduleSpec is a ScaleScheduleSpec for many namespaces.
// +kubebuilder:validation:XValidation:rule="!has(self.rules) || self.rules.all(r, has(r.schedule))",message="pingSource and afterJob name objects in a policy's own namespace; use schedule, or a ScaleSchedule"
type ClusterScaleScheduleSpec struct {
	Reach             `json:",inline"`
	ScaleScheduleSpec `json:",inline"`
	OverrideLimit     `json:",inline"`

	// Overridable leaves a target to any ScaleSchedule that names or selects it.
	// +optional
	Overridable bool `json:"overridable,omitempty"`
}

// Common returns the part of the status that every policy has.
func (s *ClusterScaleSchedule) Common() *PolicyStatus { return &s.Status.PolicyStatus }
