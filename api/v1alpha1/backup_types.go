package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// BackupSchedule creates backups in its namespace on a schedule.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=upkeep
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Run",type=string,JSONPath=`.status.run.phase`
// +kubebuilder:printcolumn:name="Last Success",type=date,JSONPath=`.status.lastSuccessfulTime`
// +kubebuilder:printcolumn:name="Next",type=string,JSONPath=`.status.nextTime`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type BackupSchedule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BackupScheduleSpec `json:"spec"`
	// +optional
	Status BackupScheduleStatus `json:"status,omitzero"`
}

// BackupScheduleList is a list of BackupSchedules.
// +kubebuilder:object:root=true
type BackupScheduleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []BackupSchedule `json:"items"`
}

// BackupScheduleSpec says what to create, and when.
type BackupScheduleSpec struct {
	When `json:",inline"`

	// TimeZone is the IANA zone of the schedule and excluded days. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
	// +optional
	ExcludeDates ExcludeDates `json:"excludeDates,omitempty"`
	// Template is the object to create for each slot.
	Template BackupTemplate `json:"template"`

	Switches `json:",inline"`
}

// BackupTemplate is a backup without its name.
type BackupTemplate struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$`
	APIVersion string `json:"apiVersion"`
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9]*$`
	Kind string `json:"kind"`
	// +optional
	Metadata TemplateMetadata `json:"metadata,omitzero"`
	// Spec is the backup's spec, as its own kind defines it.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Spec runtime.RawExtension `json:"spec,omitzero"`
}

// TemplateMetadata is copied to each backup.
type TemplateMetadata struct {
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// BackupScheduleStatus records the slots that were taken, and how they ended.
type BackupScheduleStatus struct {
	PolicyStatus `json:",inline"`

	// Run is the slot that is being worked on, or was last.
	// +optional
	Run *BackupRun `json:"run,omitempty"`
	// LastBackup names the backup that was created last.
	// +optional
	LastBackup string `json:"lastBackup,omitempty"`
	// LastScheduleTime is the last slot that was taken or skipped.
	// +optional
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`
	// LastSuccessfulTime is when the newest successful backup finished.
	// +optional
	LastSuccessfulTime *metav1.Time `json:"lastSuccessfulTime,omitempty"`
	// LastFailure is the last backup that failed, with its cause.
	// +optional
	LastFailure *Action `json:"lastFailure,omitempty"`
	// MissedSlots counts the slots so far that got no backup.
	// +optional
	MissedSlots int64 `json:"missedSlots,omitempty"`
}

// RunPhase is how far a run has come.
// +kubebuilder:validation:Enum=Claimed;Running;Succeeded;Failed;Lost
type RunPhase string

// The phases of a run.
const (
	RunClaimed   RunPhase = "Claimed" // the slot is taken; its backup may not exist yet
	RunRunning   RunPhase = "Running" // the backup was created, and never will be again
	RunSucceeded RunPhase = "Succeeded"
	RunFailed    RunPhase = "Failed"
	RunLost      RunPhase = "Lost" // someone deleted the backup before it finished
)

// BackupRun is one attempt at one slot.
type BackupRun struct {
	Slot  metav1.Time `json:"slot"`
	Phase RunPhase    `json:"phase"`
	// Since is when the run entered its phase.
	Since metav1.Time `json:"since"`
}

// Common returns the part of the status that every policy has.
func (s *BackupSchedule) Common() *PolicyStatus { return &s.Status.PolicyStatus }
