package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// BackupSchedule creates backups in its namespace on a schedule.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=upkeep
// +kubebuilder:selectablefield:JSONPath=`.status.needsAwake`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Fresh",type=string,JSONPath=`.status.conditions[?(@.type=="Fresh")].status`
// +kubebuilder:printcolumn:name="Verified",type=string,JSONPath=`.status.conditions[?(@.type=="Verified")].status`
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
	// +kubebuilder:default={"observedGeneration":-1}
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
// +kubebuilder:validation:XValidation:rule="!has(self.claimSelector) || self.template.kind == 'VolumeSnapshot' && self.template.apiVersion.startsWith('snapshot.storage.k8s.io/')",message="claimSelector needs a VolumeSnapshot as the template"
// +kubebuilder:validation:XValidation:rule="!has(self.deletionPolicy) || self.deletionPolicy != 'Delete' || !self.template.apiVersion.startsWith('velero.io/')",message="Velero re-creates a backup that its owner takes with it; remove deletionPolicy, and use retention"
// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="!(has(self.afterJob) && has(self.afterJob.selector) && has(self.afterJob.selector.matchLabels) && size(self.afterJob.selector.matchLabels) == 0 && (!has(self.afterJob.selector.matchExpressions) || size(self.afterJob.selector.matchExpressions) == 0)) || oldSelf.hasValue() && has(oldSelf.value().afterJob) && has(oldSelf.value().afterJob.selector) && has(oldSelf.value().afterJob.selector.matchLabels) && size(oldSelf.value().afterJob.selector.matchLabels) == 0 && (!has(oldSelf.value().afterJob.selector.matchExpressions) || size(oldSelf.value().afterJob.selector.matchExpressions) == 0)",message="afterJob.selector.matchLabels is empty, as a blank value leaves it, and would select everything; give each label a value, or write {} for the whole selector"
type BackupScheduleSpec struct {
	When `json:",inline"`

	// TimeZone is the IANA zone of the schedule and excluded days. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
	// +optional
	ExcludeDates ExcludeDates `json:"excludeDates,omitempty"`
	// +optional
	ExcludeCalendars ExcludeCalendars `json:"excludeCalendars,omitempty"`
	// Template is the object to create for each slot.
	Template BackupTemplate `json:"template"`
	// Outcome says how to tell that a backup has ended. A kind that is not built in needs it.
	// +optional
	Outcome *BackupOutcome `json:"outcome,omitempty"`
	// ClaimSelector makes one VolumeSnapshot for each matching PersistentVolumeClaim.
	// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="!(has(self.matchLabels) && size(self.matchLabels) == 0 && (!has(self.matchExpressions) || size(self.matchExpressions) == 0)) || oldSelf.hasValue() && has(oldSelf.value().matchLabels) && size(oldSelf.value().matchLabels) == 0 && (!has(oldSelf.value().matchExpressions) || size(oldSelf.value().matchExpressions) == 0)",message="matchLabels is empty, as a blank value leaves it, and would select everything; give each label a value, or write {} for the whole selector"
	// +optional
	ClaimSelector *metav1.LabelSelector `json:"claimSelector,omitempty"`

	// StartingDeadline skips a slot whose backup could not be started this long after it.
	// +optional
	StartingDeadline Duration `json:"startingDeadline,omitempty"`
	// Timeout is how long a backup may run before it counts as failed. The default is 24h.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
	// Retries is how often a failed backup is tried again before the next slot.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=20
	// +optional
	Retries int32 `json:"retries,omitempty"`
	// FreshWithin is the age of the newest success at which condition Fresh turns false.
	// +optional
	FreshWithin Duration `json:"freshWithin,omitempty"`
	// Retention says which backups stay. Without it, all do.
	// +optional
	Retention Retention `json:"retention,omitzero"`
	// DeletionPolicy says whether the backups go with the schedule. The default is Retain.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// NeedsAwake are workloads that are woken for each backup if Upkeep has put them to sleep, and sleep again afterwards.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	NeedsAwake []WorkloadRef `json:"needsAwake,omitempty"`
	// Hooks keep the application still while it is backed up.
	// +optional
	Hooks *Hooks `json:"hooks,omitempty"`
	// Drill proves that the backups can be restored.
	// +optional
	Drill *Drill `json:"drill,omitempty"`

	Switches `json:",inline"`
}

// WorkloadRef names a workload in the same namespace.
type WorkloadRef struct {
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
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// BackupTemplate is a backup, or a step of a drill, without its name.
type BackupTemplate struct {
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

// BackupOutcome tells an ended backup from a running one.
type BackupOutcome struct {
	Succeeded FieldMatch `json:"succeeded"`
	// Failed may be left out: a backup then fails only by its timeout.
	// +optional
	Failed *FieldMatch `json:"failed,omitempty"`
}

// FieldMatch holds when a field of an object has one of some values.
type FieldMatch struct {
	// JSONPath picks the field as kubectl does: .status.phase, with or without braces.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	JSONPath string `json:"jsonPath"`
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Values []string `json:"values"`
}

// Retention keeps a backup if any of its rules wants it. The newest success always stays.
type Retention struct {
	// KeepLast keeps the newest N successes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	KeepLast int32 `json:"keepLast,omitempty"`
	// KeepHourly keeps the last success of each of the last N hours that have one.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	KeepHourly int32 `json:"keepHourly,omitempty"`
	// KeepDaily keeps the last success of each of the last N days that have one.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	KeepDaily int32 `json:"keepDaily,omitempty"`
	// KeepWeekly keeps the last success of each of the last N weeks that have one.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	KeepWeekly int32 `json:"keepWeekly,omitempty"`
	// KeepMonthly keeps the last success of each of the last N months that have one.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	KeepMonthly int32 `json:"keepMonthly,omitempty"`
	// KeepYearly keeps the last success of each of the last N years that have one.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	KeepYearly int32 `json:"keepYearly,omitempty"`
	// KeepFailed keeps the newest N failures. The default is 3.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	KeepFailed *int32 `json:"keepFailed,omitempty"`
	// KeepWithin keeps the successes that are at most this much older than the newest.
	// +optional
	KeepWithin Duration `json:"keepWithin,omitempty"`
	// Notice is how long the backups that exist stay when the schedule is created, or its retention edited.
	// The default is 24h, and it may be 0s.
	// +optional
	Notice Duration `json:"notice,omitempty"`
}

// DeletionPolicy is what becomes of backups when their schedule is deleted.
// +kubebuilder:validation:Enum=Retain;Delete
type DeletionPolicy string

// The deletion policies.
const (
	DeletionRetain DeletionPolicy = "Retain"
	DeletionDelete DeletionPolicy = "Delete"
)
