package run

import (
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/drill"
	"upkeep.dev/upkeep/functions/backup/retention"
)

// DrillSituation takes the schedule as it is stored now, which may be newer than what was observed.
func (s *Schedule) DrillSituation(stored *v1alpha1.BackupSchedule) drill.Situation {
	situation := drill.Situation{
		Schedule:      stored,
		IsRemoved:     s.Spec.Drill == nil && !s.specUnreadable,
		AreUnknown:    s.ReadFault != nil,
		BackupSlots:   s.Slots.Schedule,
		BackupTimeout: s.timeout,
	}
	if s.Invalid == nil && s.DrillInvalid == nil && !s.Spec.Suspend && !s.Spec.DryRun {
		situation.Drill = s.Drill
	}
	sizes := map[string]string{}
	for _, c := range s.PVCs {
		sizes[c.Name] = c.size
		situation.PVCs = append(situation.PVCs, c.Name)
	}
	for _, b := range s.Backups {
		if b.Outcome != retention.Succeeded || b.Deleting {
			continue
		}
		success := drill.Backup{
			Name: b.Name, PVC: b.PVC, ID: b.RestoreID, RestoreSize: b.RestoreSize,
			HasSnapshotsOfVolumes: b.HasSnapshotsOfVolumes, IsVerified: b.HasVerifiedLabel || s.lostMarks(b).Verified,
		}
		if b.RestoreSize == "" || b.RestoreSize == "0" { // not every driver says
			success.RestoreSize = sizes[b.PVC]
		}
		situation.Successes = append(situation.Successes, success)
		if situation.LastSuccessfulSlot.IsZero() && !s.hasMoreToCome(stored.Status.Run, b.Slot) {
			situation.LastSuccessfulSlot = b.Slot
		}
	}
	return situation
}

// hasMoreToCome reports whether other PVCs may yet get their backups for that slot.
func (s *Schedule) hasMoreToCome(run *v1alpha1.BackupRun, slot time.Time) bool {
	if run == nil || !run.Slot.Time.Equal(slot) {
		return false
	}
	mayRetry := run.Phase == v1alpha1.RunFailed && run.Retry < s.Spec.Retries
	return run.Phase == v1alpha1.RunClaimed || run.Phase == v1alpha1.RunRunning || mayRetry
}

// drillWarnings are those of a schedule with a drill.
func (s *Schedule) drillWarnings(status *v1alpha1.DrillStatus) []string {
	if s.Drill == nil || s.DrillInvalid != nil {
		return nil
	}
	var warnings []string
	if _, err := drill.RequestedAt(s.BackupSchedule); err != nil {
		warnings = append(warnings, err.Error())
	}
	if status != nil && status.Run != nil && status.Run.Problem != "" {
		warnings = append(warnings, "the drill is held up: "+status.Run.Problem)
	}
	return warnings
}
