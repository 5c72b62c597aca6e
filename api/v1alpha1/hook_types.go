package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Hooks are Jobs that keep an application still while it is backed up. Each is a Job's spec,
// and has $(UPKEEP_BACKUP) replaced in its string values.
type Hooks struct {
	// Before must complete before the backup is created.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Before *runtime.RawExtension `json:"before,omitempty"`
	// During holds a lock. The backup is created once its pod is ready, and it is deleted once the backup has been cut.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	During *runtime.RawExtension `json:"during,omitempty"`
	// After always runs, if anything before it has begun.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	After *runtime.RawExtension `json:"after,omitempty"`
	// Timeout is for each hook, so the lock is never held for longer. The default is 5m.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}

// HookPhase is how far the hooks of an attempt have come.
// +kubebuilder:validation:Enum=Before;Locking;BackingUp;Releasing;After;CleaningUp;Ended
type HookPhase string

// The phases of the hooks, in their order.
const (
	HooksBefore     HookPhase = "Before"
	HooksLocking    HookPhase = "Locking"   // the pod of during is not ready yet
	HooksBackingUp  HookPhase = "BackingUp" // the backups may be created
	HooksReleasing  HookPhase = "Releasing" // before and during are being deleted
	HooksAfter      HookPhase = "After"
	HooksCleaningUp HookPhase = "CleaningUp"
	HooksEnded      HookPhase = "Ended"
)

// HookRun is the hooks of one attempt.
type HookRun struct {
	// Name is how the names of its Jobs start.
	Name string      `json:"name"`
	Slot metav1.Time `json:"slot"`
	// +optional
	Retry int32 `json:"retry,omitempty"`
	// SpecHash covers spec.hooks as they were when it began.
	SpecHash string    `json:"specHash"`
	Phase    HookPhase `json:"phase"`
	// Since is when the timeout began to run.
	Since     metav1.Time `json:"since"`
	StepChain `json:",inline"`

	// HasBegun says that something may have started, so that after must run.
	// +optional
	HasBegun bool `json:"hasBegun,omitempty"`
	// CutTime is when all of the backups were first seen to be cut.
	// +optional
	CutTime *metav1.Time `json:"cutTime,omitempty"`
	// WasHeld says that the application was held still until then. Without that, the backups count for nothing.
	// +optional
	WasHeld bool `json:"wasHeld,omitempty"`
	// Failure says why the hooks have failed the attempt.
	// +optional
	Failure string `json:"failure,omitempty"`
	// AfterFailure says why after has failed. It stays until after next succeeds.
	// +optional
	AfterFailure string `json:"afterFailure,omitempty"`
}

// IsOf reports whether these are the hooks of that attempt. Either may be nil.
func (h *HookRun) IsOf(run *BackupRun) bool {
	return h != nil && run != nil && h.Slot.Equal(&run.Slot) && h.Retry == run.Retry
}

// IsUnderWay reports whether any of its Jobs may exist, or is still to come. It is false for nil.
func (h *HookRun) IsUnderWay() bool {
	return h != nil && h.Phase != HooksEnded
}
