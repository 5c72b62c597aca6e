package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Calendar is a list of days, such as public holidays, that many policies can exclude.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
type Calendar struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec CalendarSpec `json:"spec"`
}

// CalendarList is a list of Calendars.
// +kubebuilder:object:root=true
type CalendarList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Calendar `json:"items"`
}

// CalendarSpec holds the days. Each policy takes them in its own zone.
type CalendarSpec struct {
	// +optional
	Dates ExcludeDates `json:"dates,omitempty"`
}

// ExcludeCalendars drops every slot on the days of these Calendars. One that is missing excludes nothing.
// +kubebuilder:validation:MaxItems=8
// +kubebuilder:validation:items:MinLength=1
// +kubebuilder:validation:items:MaxLength=253
type ExcludeCalendars []string
