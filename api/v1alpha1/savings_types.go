package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Savings are what a scale policy has freed. What it has added counts as negative. They are requests, and not a bill.
type Savings struct {
	// Days are those of the last 35 on which it freed or added anything, up to current.since.
	// +listType=atomic
	// +optional
	Days []SavingsDay `json:"days,omitempty"`
	// Current is what it frees now. That is added to the days when it changes, so that an idle policy is never written.
	// +optional
	Current *CurrentSavings `json:"current,omitempty"`
}

// SavingsDay is the sum of one day.
type SavingsDay struct {
	// Date is in UTC, like 2027-01-31.
	Date string `json:"date"`

	SavedHours `json:",inline"`
}

// SavedHours are requests, times the hours for which they were freed.
type SavedHours struct {
	ReplicaHours   float64 `json:"replicaHours"`
	CPUHours       float64 `json:"cpuHours"`
	MemoryGiBHours float64 `json:"memoryGiBHours"`
}

// CurrentSavings are what has been freed since some time.
type CurrentSavings struct {
	Since metav1.Time `json:"since"`

	Freed `json:",inline"`
}

// Freed are replicas, with their requests.
type Freed struct {
	Replicas int64 `json:"replicas"`
	// CPU is in cores.
	CPU       float64 `json:"cpu"`
	MemoryGiB float64 `json:"memoryGiB"`
}
