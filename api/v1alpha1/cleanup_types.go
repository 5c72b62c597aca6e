package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CleanupPolicy deletes finished Jobs in its namespace.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=upkeep
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Deleted",type=integer,JSONPath=`.status.deleted`
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name="Kept",type=integer,JSONPath=`.status.kept`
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

	// ManagedJobs says what becomes of Jobs that a controller, Argo CD, Flux or Helm
	// would create and run again. The default is Keep.
	// +optional
	ManagedJobs ManagedJobs `json:"managedJobs,omitempty"`
	// PropagationPolicy says whether a Job goes before its pods (Background, the default) or after them.
	// +kubebuilder:validation:Enum=Background;Foreground
	// +optional
	PropagationPolicy metav1.DeletionPropagation `json:"propagationPolicy,omitempty"`

	Switches `json:",inline"`
}

// ManagedJobs is what becomes of Jobs that something would create again.
// +kubebuilder:validation:Enum=Keep;Delete
type ManagedJobs string

// The choices for managed Jobs.
const (
	ManagedJobsKeep   ManagedJobs = "Keep"
	ManagedJobsDelete ManagedJobs = "Delete"
)

// Expiry says how long Jobs of one outcome stay.
// +kubebuilder:validation:XValidation:rule="has(self.ttl) || has(self.keepLast)",message="set ttl, keepLast or both"
type Expiry struct {
	// TTL runs from the Job's terminal condition. Without it, Jobs go as soon as keepLast lets them.
	// +optional
	TTL Duration `json:"ttl,omitempty"`
	// KeepLast spares the newest N of each CronJob, and of each namespace's other matching Jobs.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	KeepLast *int32 `json:"keepLast,omitempty"`
}

// CleanupPolicyStatus counts the Jobs that the policy deals with.
type CleanupPolicyStatus struct {
	PolicyStatus `json:",inline"`

	// Deleted counts the Jobs that the policy has deleted so far.
	// +optional
	Deleted int64 `json:"deleted,omitempty"`
	// Waiting counts the finished Jobs whose time will come.
	// +optional
	Waiting int32 `json:"waiting,omitempty"`
	// Kept counts the finished Jobs that stay for as long as nothing changes.
	// +optional
	Kept int32 `json:"kept,omitempty"`
	// KeptBy splits those by reason.
	// +listType=atomic
	// +optional
	KeptBy []KeptJobs `json:"keptBy,omitempty"`
}

// KeptJobs are the Jobs that stay for one reason.
type KeptJobs struct {
	Reason string `json:"reason"`
	Count  int32  `json:"count"`
	// Example names the first of them, and says why in full.
	Example string `json:"example"`
}

// Common returns the part of the status that every policy has.
func (p *CleanupPolicy) Common() *PolicyStatus { return &p.Status.PolicyStatus }
