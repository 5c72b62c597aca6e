package backup

import (
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

const (
	// A claim is a lease. Its backup is created only while it is younger than
	// claimRenewal, and another slot replaces it only after claimLife. The gap is
	// longer than any pass, so no copy can still be creating for a replaced claim.
	claimRenewal = 30 * time.Second
	claimLife    = time.Minute
	// deletionGrace is how long an unfinished backup that is being deleted is still in the way.
	deletionGrace = 5 * time.Minute
	maxMissed     = 10_000
)

// start decides which backups to create: for a new slot, for one that is claimed, or again after a failure.
func (d *decision) start() {
	run := d.status.Run
	claimed := run != nil && run.Phase == v1alpha1.RunClaimed
	leased := claimed && d.now.Before(run.Since.Add(claimLife))
	late := claimed && run.Retry == 0 && run.Slot.Equal(d.status.LastScheduleTime) && d.tooLate(run.Slot.Time)
	slot := d.dueSlot()
	if leased && (late || !slot.IsZero()) {
		d.lookAt(run.Since.Add(claimLife))
	}
	switch {
	case !slot.IsZero() && !leased:
		d.claim(slot, 0, d.lacking(time.Time{}))
	case late && !leased:
		run.Phase, run.Pending = v1alpha1.RunSkipped, nil
		d.miss(1, run.Slot.Time, "its backup could not be created within startingDeadline")
	case claimed && !late && !d.Spec.DryRun:
		d.resume(run)
	case d.mayRetry() && !d.Spec.DryRun:
		if at := d.retryTime(); at.After(d.now) {
			d.lookAt(at)
		} else {
			d.claim(run.Slot.Time, run.Retry+1, d.lacking(run.Slot.Time))
		}
	}
}

// mayRetry reports whether the last run failed, has attempts left, and no slot has come since it began.
func (d *decision) mayRetry() bool {
	run := d.status.Run
	if run == nil || run.Phase != v1alpha1.RunFailed || run.Retry >= d.Spec.Retries {
		return false
	}
	began := run.Slot.Time
	for _, b := range d.backups {
		if b.slot.Equal(run.Slot.Time) {
			began = instant.Latest(began, b.started)
		}
	}
	return !instant.OrZero(d.status.LastScheduleTime).After(began)
}

func (d *decision) retryTime() time.Time {
	return d.status.Run.Since.Add(policy.Delay(d.status.Run.Retry + 1))
}

func (d *decision) tooLate(slot time.Time) bool {
	return d.deadline > 0 && d.now.After(slot.Add(d.deadline))
}

// lastTaken is the time after which slots are new.
func (d *decision) lastTaken() time.Time {
	return instant.Latest(instant.OrZero(d.status.LastScheduleTime), d.CreationTimestamp.Add(-time.Second))
}

// dueSlot returns the earlier of the latest new slot and a run-now, and skips a slot that is past its deadline.
func (d *decision) dueSlot() (due time.Time) {
	if slot := d.slots.Latest(d.now); slot.After(d.lastTaken()) && d.tooLate(slot) {
		d.miss(d.slots.Count(d.lastTaken(), slot, maxMissed), slot, "the latest is past startingDeadline")
		d.status.LastScheduleTime = instant.ToAPI(slot)
	} else if slot.After(d.lastTaken()) {
		due = slot
	}
	if extra, _ := d.runNow(); !extra.After(d.now) {
		due = instant.Earliest(due, extra)
	}
	return due
}

func (d *decision) miss(slots int, latest time.Time, why string) {
	if slots > 0 {
		d.status.MissedSlots += int64(slots)
		d.news = append(d.news, chore.Outcome{Name: "Missed", Warning: true, Count: slots, Slot: latest, Message: fmt.Sprintf("missed %s; %s", wording.Count(slots, "slot"), why)})
	}
}

// lacking returns the volumes that have no success for that slot.
func (d *decision) lacking(slot time.Time) (volumes []string) {
	have := map[string]bool{}
	for _, b := range d.backups {
		have[b.volume] = have[b.volume] || b.slot.Equal(slot) && b.state == succeeded
	}
	for _, v := range d.volumes {
		if !have[v.name] {
			volumes = append(volumes, v.name)
		}
	}
	return volumes
}

// claim starts a run, unless a running backup is in the way of every volume.
func (d *decision) claim(slot time.Time, retry int32, volumes []string) {
	s, free := d.status, d.clear(volumes)
	if len(free) == 0 || len(d.remove) > 0 && !d.Spec.DryRun {
		return
	}
	if s.Run != nil && s.Run.Phase == v1alpha1.RunClaimed {
		d.miss(1, s.Run.Slot.Time, "not all of its backups could be created before the next")
	}
	if extra, _ := d.runNow(); retry == 0 && slot.Equal(extra) {
		s.LastRunNow = instant.ToAPI(slot)
	}
	if retry == 0 && slot.After(d.lastTaken()) && slot.Equal(d.slots.Latest(d.now)) {
		d.miss(d.slots.Count(d.lastTaken(), slot, maxMissed)-1, slot, "only the latest is made up for")
		s.LastScheduleTime = instant.ToAPI(slot)
	}
	if !d.Spec.DryRun {
		s.Run = &v1alpha1.BackupRun{Slot: *instant.ToAPI(slot), Retry: retry, Phase: v1alpha1.RunClaimed, Since: *instant.ToAPI(d.now)}
		if d.Spec.ClaimSelector != nil {
			s.Run.Pending = volumes
		}
	}
	for _, volume := range free {
		d.create = append(d.create, identity{slot, retry, volume})
	}
}

// resume goes on with a claim that a copy left, or whose backup was refused or had to wait.
func (d *decision) resume(run *v1alpha1.BackupRun) {
	free := d.clear(d.pending(run))
	if len(free) == 0 || len(d.remove) > 0 || d.backingOff(createFailed) {
		return
	}
	if d.now.Sub(run.Since.Time) >= claimRenewal {
		run.Since = *instant.ToAPI(d.now)
	}
	for _, volume := range free {
		d.create = append(d.create, identity{run.Slot.UTC(), run.Retry, volume})
	}
}

// clear returns the volumes that have no running backup, and asks for those past their timeout to be removed.
func (d *decision) clear(volumes []string) []string {
	busy := map[string]bool{}
	for _, b := range d.backups {
		if !d.blocks(b) || !slices.Contains(volumes, b.volume) {
			continue
		}
		removable := b.overdue && !b.keep && !b.deleting
		if removable && !d.backingOff(deleteFailed) {
			d.remove = append(d.remove, b)
		}
		busy[b.volume] = busy[b.volume] || !slices.Contains(d.remove, b)
	}
	return slices.DeleteFunc(slices.Clone(volumes), func(v string) bool { return busy[v] })
}

func (d *decision) blocks(b *backup) bool {
	if b.state != running || b.doubtful || b.deleting && !d.now.Before(b.deletedAt.Add(deletionGrace)) {
		return false
	}
	return !b.overdue || !d.kind.harmless && !b.overtaken
}
