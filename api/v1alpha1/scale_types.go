package v1alpha1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ScaleSchedule resizes workloads in its namespace on a schedule.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=upkeep
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Targets",type=integer,JSONPath=`.status.targets`
// +kubebuilder:printcolumn:name="Last",type=date,JSONPath=`.status.lastAction.time`
// +kubebuilder:printcolumn:name="Next",type=string,JSONPath=`.status.nextTime`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ScaleSchedule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ScaleScheduleSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status ScaleScheduleStatus `json:"status,omitzero"`
}

// ScaleScheduleList is a list of ScaleSchedules.
// +kubebuilder:object:root=true
type ScaleScheduleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ScaleSchedule `json:"items"`
}

// ScaleScheduleSpec says what to resize, when, and to what.
// +kubebuilder:validation:XValidation:rule="has(self.autoscaler) || has(self.rules) && size(self.rules) > 0",message="set rules, autoscaler or both"
// +kubebuilder:validation:XValidation:rule="!has(self.leaveAutoscalers) || !self.leaveAutoscalers || !has(self.autoscaler) && !self.targets.exists(t, t.kind == 'HorizontalPodAutoscaler')",message="leaveAutoscalers goes neither with autoscaler nor with a HorizontalPodAutoscaler as a target"
// +kubebuilder:validation:XValidation:rule="!has(self.gracePeriod) || has(self.enforce) && self.enforce",message="gracePeriod goes with enforce; without that, a new target waits for its next slot anyway"
type ScaleScheduleSpec struct {
	// Targets are the objects to resize.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="!(self.exists(t, has(t.selector) && has(t.selector.matchLabels) && size(t.selector.matchLabels) == 0 && (!has(t.selector.matchExpressions) || size(t.selector.matchExpressions) == 0))) || oldSelf.hasValue() && oldSelf.value() == self",message="an entry's selector.matchLabels is empty, as a blank value leaves it, and would select everything; give each label a value, or write {} for the whole selector"
	// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="!(self.exists(t, has(t.except) && t.except.exists(e, has(e.selector) && has(e.selector.matchLabels) && size(e.selector.matchLabels) == 0 && (!has(e.selector.matchExpressions) || size(e.selector.matchExpressions) == 0)))) || oldSelf.hasValue() && oldSelf.value() == self",message="a selector.matchLabels in except is empty, as a blank value leaves it, and would select everything; give each label a value, or write {} for the whole selector"
	Targets []Target `json:"targets"`
	// TimeZone is the IANA zone of the rules and excluded days. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
	// +optional
	ExcludeDates ExcludeDates `json:"excludeDates,omitempty"`
	// +optional
	ExcludeCalendars ExcludeCalendars `json:"excludeCalendars,omitempty"`
	// Rules give the sizes. The one with the latest slot is applied, once, however late.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="give each rule a name of its own"
	// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="!(self.exists(r, has(r.afterJob) && has(r.afterJob.selector) && has(r.afterJob.selector.matchLabels) && size(r.afterJob.selector.matchLabels) == 0 && (!has(r.afterJob.selector.matchExpressions) || size(r.afterJob.selector.matchExpressions) == 0))) || oldSelf.hasValue() && oldSelf.value() == self",message="a rule's afterJob.selector.matchLabels is empty, as a blank value leaves it, and would select everything; give each label a value, or write {} for the whole selector"
	// +optional
	Rules []ScaleRule `json:"rules,omitempty"`
	// Enforce applies the rule in force at once, whatever its age, and undoes changes by others.
	// +optional
	Enforce bool `json:"enforce,omitempty"`
	// GracePeriod is how long enforce leaves a new target alone.
	// +optional
	GracePeriod Duration `json:"gracePeriod,omitempty"`
	// StageTimeout is the longest that a stage waits for the one before it. The default is 5m.
	// +optional
	StageTimeout Duration `json:"stageTimeout,omitempty"`
	// Autoscaler keeps a HorizontalPodAutoscaler for each target. Rules move its bounds.
	// +optional
	Autoscaler *Autoscaler `json:"autoscaler,omitempty"`
	// LeaveAutoscalers keeps the rules from moving the bounds of a target's HorizontalPodAutoscaler,
	// so that the author needs no right on those. A rule can still take such a target to 0.
	// +optional
	LeaveAutoscalers bool `json:"leaveAutoscalers,omitempty"`

	Switches `json:",inline"`
}

