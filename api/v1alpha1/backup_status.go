package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ConditionFresh says whether a BackupSchedule has a success within freshWithin.
const ConditionFresh = "Fresh"

// ConditionBackedUp says whether the last slot of a BackupSchedule to end has a usable backup, of each of its claims.
const ConditionBackedUp = "BackedUp"

// BackupScheduleStatus records the slots that were taken, and how they ended.
type BackupScheduleStatus struct {
	PolicyStatus `json:",inline"`

	// Run is the slot that is being worked on, or was last.
	// +optional
	Run *BackupRun `json:"run,omitempty"`
	// Hooks are those of that run, or of the last one that had any.
	// +optional
	Hooks *HookRun `json:"hooks,omitempty"`
	// LastBackup names the backup that was created last.
	// +optional
	LastBackup string `json:"lastBackup,omitempty"`
	// LastScheduleTime is the last slot that was taken or skipped.
	// +optional
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`
	// NextSlot is the next slot to take. It is in the past while a slot waits, which no edit then drops.
	// +optional
	NextSlot *metav1.Time `json:"nextSlot,omitempty"`
	// SpecHash covers the fields that decide the slots.
	// +optional
	SpecHash string `json:"specHash,omitempty"`
	// SpecTime is when those last changed. Earlier slots do not count.
	// +optional
	SpecTime *metav1.Time `json:"specTime,omitempty"`
	// LastSuccessfulTime is when the newest successful backup finished.
	// +optional
	LastSuccessfulTime *metav1.Time `json:"lastSuccessfulTime,omitempty"`
	// LastFailure is the last backup that failed, with its cause.
	// +optional
	LastFailure *Action `json:"lastFailure,omitempty"`
	// MissedSlots counts the slots so far that got no backup.
	// +optional
	MissedSlots int64 `json:"missedSlots,omitempty"`
	// LastRunNow is the last value of upkeep.dev/run-now that was taken.
	// +optional
	LastRunNow *metav1.Time `json:"lastRunNow,omitempty"`
	// LastRunNowSlot is the slot that it got, which is later if the value was in the past.
	// +optional
	LastRunNowSlot *metav1.Time `json:"lastRunNowSlot,omitempty"`
	// FreshUntil is when the newest success passes freshWithin; with several claims, the first such time.
	// +optional
	FreshUntil *metav1.Time `json:"freshUntil,omitempty"`
	// Backups counts the schedule's backups that stay.
	// +optional
	Backups int32 `json:"backups,omitempty"`
	// DroppedClaims counts those that had backups, still exist, and are no longer selected.
	// +optional
	DroppedClaims int32 `json:"droppedClaims,omitempty"`
	// Kept says why, for the newest 50, if retention is set.
	// +listType=atomic
	// +optional
	Kept []KeptBackup `json:"kept,omitempty"`
	// Retention records the last edit of spec.retention, and what that will prune.
	// +optional
	Retention *RetentionStatus `json:"retention,omitempty"`
	// Marked remembers the marks on Velero's backups, which lose them when Velero reads them from its bucket again.
	// +listType=atomic
	// +optional
	Marked []MarkedBackup `json:"marked,omitempty"`

	// NeedsAwake says that the spec has that field, and is no dry run. scale lists only the schedules that do.
	// +optional
	NeedsAwake bool `json:"needsAwake,omitempty"`
	// WakeRequest is set while a backup needs those workloads.
	// +optional
	WakeRequest *WakeRequest `json:"wakeRequest,omitempty"`

	// LastVerified is the last backup to pass a drill.
	// +optional
	LastVerified *Verification `json:"lastVerified,omitempty"`
	// VerifiedUntil is when two drills in a row will have failed, or not have run.
	// +optional
	VerifiedUntil *metav1.Time `json:"verifiedUntil,omitempty"`
	// Drill records the drills' slots, and the latest drill.
	// +optional
	Drill *DrillStatus `json:"drill,omitempty"`
}

// WakeRequest asks scale to keep the workloads in needsAwake awake.
type WakeRequest struct {
	// Slot is that of the backup.
	Slot  metav1.Time `json:"slot"`
	Since metav1.Time `json:"since"`
	// Until is when the request lapses, unless it is renewed. So they sleep again even if backup never runs again.
	Until metav1.Time `json:"until"`
	// WaitingFor are those that the backup waits for, or has waited for in vain.
	// +listType=atomic
	// +optional
	WaitingFor []string `json:"waitingFor,omitempty"`
}

// KeptBackup is a backup that retention wants.
type KeptBackup struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// RetentionStatus says since when the retention has been as it is.
type RetentionStatus struct {
	// SpecHash covers the fields that decide what is pruned.
	SpecHash string `json:"specHash"`
	// SpecTime is when Upkeep saw them change. Backups from before then stay until retention.notice has passed.
	// +optional
	SpecTime *metav1.Time `json:"specTime,omitempty"`
	// Announced counts the backups that stay only for that notice.
	// +optional
	Announced int32 `json:"announced,omitempty"`
	// PruneTime is when those will be pruned.
	// +optional
	PruneTime *metav1.Time `json:"pruneTime,omitempty"`
}

// MarkedBackup is one that has upkeep.dev/keep, or is the newest with upkeep.dev/verified.
type MarkedBackup struct {
	Name string `json:"name"`
	// UID is that of the object on which the marks were seen. Another of the same name gets them back.
	UID types.UID `json:"uid"`
	// +optional
	Keep bool `json:"keep,omitempty"`
	// +optional
	Verified bool `json:"verified,omitempty"`
	// WasHeld says that it succeeded under hooks.
	// +optional
	WasHeld bool `json:"wasHeld,omitempty"`
}

// RunPhase is how far a run has come.
// +kubebuilder:validation:Enum=Claimed;Running;Succeeded;Failed;Lost;Skipped
type RunPhase string

// The phases of a run.
const (
	RunClaimed   RunPhase = "Claimed" // the slot is taken; its backup may not exist yet
	RunRunning   RunPhase = "Running" // the backup was created, and never will be again
	RunSucceeded RunPhase = "Succeeded"
	RunFailed    RunPhase = "Failed"
	RunLost      RunPhase = "Lost"    // someone deleted the backup before it finished
	RunSkipped   RunPhase = "Skipped" // startingDeadline passed before the backup could be created
)

// BackupRun is one attempt at one slot.
type BackupRun struct {
	Slot  metav1.Time `json:"slot"`
	Phase RunPhase    `json:"phase"`
	// Since is when the run entered its phase.
	Since metav1.Time `json:"since"`
	// Retry is 0 for the first attempt.
	// +optional
	Retry int32 `json:"retry,omitempty"`
	// Claims counts those that the slot must have a snapshot of.
	// +optional
	Claims int32 `json:"claims,omitempty"`
	// Pending names the claims whose snapshot has yet to be created.
	// +listType=atomic
	// +optional
	Pending []string `json:"pending,omitempty"`
}

// Common returns the part of the status that every policy has.
func (s *BackupSchedule) Common() *PolicyStatus { return &s.Status.PolicyStatus }
