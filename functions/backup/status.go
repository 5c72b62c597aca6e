package backup

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// maxListed is how many kept backups a status explains.
const maxListed = 50

// describe completes the status with what the pass did, and the fault that it met, if any.
func (d *decision) describe(actions []chore.Outcome, fault *policy.Health) {
	s := d.status
	d.news = append(d.news, policy.SetLastAction(&s.PolicyStatus, actions, d.Spec.DryRun, d.now)...)
	d.describeFreshness()
	if d.invalid == nil && d.unseen == nil {
		d.describeKept()
		d.news = append(d.news, policy.SetWarnings(&s.PolicyStatus, d.warnings())...)
	}

	next := d.nextSlot()
	health, retry := policy.Working(d.Spec.Switches), policy.BackOff(d.plan, false, d.now)
	switch fault, s.Retry = cmp.Or(d.unseen, d.unmet, d.standingFault(), fault), nil; {
	case d.invalid != nil:
		health = policy.Invalid(d.invalid)
	case d.Spec.Suspend:
	case fault != nil:
		health, s.Retry = *fault, retry
	case d.held && (len(d.made) == 0 || policy.Fault(d.Common()).Reason != createFailed):
		health, s.Retry = policy.Fault(d.Common()), retry
	case health == policy.Active && next.IsZero() && !d.slots.Open():
		health = policy.Spent
	}
	s.NextTime = instant.ToAPI(instant.Earliest(next, policy.RetryTime(&s.PolicyStatus)))
	d.news = append(d.news, policy.SetReady(&s.PolicyStatus, health, d.Generation, d.now)...)
}

// nextSlot returns the next time at which a backup is due.
func (d *decision) nextSlot() (next time.Time) {
	if d.invalid != nil || d.Spec.Suspend {
		return next
	}
	extra, _ := d.runNow()
	times := []time.Time{d.slots.Next(d.now), extra}
	if d.mayRetry() {
		times = append(times, d.retryTime())
	}
	return instant.Earliest(slices.DeleteFunc(times, func(t time.Time) bool { return !t.After(d.now) })...)
}

// standingFault returns one that no write of this pass caused.
func (d *decision) standingFault() *policy.Health {
	if d.slots != nil && d.slots.Err != nil {
		return &policy.Health{Reason: "SourceFailed", Message: d.slots.Err.Error()}
	}
	for _, b := range d.backups {
		if b.overdue && b.keep && d.blocks(b) {
			return &policy.Health{Reason: "Blocked", Message: fmt.Sprintf("%s, but is marked %s, so no other can start; delete it, or remove the mark", d.failure(b), v1alpha1.Keep)}
		}
	}
	return nil
}

func (d *decision) describeKept() {
	s := d.status
	s.Backups, s.Kept = int32(len(d.made)), nil
	if d.retention.set() {
		for _, id := range d.made[:min(len(d.made), maxListed)] {
			s.Kept = append(s.Kept, v1alpha1.KeptBackup{Name: d.name(id), Reason: "running"})
		}
	}
	for _, v := range d.verdicts {
		if !v.keep {
			continue
		}
		if s.Backups++; d.retention.set() && len(s.Kept) < maxListed {
			s.Kept = append(s.Kept, v1alpha1.KeptBackup{Name: v.name, Reason: v.reason})
		}
	}
}

func (d *decision) warnings() (warnings []string) {
	if _, err := d.runNow(); err != nil {
		warnings = append(warnings, err.Error())
	}
	if d.retention.set() && d.kind.caveat != nil {
		if caveat := d.kind.caveat(d.templateSpec()); caveat != "" {
			warnings = append(warnings, caveat)
		}
	}
	for _, b := range d.backups {
		if b.doubtful && b.state == running && !b.deleting {
			warnings = append(warnings, "the last success is no longer found, so the backups up to then are kept; check outcome")
		}
		if run := d.status.Run; run != nil && slices.Contains(run.Pending, b.volume) && d.blocks(b) {
			warnings = append(warnings, fmt.Sprintf("claim %s gets no new snapshot until %s is ready, or has passed its timeout", b.volume, b.name))
		}
		if b.stuck != "" {
			warnings = append(warnings, wording.Shorten(fmt.Sprintf("Velero could not delete %s: %s", b.name, b.stuck)))
		}
	}
	return warnings
}
