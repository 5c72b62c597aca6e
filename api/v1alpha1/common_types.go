package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionReady says whether a policy is doing its work and, if not, why.
const ConditionReady = "Ready"

// Duration is a length of time as Go writes it, with d (24h) and w (7d) too: 90s, 1h30m, 7d.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$`
type Duration string

// ExcludeDates drops every slot on these local days: 2026-12-28, 12-25 (yearly),
// 2026-12-24..2027-01-02, or a cron expression, of which only the day fields count.
// +kubebuilder:validation:MaxItems=366
// +kubebuilder:validation:items:MaxLength=256
type ExcludeDates []string

// Switches are in the spec of every policy.
type Switches struct {
	// Suspend stops the policy from changing anything.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
	// DryRun makes the policy report what it would do, and change nothing but its own status.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
}

// The rules against an empty matchLabels let one pass that is stored already. Kubernetes 1.32 checks them on each
// write of the status too. They stand on a list, and not on its entries, since only the list has an old value.

// Reach is in the spec of every cluster-wide policy.
type Reach struct {
	// NamespaceSelector picks the namespaces; {} is all. Those named kube-* and
	// knative-*, and Upkeep's own, count only if picked by kubernetes.io/metadata.name.
	// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="!(has(self.matchLabels) && size(self.matchLabels) == 0 && (!has(self.matchExpressions) || size(self.matchExpressions) == 0)) || oldSelf.hasValue() && has(oldSelf.value().matchLabels) && size(oldSelf.value().matchLabels) == 0 && (!has(oldSelf.value().matchExpressions) || size(oldSelf.value().matchExpressions) == 0)",message="matchLabels is empty, as a blank value leaves it, and would select everything; give each label a value, or write {} for the whole selector"
	// +required
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

// When gives the slots of a scale rule or a backup schedule.
// +kubebuilder:validation:XValidation:rule="[has(self.schedule), has(self.pingSource), has(self.afterJob)].exists_one(x, x)",message="set exactly one of schedule, pingSource and afterJob"
type When struct {
	// Schedule is five cron fields, or six with seconds first; @daily and its kin;
	// "@every 90m", counted from the policy's creation; or "@date 2027-11-11 08:00:00".
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Schedule string `json:"schedule,omitempty"`
	// PingSource names a Knative PingSource in this namespace, whose schedule and zone give the slots.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	PingSource string `json:"pingSource,omitempty"`
	// AfterJob gives a slot whenever a matching Job in this namespace finishes.
	// +optional
	AfterJob *AfterJob `json:"afterJob,omitempty"`
}

// AfterJob picks Jobs by name or by label.
// +kubebuilder:validation:XValidation:rule="has(self.name) != has(self.selector)",message="set exactly one of name and selector"
type AfterJob struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Name string `json:"name,omitempty"`
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Outcome is how the Job must have ended. The default is Succeeded.
	// +optional
	Outcome JobOutcome `json:"outcome,omitempty"`
}

// JobOutcome is how a Job ended.
// +kubebuilder:validation:Enum=Succeeded;Failed;Any
type JobOutcome string

// The outcomes that AfterJob can ask for.
const (
	JobSucceeded JobOutcome = "Succeeded"
	JobFailed    JobOutcome = "Failed"
	JobAny       JobOutcome = "Any"
)

// PolicyStatus is the part of the status that every policy has.
type PolicyStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// It is -1 until Upkeep has seen the object, so that no deploy tool takes it for healthy before then.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds Ready, whose message names the cause of a fault and its mend.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Warnings are the first few things that work, but perhaps not as meant.
	// +listType=atomic
	// +optional
	Warnings []string `json:"warnings,omitempty"`
	// LastAction is the last thing that the policy did.
	// +optional
	LastAction *Action `json:"lastAction,omitempty"`
	// History has the last 20 things that it did, newest first.
	// +listType=atomic
	// +optional
	History []Action `json:"history,omitempty"`
	// NextTime is when something is next due.
	// +optional
	NextTime *metav1.Time `json:"nextTime,omitempty"`
	// Retry is set while the policy backs off from a failure.
	// +optional
	Retry *Retry `json:"retry,omitempty"`
	// FailingNamespaces are those in which a cluster-wide policy backs off. It is unset if they are over 100.
	// +listType=atomic
	// +optional
	FailingNamespaces []string `json:"failingNamespaces,omitempty"`
}

// Action is something that a policy did.
type Action struct {
	Time    metav1.Time `json:"time"`
	Message string      `json:"message"`
}

// Retry is the state of a back-off. Events respect it until the spec changes.
type Retry struct {
	// Attempts counts the failures in a row.
	Attempts int32 `json:"attempts"`
	// LastTime is when the last attempt failed.
	LastTime metav1.Time `json:"lastTime"`
	// Time is when the next attempt is due.
	Time metav1.Time `json:"time"`
}
