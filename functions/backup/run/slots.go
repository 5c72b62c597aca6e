package run

import (
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file finds the slot that is due.

// runNowGrace is how far in the past a run-now may be in any case, since its event takes a moment to arrive.
const runNowGrace = time.Minute

// dateSpec records when the fields that decide the slots were last changed.
func (d *Decision) dateSpec() {
	s, status := d.Schedule, d.Status
	// Statuses hold this hash, so a field that is added to it must count only where it is set.
	fields := []any{s.Spec.When, s.Spec.TimeZone, s.Spec.ExcludeDates}
	if s.Exclusions.Dates != nil {
		fields = append(fields, s.Exclusions.Dates)
	}
	hash := policy.Hash(fields...)
	seen := policy.SeenSpec{Hash: status.SpecHash, Time: status.SpecTime, LastSlot: instant.OrZero(status.LastScheduleTime)}
	status.SpecTime = instant.ToAPI(policy.LastEdit(s, seen, hash, s.Exclusions, d.Now))
	status.SpecHash = hash
}

// lastEdit is when the schedule, or its PingSource, was created or last given other slots.
func (d *Decision) lastEdit() time.Time {
	return instant.Latest(instant.OrZero(d.Status.SpecTime), d.Schedule.Slots.Since)
}

// lastTaken is the time after which the spec's slots are new.
func (d *Decision) lastTaken() time.Time {
	return instant.Latest(instant.OrZero(d.Status.LastScheduleTime), d.lastEdit().Add(-time.Second))
}

// newSlot returns the latest slot, or zero if that has been taken.
func (d *Decision) newSlot() time.Time {
	latest := instant.EarliestAfter(d.lastTaken(), d.Schedule.Slots.Latest(d.Now))
	return instant.Latest(latest, d.slotFromBeforeEdit())
}

// slotFromBeforeEdit returns one that was already due when the slots were changed, and has not been taken.
func (d *Decision) slotFromBeforeEdit() time.Time {
	slot := instant.OrZero(d.Status.NextSlot)
	if slot.After(d.lastEdit()) || slot.After(d.Now) {
		return time.Time{}
	}
	return instant.EarliestAfter(instant.OrZero(d.Status.LastScheduleTime), slot)
}

// takeSlot records a slot as taken, and returns how many there have been since the last, this one included.
func (d *Decision) takeSlot(slot time.Time) int {
	slots := max(d.Schedule.Slots.Count(d.lastTaken(), slot, maxMissed), 1)
	d.Status.LastScheduleTime = instant.ToAPI(slot)
	return slots
}

// runNowSlot returns the slot for a run-now whose time has come. Retention counts by slots, so
// a backup of today's data must not be dated in the past, where it would displace an older one.
func (d *Decision) runNowSlot() time.Time {
	runNow, _ := d.Schedule.RunNow()
	switch {
	case runNow.IsZero() || runNow.After(d.Now):
		return time.Time{}
	case d.Now.Sub(runNow) > runNowGrace && d.wouldCountAsOlder(runNow):
		return d.Now.Truncate(time.Second)
	}
	return runNow
}

// wouldCountAsOlder reports whether retention would treat a backup with that slot unlike one of now.
func (d *Decision) wouldCountAsOlder(slot time.Time) bool {
	hasNewer := slices.ContainsFunc(d.Backups, func(b Judged) bool { return !b.Slot.Before(slot) })
	return hasNewer || !d.Schedule.retention.AreInOneHour(slot, d.Now)
}

// dueSlot returns the earlier of the new slot and a run-now. It skips a slot that is past its deadline.
func (d *Decision) dueSlot() time.Time {
	slot := d.newSlot()
	if !slot.IsZero() && d.isPastDeadline(slot) {
		d.recordMissed(d.takeSlot(slot), slot, "the latest is past startingDeadline")
		d.setBackedUp(reasonFailed, messageSkipped)
		slot = time.Time{}
	}
	return instant.Earliest(slot, d.runNowSlot())
}

func (d *Decision) findNextSlot() {
	s := d.Schedule
	if s.Spec.Suspend {
		d.Status.NextSlot = nil
		return
	}
	if s.Slots.Err == nil {
		d.Status.NextSlot = instant.ToAPI(instant.Earliest(d.newSlot(), s.Slots.Next(d.Now)))
	}
	runNow, _ := s.RunNow()
	d.NextSlot = instant.EarliestAfter(d.Now, s.Slots.Next(d.Now), runNow)
	if d.mayRetry() {
		d.NextSlot = instant.EarliestAfter(d.Now, d.NextSlot, d.retryTime())
	}
}