// Autoscaler is the spec of a HorizontalPodAutoscaler, less its target.
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || self.minReplicas <= self.maxReplicas",message="minReplicas must not be above maxReplicas"
type Autoscaler struct {
	// +kubebuilder:validation:Minimum=1
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	MaxReplicas int32 `json:"maxReplicas"`
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Metrics []autoscalingv2.MetricSpec `json:"metrics,omitempty"`
	// +optional
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior,omitempty"`
}

// Target names objects to resize: anything with /scale, HorizontalPodAutoscalers, CronJobs, DaemonSets,
// KEDA ScaledObjects, Knative Services, or a custom kind with sleep.
// +kubebuilder:validation:XValidation:rule="has(self.name) != has(self.selector)",message="set exactly one of name and selector"
// +kubebuilder:validation:XValidation:rule="!has(self.except) || has(self.selector)",message="except goes with selector"
type Target struct {
	// APIVersion gives the group; the version is whichever the cluster prefers.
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
	// +optional
	Name string `json:"name,omitempty"`
	// Selector picks objects by label, less those that a controller owns.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Except leaves out some of what the selector picks.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Except []Exception `json:"except,omitempty"`
	// Optional makes it neither a failure nor a warning if nothing is found, or the kind is not installed.
	// +optional
	Optional bool `json:"optional,omitempty"`
	// Stage orders the targets of a namespace. They wake from the lowest stage up, and go to 0 from the highest down.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9
	// +optional
	Stage int32 `json:"stage,omitempty"`
	// Sleep says how a custom kind goes to 0, in place of /scale.
	// +optional
	Sleep *Sleep `json:"sleep,omitempty"`
	// DeleteVolumes lets a StatefulSet with whenScaled: Delete go below its original size, which deletes the PVCs
	// of the pods that go. It takes the right to delete PersistentVolumeClaims.
	// +optional
	DeleteVolumes bool `json:"deleteVolumes,omitempty"`
}

// Exception picks objects that a target leaves out.
// +kubebuilder:validation:XValidation:rule="has(self.name) != has(self.selector)",message="set exactly one of name and selector"
type Exception struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// Sleep is a field, and the value that it has while the object sleeps.
type Sleep struct {
	// Path is that of a field in the spec, such as .spec.paused. The install must declare it for the kind.
	// +kubebuilder:validation:MaxLength=253
	Path string `json:"path"`
	// Value is true, false, a number or a string.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Value runtime.RawExtension `json:"value"`
}

// ScaleRule is a size, and when to apply it.
// +kubebuilder:validation:XValidation:rule="[has(self.replicas), has(self.minReplicas) || has(self.maxReplicas), has(self.percent), has(self.atLeast), has(self.restore) && self.restore].exists_one(x, x)",message="set exactly one of: replicas; minReplicas, maxReplicas or both; percent; atLeast; restore"
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas",message="minReplicas must not be above maxReplicas"
type ScaleRule struct {
	// Name identifies the rule in the status and in events.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	When `json:",inline"`

	// +optional
	ExcludeDates ExcludeDates `json:"excludeDates,omitempty"`
	// +optional
	ExcludeCalendars ExcludeCalendars `json:"excludeCalendars,omitempty"`
	// Once gives the rule no more slots after one has been applied without a failure.
	// +optional
	Once bool `json:"once,omitempty"`
	// HoldFor makes the rule outrank those without it for this long after its slot.
	// +optional
	HoldFor Duration `json:"holdFor,omitempty"`

	// Replicas is the size to set.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
	// MinReplicas raises a plain workload's original size to this. It sets an autoscaler's minimum, even to a lower one.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// MaxReplicas lowers the original size, or an autoscaler's maximum, to this.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
	// Percent is the share of the original size to set, or of both original bounds, rounded up.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Percent *int32 `json:"percent,omitempty"`
	// AtLeast raises the size, or an autoscaler's minimum, to this, and never lowers it.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	AtLeast *int32 `json:"atLeast,omitempty"`
	// Restore puts back the original size.
	// +optional
	Restore bool `json:"restore,omitempty"`
}

