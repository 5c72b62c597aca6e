package v1alpha1

// Marks that users set.
const (
	// Keep, set to "true" as a label or an annotation on a workload, Job or backup, means hands off.
	Keep = "upkeep.dev/keep"
)

// Labels that Upkeep sets.
const (
	// LabelSlot is the last slot applied to a workload, or the slot of a backup, in SlotLayout.
	LabelSlot = "upkeep.dev/slot"
	// LabelSavedReplicas is a workload's size before Upkeep first changed it.
	LabelSavedReplicas = "upkeep.dev/saved-replicas"
	// LabelSchedule names the BackupSchedule that made a backup.
	LabelSchedule = "upkeep.dev/schedule"
	// LabelAlarm names the function whose alarm a PingSource is.
	LabelAlarm = "upkeep.dev/alarm"
)

// Annotations that Upkeep sets.
const (
	// AnnotationDue is the time that an alarm rings for, in RFC 3339.
	AnnotationDue = "upkeep.dev/due"
)

// SlotLayout is how a slot is written in labels and names, always in UTC.
const SlotLayout = "20060102t150405"
