package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Names that a spread Job uses.
const (
	// SpreadManager is the spec.managedBy of a Job that is to be split across member clusters.
	SpreadManager = "upkeep.dev/spread"
	// SpreadFinalizer holds such a Job until its member Jobs are gone, and each of those until its outcome is recorded.
	SpreadFinalizer = "upkeep.dev/spread"
	// AnnotationJobPreferences says how to split it.
	AnnotationJobPreferences = "upkeep.dev/job-preferences"
	// AnnotationMember, on a member Job, names the MemberCluster that it was made for.
	AnnotationMember = "upkeep.dev/member"
	// AnnotationParent, on a member Job, names the Job that it is a share of.
	AnnotationParent = "upkeep.dev/parent"
	// AnnotationShare, on a member Job, is its own namespace/name, which tells it from a copy.
	AnnotationShare = "upkeep.dev/share"
	// ConditionSpread, on the Job, says where it runs, or what holds it up.
	ConditionSpread = "upkeep.dev/Spread"
	// ConditionPlan, on the Job, has the record of its shares as its message, in JSON.
	ConditionPlan = "upkeep.dev/Plan"
)

// MemberCluster is a cluster in which shares of spread Jobs may run.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=upkeep
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type MemberCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MemberClusterSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status MemberClusterStatus `json:"status,omitzero"`
}

// MemberClusterList is a list of MemberClusters.
// +kubebuilder:object:root=true
type MemberClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []MemberCluster `json:"items"`
}

// MemberClusterSpec says how to reach a member, and whose Jobs may use it.
type MemberClusterSpec struct {
	// KubeconfigSecretRef is a kubeconfig, with inline data only, in Upkeep's home namespace.
	KubeconfigSecretRef SecretKeyRef `json:"kubeconfigSecretRef"`
	Reach               `json:",inline"`
}

// SecretKeyRef names one value in a Secret.
type SecretKeyRef struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
	// Key is "kubeconfig" by default.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`
}

// MemberClusterStatus says whether a member can be used.
type MemberClusterStatus struct {
	PolicyStatus `json:",inline"`
}

// Common returns the part of the status that every policy has.
func (m *MemberCluster) Common() *PolicyStatus { return &m.Status.PolicyStatus }
