package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterBackupSchedule keeps a BackupSchedule of its name in each matching namespace that has something to back up.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=upkeep
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Schedules",type=integer,JSONPath=`.status.schedules`
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.failed`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterBackupSchedule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterBackupScheduleSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status ClusterBackupScheduleStatus `json:"status,omitzero"`
}

// ClusterBackupScheduleList is a list of ClusterBackupSchedules.
// +kubebuilder:object:root=true
type ClusterBackupScheduleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterBackupSchedule `json:"items"`
}

// ClusterBackupScheduleSpec is a BackupScheduleSpec for many namespaces.
// +kubebuilder:validation:XValidation:rule="!has(self.deletionPolicy) || self.deletionPolicy != 'Delete'",message="a namespace that left the selector would lose its backups; remove deletionPolicy, and use retention"
type ClusterBackupScheduleSpec struct {
	Reach              `json:",inline"`
	BackupScheduleSpec `json:",inline"`
	OverrideLimit      `json:",inline"`
}

// ClusterBackupScheduleStatus sums up the health of its BackupSchedules.
type ClusterBackupScheduleStatus struct {
	PolicyStatus `json:",inline"`

	// Schedules counts the BackupSchedules that it keeps.
	// +optional
	Schedules int32 `json:"schedules,omitempty"`
	// Failed counts the namespaces whose schedule is unhealthy, or cannot be written.
	// +optional
	Failed int32 `json:"failed,omitempty"`
	// Failures are the first few of those.
	// +listType=atomic
	// +optional
	Failures []NamespaceFailure `json:"failures,omitempty"`
}

// NamespaceFailure says what is wrong in one namespace.
type NamespaceFailure struct {
	Namespace string `json:"namespace"`
	Reason    string `json:"reason"`
	Message   string `json:"message"`
}

// Common returns the part of the status that every policy has.
func (s *ClusterBackupSchedule) Common() *PolicyStatus { return &s.Status.PolicyStatus }
