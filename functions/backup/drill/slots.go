package drill

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file says when a drill starts, and of which backup.

// dateSpec records when the drill was added or last changed, and reports whether that is news.
func (d *Decision) dateSpec() (wasEdited bool) {
	status, drill := d.Status, d.in.Drill
	if drill == nil || status.Drill != nil && status.Drill.SpecHash == drill.hash {
		return false
	}
	if status.Drill == nil {
		status.Drill = &v1alpha1.DrillStatus{}
		d.setCondition("", "waiting for a first drill")
	}
	status.Drill.SpecHash = drill.hash
	status.Drill.SpecTime = *instant.ToAPI(d.editTime())
	if run := d.run(); run != nil {
		run.Pending = nil
	}
	// An edit must not buy time for backups that are failing their drills.
	if !meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionVerified) {
		status.VerifiedUntil = instant.ToAPI(d.verifiedUntil())
	}
	return true
}

// editTime is now, unless the server's record shows that the edit was earlier, and its event was lost.
func (d *Decision) editTime() time.Time {
	written := instant.Latest(d.in.Schedule.CreationTimestamp.Time, kube.LastWrite(d.in.Schedule, ""))
	return instant.Earliest(written, d.now)
}

// unforeseen stands for the time between two backups that follow Jobs.
const unforeseen = 7 * duration.Day

// verifiedUntil allows for one drill from now that fails or is missed, and for the time that the next takes.
func (d *Decision) verifiedUntil() time.Time {
	drill := d.in.Drill
	slots, takes := drill.Slots, drill.timeout*time.Duration(max(len(d.in.PVCs), 1))
	if slots == nil {
		slots, takes = d.in.BackupSlots, takes+d.in.BackupTimeout
	}
	first := slots.Next(d.now)
	if first.IsZero() {
		return d.now.Add(2 * unforeseen)
	}
	until := instant.Latest(first, slots.Next(first)).Add(takes)
	if until.Year() > 9999 {
		return time.Time{}
	}
	return until
}

// RequestedAt returns the time in annotation upkeep.dev/drill-now, or zero if there is none, or it has been taken.
func RequestedAt(s *v1alpha1.BackupSchedule) (time.Time, error) {
	text, isSet := s.Annotations[v1alpha1.AnnotationDrillNow]
	if !isSet {
		return time.Time{}, nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil || at.UTC().Year() > 9999 {
		return time.Time{}, fmt.Errorf("annotation %s is not a time like 2027-01-09T14:00:00Z, so it starts no drill",
			v1alpha1.AnnotationDrillNow)
	}
	var taken time.Time
	if s.Status.Drill != nil {
		taken = instant.OrZero(s.Status.Drill.LastDrillNow)
	}
	return instant.EarliestAfter(taken, at.Truncate(time.Second).UTC()), nil
}

// startNext starts the drill of the slot's next PVC, or else of a new slot. A slot waits for a first success.
func (d *Decision) startNext() {
	if d.in.IsRemoved {
		d.forget()
		return
	}
	if d.in.Drill == nil || d.in.AreUnknown {
		return
	}
	if last := d.run(); last != nil && len(last.Pending) > 0 {
		if d.startFirstOf(last.Pending, last.Slot.Time) {
			d.run().SlotHasFailed = last.SlotHasFailed
			return
		}
		last.Pending = nil
		d.concludeSlot()
	}

	status := d.Status.Drill
	requested, _ := RequestedAt(d.in.Schedule) // the schedule's warnings have one that cannot be read
	d.lookAgainAt(requested)
	if requested.After(d.now) {
		requested = time.Time{}
	}
	scheduled := d.newSlot()
	if slot := instant.Latest(scheduled, requested); !slot.IsZero() && d.startFirstOf(d.in.PVCs, slot) {
		// One drill serves both.
		status.LastSlot = instant.ToAPI(instant.Latest(scheduled, instant.OrZero(status.LastSlot)))
		status.LastDrillNow = instant.ToAPI(instant.Latest(requested, instant.OrZero(status.LastDrillNow)))
	}
}

// newSlot returns the latest slot, or zero if that has been taken.
func (d *Decision) newSlot() time.Time {
	status, slots := d.Status.Drill, d.in.Drill.Slots
	taken := instant.OrZero(status.LastSlot)
	if slots == nil {
		return instant.EarliestAfter(taken, d.in.LastSuccessfulSlot)
	}
	d.lookAgainAt(slots.Next(d.now))
	return instant.EarliestAfter(instant.Latest(taken, status.SpecTime.Add(-time.Second)), slots.Latest(d.now))
}

// startFirstOf starts a drill for the first of the PVCs that has a success, and reports whether one has.
func (d *Decision) startFirstOf(pvcs []string, slot time.Time) bool {
	newest := map[string]Backup{}
	for _, b := range slices.Backward(d.in.Successes) {
		newest[b.PVC] = b
	}
	pvcs = slices.DeleteFunc(slices.Clone(pvcs), func(pvc string) bool { return newest[pvc].Name == "" })
	if len(pvcs) == 0 {
		return false
	}
	d.Restores = newest[pvcs[0]]
	d.Status.Drill.Run = &v1alpha1.DrillRun{
		Name:    step.ChainName("drill", d.in.Schedule, slot, d.Restores.Name, d.now.Unix()),
		Slot:    *instant.ToAPI(slot),
		Backup:  d.Restores.Name,
		Others:  d.Restores.Others,
		Started: *instant.ToAPI(d.now),
		Phase:   v1alpha1.DrillRunning,
		Pending: pvcs[1:],
	}
	d.claim(0)
	return true
}
