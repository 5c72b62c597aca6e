package backup

import (
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// settle moves the status on by what has become of the backups.
func (d *decision) settle() {
	s := d.status
	if s.Run != nil && s.Run.Phase == v1alpha1.RunClaimed {
		var exist []identity
		for _, b := range d.backups {
			exist = append(exist, b.identity)
		}
		d.markCreated(exist)
	}
	if s.Run != nil && s.Run.Phase == v1alpha1.RunRunning {
		d.settleRun(s.Run)
	}
	for _, b := range slices.Backward(d.backups) {
		if b.state == succeeded && b.finished.After(instant.OrZero(s.LastSuccessfulTime)) {
			s.LastSuccessfulTime = instant.ToAPI(b.finished)
		}
		// One that a later run has left behind can still time out.
		if s.LastFailure == nil || b.started.Add(d.timeout).After(s.LastFailure.Time.Time) {
			if b.overdue && !b.deleting && (s.Run == nil || !b.slot.Equal(s.Run.Slot.Time)) {
				d.fail(b.slot, d.failure(b))
			}
		}
	}
}

// pending returns the volumes for which a claimed run has yet to create a backup.
func (d *decision) pending(run *v1alpha1.BackupRun) (volumes []string) {
	for _, v := range d.volumes {
		if v.name == "" || slices.Contains(run.Pending, v.name) {
			volumes = append(volumes, v.name)
		}
	}
	return volumes
}

// markCreated records that these backups exist, so that none of them is ever made again.
func (d *decision) markCreated(created []identity) {
	run := d.status.Run
	pending := d.pending(run)
	for _, id := range created {
		if i := slices.Index(pending, id.volume); i >= 0 && id.slot.Equal(run.Slot.Time) && id.retry == run.Retry {
			pending, d.status.LastBackup = slices.Delete(pending, i, i+1), d.name(id)
		}
	}
	if len(pending) == 0 {
		run.Phase, run.Since, run.Pending = v1alpha1.RunRunning, *instant.ToAPI(d.now), nil
	} else if d.Spec.ClaimSelector != nil {
		run.Pending = pending
	}
}

func (d *decision) settleRun(run *v1alpha1.BackupRun) {
	var good, bad []string
	for _, b := range d.backups {
		switch {
		case !b.slot.Equal(run.Slot.Time) || b.retry != run.Retry:
		case b.state == succeeded:
			good = append(good, b.name)
		case b.failed():
			bad = append(bad, d.failure(b))
		case d.blocks(b):
			return
		}
	}
	switch run.Since = *instant.ToAPI(d.now); {
	case len(bad) > 0:
		run.Phase = v1alpha1.RunFailed
		d.fail(run.Slot.Time, wording.FirstFew(bad, "; "))
	case len(good) > 0:
		run.Phase = v1alpha1.RunSucceeded
		d.news = append(d.news, chore.Outcome{Name: "Succeeded", Count: len(good), Slot: run.Slot.Time, Message: fmt.Sprintf("%s %s succeeded", d.resource.Kind, wording.FirstFew(good, ", "))})
	default:
		run.Phase = v1alpha1.RunLost
		d.fail(run.Slot.Time, fmt.Sprintf("%s %s was deleted before it was seen to finish", d.resource.Kind, d.status.LastBackup))
	}
}

func (d *decision) failure(b *backup) string {
	message := fmt.Sprintf("%s %s failed", d.resource.Kind, b.name)
	if b.overdue {
		message = fmt.Sprintf("%s %s has passed its timeout of %s", d.resource.Kind, b.name, duration.Format(d.timeout))
	}
	if b.cause != "" {
		message += ": " + b.cause
	}
	return message
}

func (d *decision) fail(slot time.Time, message string) {
	o := chore.Failed(message)
	o.Slot = slot
	d.status.LastFailure, d.news = policy.Action(message, d.now), append(d.news, o)
}
