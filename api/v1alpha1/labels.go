package v1alpha1

// Marks that users set.
const (
	// Keep, set to "true" as a label or an annotation on any object, means hands off.
	Keep = "upkeep.dev/keep"
	// AnnotationAwakeUntil holds a workload, or all in a Namespace, at its original size until a time in RFC 3339.
	AnnotationAwakeUntil = "upkeep.dev/awake-until"
	// AnnotationTTLSucceeded replaces a policy's TTL for one Job, should it succeed.
	AnnotationTTLSucceeded = "upkeep.dev/ttl-succeeded"
	// AnnotationTTLFailed replaces a policy's TTL for one Job, should it fail.
	AnnotationTTLFailed = "upkeep.dev/ttl-failed"
	// AnnotationExpires, a time in RFC 3339 or a date, keeps an object until then.
	AnnotationExpires = "upkeep.dev/expires"
	// AnnotationBackup, set to "false" on a PersistentVolumeClaim, says that it needs no backups.
	AnnotationBackup = "upkeep.dev/backup"
	// AnnotationChat, on a Namespace, names the key of the chat Secret to whose webhook its messages go.
	AnnotationChat = "upkeep.dev/chat"
	// AnnotationRunNow, a time in RFC 3339 on a BackupSchedule, is one extra slot.
	AnnotationRunNow = "upkeep.dev/run-now"
	// AnnotationDrillNow is its like for a drill.
	AnnotationDrillNow = "upkeep.dev/drill-now"
)

// Labels that Upkeep sets.
const (
	// LabelSlot is the last slot applied to a workload, or the slot of a backup, in SlotLayout.
	LabelSlot = "upkeep.dev/slot"
	// LabelNextSlot is when a workload's policies will next ask for another size, in SlotLayout.
	LabelNextSlot = "upkeep.dev/next-slot"
	// LabelSavedReplicas is a workload's size before Upkeep first changed it.
	LabelSavedReplicas = "upkeep.dev/saved-replicas"
	// LabelSavedMin is an autoscaler's original minimum.
	LabelSavedMin = "upkeep.dev/saved-min"
	// LabelSavedMax is an autoscaler's original maximum.
	LabelSavedMax = "upkeep.dev/saved-max"
	// LabelSavedSuspend is whether a CronJob was suspended before Upkeep suspended it.
	LabelSavedSuspend = "upkeep.dev/saved-suspend"
	// LabelSavedSwitch says whether the field by which Upkeep has put an object to sleep was "set" before, or "unset".
	// "unset-2" means that two of the fields around it were unset too.
	LabelSavedSwitch = "upkeep.dev/saved-switch"
	// LabelStage is the stage of a target whose original is saved. It is left out for 0.
	LabelStage = "upkeep.dev/stage"
	// LabelStageStarted is when a target that another stage waits for began to wake or to go to 0, in SlotLayout.
	LabelStageStarted = "upkeep.dev/stage-started"
	// LabelResizedTo is the size that Upkeep, or a deploy since, gave an object whose original is saved. It is left out for 0.
	LabelResizedTo = "upkeep.dev/resized-to"
	// LabelResizedBy names the policy that last resized an object whose original is saved.
	LabelResizedBy = "upkeep.dev/resized-by"
	// LabelReverted is "true" on an object whose size Flux or Argo CD has undone, until the next resize.
	LabelReverted = "upkeep.dev/reverted"
	// LabelHold identifies the hold that was applied to a workload, while it lasts.
	LabelHold = "upkeep.dev/hold"
	// LabelEnforced is the size that a policy with enforce keeps a workload at.
	LabelEnforced = "upkeep.dev/enforced-replicas"
	// LabelAutoscaler marks an HPA that a policy keeps, with a hash of what it was made from.
	LabelAutoscaler = "upkeep.dev/autoscaler"
	// LabelSchedule names the BackupSchedule that made a backup.
	LabelSchedule = "upkeep.dev/schedule"
	// LabelOutcome is what Upkeep has seen of a backup: one of the Outcome constants.
	LabelOutcome = "upkeep.dev/outcome"
	// LabelVerified is "true" on a backup that has passed a drill.
	LabelVerified = "upkeep.dev/verified"
	// LabelDrill names the drill that an object is a step of.
	LabelDrill = "upkeep.dev/drill"
	// LabelHook names the hooks of the attempt that a Job is one of.
	LabelHook = "upkeep.dev/hook"
	// LabelHooked is "true" on a backup that was made under hooks. Only its LabelOutcome can make that a success.
	LabelHooked = "upkeep.dev/hooked"
	// LabelCluster is the UID of kube-system, on backups that other clusters can see.
	LabelCluster = "upkeep.dev/cluster"
	// LabelSpread is the UID of the Job that a member Job is a share of.
	LabelSpread = "upkeep.dev/spread"
	// LabelAnnounced ties an object's AnnotationDeletingAt to that object, and to the policy that announced it.
	LabelAnnounced = "upkeep.dev/announced"
	// LabelAlarm names the function whose alarm a PingSource is.
	LabelAlarm = "upkeep.dev/alarm"
)

// The values of LabelOutcome.
const (
	OutcomeSucceeded = "Succeeded" // it is never changed
	OutcomeFailed    = "Failed"    // the backup's own status has said so
	OutcomeTimedOut  = "TimedOut"
	OutcomeRunning   = "Running" // it was still running when a later attempt began
)

// Annotations that Upkeep sets.
const (
	// AnnotationRequestedBy, on an Override, names the user whose command created it.
	AnnotationRequestedBy = "upkeep.dev/requested-by"
	// AnnotationDue is the time that an alarm rings for, in RFC 3339.
	AnnotationDue = "upkeep.dev/due"
	// AnnotationAgenda is where an alarm's function has to look at that time and the next few, in JSON.
	AnnotationAgenda = "upkeep.dev/agenda"
	// AnnotationDeletingAt is when an object that expires by age will be deleted, in RFC 3339.
	AnnotationDeletingAt = "upkeep.dev/deleting-at"
	// AnnotationSavedValue is the value, in JSON, of a field that LabelSavedSwitch says was set.
	AnnotationSavedValue = "upkeep.dev/saved-value"
	// AnnotationSleepPath is the path of the sleep by which an object was put to sleep.
	AnnotationSleepPath = "upkeep.dev/sleep-path"
	// AnnotationSleepValue is the value of that sleep, in JSON.
	AnnotationSleepValue = "upkeep.dev/sleep-value"
	// AnnotationStarted is when a backup was created, in RFC 3339. Unlike creationTimestamp, it survives Velero's syncs.
	AnnotationStarted = "upkeep.dev/started"
)

// SlotLayout is how a slot is written in labels and names, always in UTC.
const SlotLayout = "20060102t150405"
