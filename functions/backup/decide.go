package backup

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// The longest waits between looks at a running backup. A Job also sends events.
const (
	poll    = 2 * time.Minute
	pollJob = 5 * time.Minute
)

// A decision is a schedule's new status, and what to do once that is stored.
type decision struct {
	*plan
	now    time.Time
	status *v1alpha1.BackupScheduleStatus
	news   []chore.Outcome // to report if the status is stored

	remove   []*backup // past their timeout, and in the way
	create   []identity
	verdicts []verdict
	prune    []verdict
	disown   []*backup
	held     bool // work waits for the end of a back-off
	next     time.Time

	made []identity // set by apply
}

func decide(p *plan, now time.Time) *decision {
	d := &decision{plan: p, now: now, status: p.Status.DeepCopy()}
	if p.invalid != nil || p.unseen != nil {
		return d
	}
	d.doubt()
	for _, b := range p.backups {
		d.watch(b)
	}
	d.settle()
	d.verdicts = retain(p.backups, p.retention)
	if !p.Spec.Suspend {
		if p.unmet == nil && p.slots.Err == nil {
			d.start()
		}
		d.findPrunes()
	}
	d.findOwned()
	return d
}

func (d *decision) lookAt(t time.Time) {
	if t.After(d.now) {
		d.next = instant.Earliest(d.next, t)
	}
}

// doubt protects the backups from a mistyped outcome, or a status that was lost: if the last
// success on record cannot be found, any backup up to then may be one, whatever it looks like.
func (d *decision) doubt() {
	last, run := instant.OrZero(d.status.LastSuccessfulTime), d.status.Run
	found := slices.ContainsFunc(d.backups, func(b *backup) bool { return b.state == succeeded && !b.finished.Before(last) })
	newest := map[string]time.Time{}
	for _, b := range d.backups {
		newest[b.volume] = instant.Latest(newest[b.volume], b.started)
	}
	for _, b := range d.backups {
		current := run != nil && run.Phase != v1alpha1.RunSucceeded && b.slot.Equal(run.Slot.Time)
		b.doubtful = !found && !current && b.state != succeeded && !b.started.After(last)
		b.overtaken = newest[b.volume].After(b.started)
	}
}

// watch applies the timeout to a backup, and says when to look at it again.
func (d *decision) watch(b *backup) {
	limit := b.started.Add(d.timeout)
	b.overdue = b.state == running && !limit.After(d.now) && !b.doubtful
	switch {
	case b.state != running, b.doubtful:
	case b.deleting:
		if d.blocks(b) {
			d.lookAt(chore.Recheck(b.deletedAt, d.now, poll))
		}
	case b.overdue:
	case d.resource == kube.Jobs:
		d.lookAt(instant.Earliest(limit, d.now.Truncate(pollJob).Add(pollJob)))
	default:
		d.lookAt(instant.Earliest(limit, chore.Recheck(b.started, d.now, poll)))
	}
}

// backingOff reports whether work must wait because work of that sort has failed.
func (d *decision) backingOff(reasons ...string) bool {
	wait := policy.BackingOff(d.plan, d.now) && slices.Contains(reasons, policy.Fault(d.Common()).Reason)
	d.held = d.held || wait
	return wait
}

func (d *decision) findPrunes() {
	for _, v := range d.verdicts {
		unstoppable := v.state == running && d.kind.shared
		if !v.keep && !unstoppable && !slices.Contains(d.remove, v.backup) && !d.backingOff(createFailed, deleteFailed) {
			d.prune = append(d.prune, v)
		}
	}
	for _, b := range d.backups {
		if b.abandoned && !b.keep && d.retention.set() && !d.backingOff(createFailed, deleteFailed) {
			d.prune = append(d.prune, verdict{backup: b, reason: "its deletion did not finish"})
		}
	}
	slices.Reverse(d.prune) // if the pass is cut short, the oldest are gone
}

// findOwned finds the backups that would still go with the schedule, though they no longer should.
func (d *decision) findOwned() {
	for _, b := range d.backups {
		if !slices.ContainsFunc(b.owners, func(o metav1.OwnerReference) bool { return o.UID == d.UID }) {
			continue
		}
		pruned := slices.ContainsFunc(d.prune, func(v verdict) bool { return v.backup == b })
		if (b.keep || d.Spec.DeletionPolicy != v1alpha1.DeletionDelete) && !b.deleting && !pruned && !d.Spec.DryRun && !d.backingOff(createFailed, deleteFailed) {
			d.disown = append(d.disown, b)
		}
	}
}