// ScaleScheduleStatus says what was applied, and what comes next.
type ScaleScheduleStatus struct {
	PolicyStatus `json:",inline"`

	// Targets counts the objects that were found.
	// +optional
	Targets int32 `json:"targets,omitempty"`
	// Failed counts the targets that are missing, or could not be resized.
	// +optional
	Failed int32 `json:"failed,omitempty"`
	// Failures are the first few of those.
	// +listType=atomic
	// +optional
	Failures []TargetFailure `json:"failures,omitempty"`
	// Rules has an entry for each rule.
	// +listType=atomic
	// +optional
	Rules []RuleStatus `json:"rules,omitempty"`
	// SpecHash covers the fields that decide the slots and the targets.
	// +optional
	SpecHash string `json:"specHash,omitempty"`
	// SpecTime is when those last changed. Earlier slots do not count.
	// +optional
	SpecTime *metav1.Time `json:"specTime,omitempty"`
	// StrictTargets says that a custom resource goes to 0 only if it is a target itself, and not through its
	// autoscaler alone. It is unset for a spec that was stored before that rule, until the spec is edited.
	// +optional
	StrictTargets bool `json:"strictTargets,omitempty"`
	// +optional
	Savings *Savings `json:"savings,omitempty"`
	// ResizedKinds are those of the workloads that the policy has resized, and not yet restored.
	// By them it finds the targets of an entry that has been removed from the spec.
	// +listType=atomic
	// +optional
	ResizedKinds []ResizedKind `json:"resizedKinds,omitempty"`
}

// ResizedKind is a kind of target, and the way in which it sleeps.
type ResizedKind struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Resource   string `json:"resource"`
	// +optional
	Sleep *Sleep `json:"sleep,omitempty"`
}

// RuleStatus is the state of one rule.
type RuleStatus struct {
	Name string `json:"name"`
	// +optional
	LastSlot *metav1.Time `json:"lastSlot,omitempty"`
	// +optional
	NextSlot *metav1.Time `json:"nextSlot,omitempty"`
	// Outcome is what came of the last slot.
	// +optional
	Outcome RuleOutcome `json:"outcome,omitempty"`
	// Spent is set when a rule with once is used up. It is a hash of the rule, so that an edit renews it.
	// +optional
	Spent string `json:"spent,omitempty"`
}

// RuleOutcome is what came of a slot.
// +kubebuilder:validation:Enum=Applied;Pending;Failed;Skipped;DryRun
type RuleOutcome string

// The outcomes of a slot.
const (
	RuleApplied RuleOutcome = "Applied"
	RulePending RuleOutcome = "Pending" // some targets have not been reached yet
	RuleFailed  RuleOutcome = "Failed"
	RuleSkipped RuleOutcome = "Skipped" // it was outranked, or older than its targets or the last edit
	RuleDryRun  RuleOutcome = "DryRun"
)

// TargetFailure is one target's fault.
type TargetFailure struct {
	Target  string `json:"target"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Since is when it began. It is set in a policy with stages, whose timeout counts from then.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
}

// Rule returns the state of the rule with that name, which is empty for a new one.
func (s ScaleScheduleStatus) Rule(name string) RuleStatus {
	for _, r := range s.Rules {
		if r.Name == name {
			return r
		}
	}
	return RuleStatus{Name: name}
}

// Common returns the part of the status that every policy has.
func (s *ScaleSchedule) Common() *PolicyStatus { return &s.Status.PolicyStatus }
