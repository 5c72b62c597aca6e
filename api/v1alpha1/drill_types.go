package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionVerified says whether the last drill of a BackupSchedule has passed, for each of its claims.
const ConditionVerified = "Verified"

// Drill restores the newest successful backup beside the original, checks it, and removes what it made.
type Drill struct {
	// Schedule is as the backups', in the same zone. Without it, a drill follows every success.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Schedule string `json:"schedule,omitempty"`
	// Timeout is for all the steps for one backup. The default is 1h.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
	// Together restores all the claims of one slot in one drill. A step that is a PersistentVolumeClaim is then
	// made once for each, as $(UPKEEP_DRILL)-<name>-<claim>. A VolumeGroupSnapshot is always restored in this way.
	// +optional
	Together bool `json:"together,omitempty"`
	// Steps are created in order, each once the one before has succeeded.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=4
	// +listType=atomic
	Steps []DrillStep `json:"steps"`
}

// DrillStep is an object named $(UPKEEP_DRILL)-<name>, in the schedule's namespace.
type DrillStep struct {
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Template has $(UPKEEP_BACKUP), $(UPKEEP_DRILL), $(UPKEEP_CLAIM), $(UPKEEP_RESTORE_SIZE)
	// and $(UPKEEP_BACKUP_ID) replaced in its string values.
	Template BackupTemplate `json:"template"`
	// Outcome says how to tell that the step has ended. A kind that is not built in needs it.
	// +optional
	Outcome *BackupOutcome `json:"outcome,omitempty"`
}

// Verification is a drill that has passed.
type Verification struct {
	Backup string      `json:"backup"`
	Time   metav1.Time `json:"time"`
	// Duration is how long the drill took, and so about how long a restore takes.
	Duration Duration `json:"duration"`
}

// DrillStatus records the slots that drills have taken.
type DrillStatus struct {
	// SpecHash covers spec.drill, and SpecTime is when that last changed. Earlier slots do not count.
	SpecHash string      `json:"specHash"`
	SpecTime metav1.Time `json:"specTime"`
	// LastSlot is the last one that was taken: of the drill's schedule or, without that, of a backup.
	// +optional
	LastSlot *metav1.Time `json:"lastSlot,omitempty"`
	// LastDrillNow is the last value of upkeep.dev/drill-now that was taken.
	// +optional
	LastDrillNow *metav1.Time `json:"lastDrillNow,omitempty"`
	// Run is the drill that is going on, or was last.
	// +optional
	Run *DrillRun `json:"run,omitempty"`
	// Failures has the last failed drill of each claim, for up to 100, until a drill of that claim passes.
	// +listType=atomic
	// +optional
	Failures []DrillFailure `json:"failures,omitempty"`
}

// DrillFailure is a drill that has found a backup unrestorable.
type DrillFailure struct {
	// Claim is empty for a schedule without claimSelector.
	// +optional
	Claim   string `json:"claim,omitempty"`
	Backup  string `json:"backup"`
	Message string `json:"message"`
}

// DrillPhase is how far a drill has come.
// +kubebuilder:validation:Enum=Running;CleaningUp;Ended
type DrillPhase string

// The phases of a drill.
const (
	DrillRunning    DrillPhase = "Running"
	DrillCleaningUp DrillPhase = "CleaningUp" // it has its result, and its steps are being deleted
	DrillEnded      DrillPhase = "Ended"
)

// DrillResult is what a drill has shown.
// +kubebuilder:validation:Enum=Verified;Unrestorable;NotRun;Abandoned
type DrillResult string

// The results of a drill.
const (
	DrillVerified     DrillResult = "Verified"
	DrillUnrestorable DrillResult = "Unrestorable" // a step failed, or took too long
	DrillNotRun       DrillResult = "NotRun"       // a step could not be created or followed, which says nothing of the backup
	DrillAbandoned    DrillResult = "Abandoned"    // the schedule was edited or suspended, or the backup was deleted
)

// DrillRun is the drill of one backup.
type DrillRun struct {
	// Name is its $(UPKEEP_DRILL).
	Name    string      `json:"name"`
	Slot    metav1.Time `json:"slot"`
	Backup  string      `json:"backup"`
	Started metav1.Time `json:"started"`
	Phase   DrillPhase  `json:"phase"`
	// +optional
	Result DrillResult `json:"result,omitempty"`
	// Message goes with the result.
	// +optional
	Message string `json:"message,omitempty"`
	// Others name the rest of the backups that are restored together with that one.
	// +listType=atomic
	// +optional
	Others    []string `json:"others,omitempty"`
	StepChain `json:",inline"`
	// Left are the namespaces into which Velero has restored. Deleting a Restore leaves them.
	// +listType=atomic
	// +optional
	Left []string `json:"left,omitempty"`
	// Pending names the claims whose turn in this slot is still to come.
	// +listType=atomic
	// +optional
	Pending []string `json:"pending,omitempty"`
	// SlotHasFailed says that this drill, or that of an earlier claim in this slot, has not passed.
	// +optional
	SlotHasFailed bool `json:"slotHasFailed,omitempty"`
}
