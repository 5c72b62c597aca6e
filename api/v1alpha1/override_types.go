package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Override sets its namespace's policies aside for a while. Upkeep deletes it a day after it ends.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=upkeep
// +kubebuilder:printcolumn:name="Effect",type=string,JSONPath=`.spec.effect`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.status.until`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.metadata.annotations.upkeep\.dev/requested-by`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Override struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec OverrideSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status OverrideStatus `json:"status,omitzero"`
}

// OverrideList is a list of Overrides.
// +kubebuilder:object:root=true
type OverrideList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Override `json:"items"`
}

// OverrideSpec says what is to hold, and for how long.
// +kubebuilder:validation:XValidation:rule="has(self.until) || self.effect == 'Asleep'",message="set until; only Asleep can do without, and then lasts until the next wake"
type OverrideSpec struct {
	Effect Effect `json:"effect"`
	// Until is when it ends, in RFC 3339. A cluster policy's maxOverride can end it sooner.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9-]{10}T[0-9:.]{8,}(Z|[+-][0-9:]{5})$') && timestamp(self) > timestamp('1970-01-01T00:00:00Z')",message="this is not stored, and changes nothing; write a time with its zone, like 2027-01-05T02:00:00Z or 2027-01-05T03:00:00+01:00"
	// +optional
	Until string `json:"until,omitempty"`
	// Reason is for the people who come across it.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Reason string `json:"reason,omitempty"`
}

// Effect is what an Override does. Awake holds workloads at their original size, and Asleep takes those to 0 that a
// rule takes to 0. Keep puts off expiry by age. Under Freeze nothing shrinks, is deleted or is pruned.
// +kubebuilder:validation:Enum=Awake;Asleep;Keep;Freeze
type Effect string

// The effects.
const (
	EffectAwake  Effect = "Awake"
	EffectAsleep Effect = "Asleep"
	EffectKeep   Effect = "Keep"
	EffectFreeze Effect = "Freeze"
)

// OverrideStatus says what it holds, and until when in truth.
type OverrideStatus struct {
	PolicyStatus `json:",inline"`

	// SpecTime is when the spec was last edited. maxOverride counts from then.
	// +optional
	SpecTime *metav1.Time `json:"specTime,omitempty"`
	// Until is when it ends. For a freeze that cluster policies limit in different ways, it is when the first part does.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
	// Targets are the first 100 workloads that it wakes or puts to sleep. Those that are not Held come first.
	// +listType=atomic
	// +optional
	Targets []OverrideTarget `json:"targets,omitempty"`
}

// OverrideTarget is how far an Override has got with one workload.
type OverrideTarget struct {
	Kind      string      `json:"kind"`
	Namespace string      `json:"namespace"`
	Name      string      `json:"name"`
	State     TargetState `json:"state"`
	// Message says why it is not Held.
	// +optional
	Message string `json:"message,omitempty"`
}

// TargetState is that of one workload under an Override.
// +kubebuilder:validation:Enum=Pending;Failed;Outranked;Held
type TargetState string

// The states.
const (
	TargetPending   TargetState = "Pending"
	TargetFailed    TargetState = "Failed"
	TargetOutranked TargetState = "Outranked" // something else decides its size
	TargetHeld      TargetState = "Held"
)

// Common returns the part of the status that every policy has.
func (o *Override) Common() *PolicyStatus { return &o.Status.PolicyStatus }

// OverrideLimit is in the spec of each cluster policy that Overrides can set aside.
type OverrideLimit struct {
	// MaxOverride is the longest that an Override lasts in the policy's namespaces, from its last edit.
	// The default is 7d, and 0s allows none. A ClusterOverride has no limit.
	// +optional
	MaxOverride Duration `json:"maxOverride,omitempty"`
}
