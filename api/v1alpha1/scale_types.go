package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
type ScaleScheduleSpec struct {
	// Targets are the objects to resize.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Targets []Target `json:"targets"`
	// TimeZone is the IANA zone of the rules and excluded days. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
	// +optional
	ExcludeDates ExcludeDates `json:"excludeDates,omitempty"`
	// Rules give the sizes. The one with the latest slot is applied, once, however late.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +required
	Rules []ScaleRule `json:"rules,omitempty"`

	Switches `json:",inline"`
}

// Target names objects to resize.
type Target struct {
	// APIVersion gives the group; the version is whichever the cluster prefers.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$`
	APIVersion string `json:"apiVersion"`
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9]*$`
	Kind string `json:"kind"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name,omitempty"`
}

// ScaleRule is a size, and when to apply it.
// +kubebuilder:validation:XValidation:rule="has(self.replicas) != (has(self.restore) && self.restore)",message="set exactly one of replicas and restore"
type ScaleRule struct {
	// Name identifies the rule in the status and in events.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	When `json:",inline"`

	// Replicas is the size to set.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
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
	// Rules has an entry for each rule.
	// +listType=atomic
	// +optional
	Rules []RuleStatus `json:"rules,omitempty"`
	// SpecHash covers rules, targets, timeZone and excludeDates.
	// +optional
	SpecHash string `json:"specHash,omitempty"`
	// SpecTime is when those last changed. Earlier slots do not count.
	// +optional
	SpecTime *metav1.Time `json:"specTime,omitempty"`
}

// RuleStatus is the state of one rule.
type RuleStatus struct {
	Name string `json:"name"`
	// +optional
	LastSlot *metav1.Time `json:"lastSlot,omitempty"`
	// +optional
	NextSlot *metav1.Time `json:"nextSlot,omitempty"`
}

// Rule returns the state of the rule with that name, which is empty for a new one.
func (s *ScaleScheduleStatus) Rule(name string) RuleStatus {
	for _, r := range s.Rules {
		if r.Name == name {
			return r
		}
	}
	return RuleStatus{Name: name}
}

// Common returns the part of the status that every policy has.
func (s *ScaleSchedule) Common() *PolicyStatus { return &s.Status.PolicyStatus }
