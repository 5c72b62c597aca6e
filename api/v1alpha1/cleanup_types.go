package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CleanupPolicy deletes finished work, and objects that have expired, in its namespace.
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

	// +kubebuilder:validation:XValidation:rule="!has(self.resources) || self.resources.all(r, r.apiVersion != 'v1' || r.kind != 'Namespace')",message="only a ClusterCleanupPolicy may name kind Namespace"
	Spec CleanupPolicySpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status CleanupPolicyStatus `json:"status,omitzero"`
}

// CleanupPolicyList is a list of CleanupPolicies.
// +kubebuilder:object:root=true
type CleanupPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CleanupPolicy `json:"items"`
}

// CleanupPolicySpec says what goes, and when.
// +kubebuilder:validation:XValidation:rule="has(self.succeeded) || has(self.failed) || has(self.resources)",message="set succeeded, failed or both, or resources"
type CleanupPolicySpec struct {
	// Selector limits the policy to objects with these labels, of whatever kind.
	// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="!(has(self.matchLabels) && size(self.matchLabels) == 0 && (!has(self.matchExpressions) || size(self.matchExpressions) == 0)) || oldSelf.hasValue() && has(oldSelf.value().matchLabels) && size(oldSelf.value().matchLabels) == 0 && (!has(oldSelf.value().matchExpressions) || size(oldSelf.value().matchExpressions) == 0)",message="matchLabels is empty, as a blank value leaves it, and would select everything; give each label a value, or write {} for the whole selector"
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// NamePattern limits the policy to objects whose name matches this glob.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	NamePattern string `json:"namePattern,omitempty"`
	// Succeeded applies to Jobs that are Complete.
	// +optional
	Succeeded *Expiry `json:"succeeded,omitempty"`
	// Failed applies to Jobs that are Failed.
	// +optional
	Failed *Expiry `json:"failed,omitempty"`
	// Resources are further kinds to clean up. The install must grant each.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="!(self.exists(r, has(r.selector) && has(r.selector.matchLabels) && size(r.selector.matchLabels) == 0 && (!has(r.selector.matchExpressions) || size(r.selector.matchExpressions) == 0))) || oldSelf.hasValue() && oldSelf.value() == self",message="an entry's selector.matchLabels is empty, as a blank value leaves it, and would select everything; give each label a value, or write {} for the whole selector"
	// +optional
	Resources []CleanupResource `json:"resources,omitempty"`

	// ManagedJobs says what becomes of Jobs, and other objects, that a controller, Argo CD, Flux or Helm
	// would create again. The default is Keep.
	// +optional
	ManagedJobs ManagedJobs `json:"managedJobs,omitempty"`
	// PropagationPolicy says whether an object goes before its dependents (Background, the default) or after them.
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

// Expiry says how long finished work of one outcome stays.
// +kubebuilder:validation:XValidation:rule="has(self.ttl) || has(self.keepLast)",message="set ttl, keepLast or both"
type Expiry struct {
	// TTL runs from when the work finished. Without it, the work goes as soon as keepLast lets it.
	// +optional
	TTL Duration `json:"ttl,omitempty"`
	// KeepLast spares the newest N of each CronJob, pipeline or the like, and of each namespace's other matching objects.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	KeepLast *int32 `json:"keepLast,omitempty"`
}

// CleanupPolicyStatus counts the objects that the policy deals with.
type CleanupPolicyStatus struct {
	PolicyStatus `json:",inline"`

	// Deleted counts the objects that the policy has deleted so far.
	// +optional
	Deleted int64 `json:"deleted,omitempty"`
	// Waiting counts the objects whose time will come.
	// +optional
	Waiting int32 `json:"waiting,omitempty"`
	// Kept counts the objects that stay for as long as nothing changes.
	// +optional
	Kept int32 `json:"kept,omitempty"`
	// KeptBy splits those by reason.
	// +listType=atomic
	// +optional
	KeptBy []KeptJobs `json:"keptBy,omitempty"`
	// ByKind splits the counts by kind, for a policy with resources.
	// +listType=atomic
	// +optional
	ByKind []KindCounts `json:"byKind,omitempty"`
	// Upcoming are the first 20 objects that will go, for a policy with resources, a dry run, or more than 20 waiting.
	// +listType=atomic
	// +optional
	Upcoming []Deletion `json:"upcoming,omitempty"`
}

// KindCounts are a policy's counts for one kind.
type KindCounts struct {
	// +optional
	Group   string `json:"group,omitempty"`
	Kind    string `json:"kind"`
	Deleted int64  `json:"deleted"`
	Waiting int32  `json:"waiting"`
	// Announced counts those of the waiting that have upkeep.dev/deleting-at.
	Announced int32 `json:"announced"`
	Kept      int32 `json:"kept"`
}

// Deletion is one that is to come, or in a dry run, would be.
type Deletion struct {
	// Object is like "Pod ci/build-7".
	Object string      `json:"object"`
	Time   metav1.Time `json:"time"`
	Reason string      `json:"reason"`
}

// KeptJobs are the Jobs, and other objects, that stay for one reason.
type KeptJobs struct {
	Reason string `json:"reason"`
	Count  int32  `json:"count"`
	// Example names the first of them, and says why in full.
	Example string `json:"example"`
}

// Common returns the part of the status that every policy has.
func (p *CleanupPolicy) Common() *PolicyStatus { return &p.Status.PolicyStatus }
