package run

import (
	"iter"
	"maps"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/drill"
	"upkeep.dev/upkeep/functions/backup/kinds"
)

// DrillSituation takes the schedule as it is stored now, which may be newer than what was observed.
func (s *Schedule) DrillSituation(stored *v1alpha1.BackupSchedule) drill.Situation {
	situation := drill.Situation{
		Schedule:      stored,
		IsRemoved:     s.Spec.Drill == nil && !s.specUnreadable,
		AreUnknown:    s.ReadFault != nil,
		BackupSlots:   s.Slots.Schedule,
		BackupTimeout: s.timeout,
		PVCs:          []string{""},
	}
	if s.Invalid == nil && s.DrillInvalid == nil && !s.Spec.Suspend && !s.Spec.DryRun {
		situation.Drill = s.Drill
	}
	isOfSlots := s.Drill != nil && s.Drill.IsTogether && s.Spec.ClaimSelector != nil
	if !isOfSlots {
		situation.PVCs = s.namesOfPVCs()
	}
	sizes := s.requestedSizes()
	for slot, backups := range s.successesBySlot(stored.Status.Run) {
		var successes []drill.Backup
		for _, b := range backups {
			successes = append(successes, s.forDrill(b, sizes))
		}
		if isOfSlots {
			successes = s.asWholeSlot(successes)
		}
		situation.Successes = append(situation.Successes, successes...)
		if len(successes) > 0 && situation.LastSuccessfulSlot.IsZero() && !s.hasMoreToCome(stored.Status.Run, slot) {
			situation.LastSuccessfulSlot = slot
		}
	}
	return situation
}

// successesBySlot goes from the newest slot to the oldest. A group counts once its snapshots can be seen.
func (s *Schedule) successesBySlot(run *v1alpha1.BackupRun) iter.Seq2[time.Time, []*kinds.Backup] {
	isGroup := kinds.IsGroup(s.Spec.Template)
	rest := slices.DeleteFunc(slices.Clone(s.Backups), func(b *kinds.Backup) bool {
		return !hasSucceeded(b, run) || isGroup && len(b.Members) == 0
	})
	return func(yield func(time.Time, []*kinds.Backup) bool) {
		for len(rest) > 0 {
			slot, count := rest[0].Slot, 1
			for count < len(rest) && rest[count].Slot.Equal(slot) {
				count++
			}
			if !yield(slot, rest[:count]) {
				return
			}
			rest = rest[count:]
		}
	}
}

func (s *Schedule) requestedSizes() map[string]string {
	sizes := map[string]string{}
	for _, c := range s.PVCs {
		sizes[c.Name] = c.size
	}
	for _, c := range s.OtherPVCs {
		sizes[c.Name] = c.size
	}
	return sizes
}

func (s *Schedule) forDrill(b *kinds.Backup, requested map[string]string) drill.Backup {
	sizeOf := func(pvc, restoreSize string) string {
		if restoreSize == "" || restoreSize == "0" { // not every driver says
			return requested[pvc]
		}
		return restoreSize
	}
	success := drill.Backup{
		Name: b.Name, PVC: b.PVC, ID: b.RestoreID, RestoreSize: sizeOf(b.PVC, b.RestoreSize),
		HasSnapshotsOfVolumes: b.HasSnapshotsOfVolumes, IsVerified: b.HasVerifiedLabel || s.lostMarks(b).Verified,
	}
	for _, m := range b.Members {
		success.Snapshots = append(success.Snapshots, drill.Backup{Name: m.Name, PVC: m.PVC, RestoreSize: sizeOf(m.PVC, m.RestoreSize)})
	}
	return success
}

// asWholeSlot returns one backup that stands for a slot's snapshots, or none if some PVC has no snapshot among them.
func (s *Schedule) asWholeSlot(snapshots []drill.Backup) []drill.Backup {
	byPVC := map[string]drill.Backup{}
	for _, snapshot := range slices.Backward(snapshots) {
		byPVC[snapshot.PVC] = snapshot
	}
	if len(s.PVCs) == 0 || slices.ContainsFunc(s.PVCs, func(c PVC) bool { return byPVC[c.Name].Name == "" }) {
		return nil
	}
	whole := drill.Backup{IsVerified: true}
	var names []string
	for _, pvc := range slices.Sorted(maps.Keys(byPVC)) {
		whole.Snapshots, names = append(whole.Snapshots, byPVC[pvc]), append(names, byPVC[pvc].Name)
		whole.IsVerified = whole.IsVerified && byPVC[pvc].IsVerified
	}
	whole.Name, whole.Others = names[0], names[1:]
	return []drill.Backup{whole}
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
