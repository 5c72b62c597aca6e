package backup

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// The longest waits between looks at a running backup.
const (
	poll           = 2 * time.Minute
	pollWithEvents = 5 * time.Minute
)

// deletionGrace is how long an unfinished backup that is being deleted is still in the way.
const deletionGrace = 5 * time.Minute

// A Decision is a schedule's new status, and what to do once that is stored.
type Decision struct {
	Status *v1alpha1.BackupScheduleStatus
	// Backups are the schedule's, newest first, and Verdicts say which of them stay.
	Backups  []Judged
	Verdicts []retention.Verdict

	// Remove are past their timeout, or stuck, and in the way of the next.
	Remove []Judged
	Create []Attempt
	Prune  []Pruning
	// Disown would go with the schedule, though they no longer should.
	Disown []Judged
	// NextSlot is when a backup is next due.
	NextSlot time.Time

	schedule *Schedule
	now      time.Time
	// trial is a backup to create as a dry run, to find out whether the server accepts the template.
	trial *Attempt
	// news is reported if the status is stored.
	news []pass.Outcome
	// heldBack says that some work waits for the end of a back-off.
	heldBack bool
	// nextLook is when to look at the running backups again.
	nextLook time.Time
	// hasWaitedToWake says that the backups to create are late for a good reason.
	hasWaitedToWake bool
}

// Judged is a backup as it stands at the time of a decision.
type Judged struct {
	*Backup
	// MayBeSuccess and Verified are as package retention takes them. They follow from the status too.
	MayBeSuccess, Verified bool
	// Overdue says that it is running past its timeout, and so counts as failed.
	Overdue bool
	// Blocks says that no other backup of its claim may start.
	Blocks bool
}

// HasFailed reports whether the backup counts as failed.
func (b Judged) HasFailed() bool {
	return b.Outcome == retention.Failed || b.Overdue
}

// A Pruning is a backup to delete, with the reason.
type Pruning struct {
	Judged
	Reason string
}

// Decide returns what to do for a schedule now. It changes nothing.
func Decide(s *Schedule, now time.Time) Decision {
	d := Decision{schedule: s, now: now, Status: s.Status.DeepCopy()}
	if s.Invalid != nil {
		return d
	}
	d.dateSpec()
	d.Status.NeedsAwake = len(s.Spec.NeedsAwake) > 0 && !s.Spec.DryRun
	if s.ReadFault == nil {
		d.judgeBackups()
		d.advanceRun()
		d.recordOtherOutcomes()
		d.recordLastOutcome()
		d.applyRetention()
		if d.mayStart() {
			d.start()
		}
		d.requestWake()
		if d.mayStart() {
			d.planTrial()
		}
		if !s.Spec.Suspend {
			d.findPrunings()
		}
		d.findOwned()
	}
	d.findNextSlot()
	return d
}

func (d *Decision) hasWrites() bool {
	return len(d.Remove)+len(d.Create)+len(d.Prune)+len(d.Disown) > 0
}

func (d *Decision) mayStart() bool {
	s := d.schedule
	return !s.Spec.Suspend && s.ClaimsFault == nil && s.Slots.Err == nil
}

func (d *Decision) lookAgainAt(t time.Time) {
	d.nextLook = instant.EarliestAfter(d.now, d.nextLook, t)
}

func (d *Decision) judgeBackups() {
	s := d.schedule
	lastStarted := map[string]time.Time{} // by claim
	for _, b := range s.Backups {
		lastStarted[b.Claim] = instant.Latest(lastStarted[b.Claim], b.Started)
	}
	mayBeSuccess := d.doubtAboutLastSuccess()
	for _, b := range s.Backups {
		j := Judged{Backup: b}
		j.MayBeSuccess = mayBeSuccess(b)
		j.Verified = b.hasVerifiedLabel || b.Name == ptr.Deref(d.Status.LastVerified, v1alpha1.Verification{}).Backup
		if b.Outcome == retention.Running && !j.MayBeSuccess {
			j.Overdue = !b.Started.Add(s.timeout).After(d.now)
			j.Blocks = d.blocks(j, lastStarted[b.Claim])
			d.planLookAt(j)
		}
		if b.isStuck && !j.MayBeSuccess {
			j.Blocks = !d.isAsGoodAsGone(b)
			d.planLookAtDeletion(j)
		}
		d.Backups = append(d.Backups, j)
	}
}

// doubtAboutLastSuccess protects the backups from a mistyped outcome, or a status that was lost. If the last
// success on record cannot be found, any backup up to then may be one, whatever it looks like.
func (d *Decision) doubtAboutLastSuccess() (mayBeSuccess func(*Backup) bool) {
	lastSuccess := instant.OrZero(d.Status.LastSuccessfulTime)
	isFound := slices.ContainsFunc(d.schedule.Backups, func(b *Backup) bool {
		return b.Outcome == retention.Succeeded && !b.Finished.Before(lastSuccess)
	})
	run := d.Status.Run
	return func(b *Backup) bool {
		if isFound || b.Outcome == retention.Succeeded || b.Started.After(lastSuccess) {
			return false
		}
		isOfCurrentRun := run != nil && run.Phase != v1alpha1.RunSucceeded && b.Slot.Equal(run.Slot.Time)
		return !isOfCurrentRun
	}
}

// blocks reports whether a running backup keeps the next of its claim from starting.
func (d *Decision) blocks(b Judged, lastStartedOfClaim time.Time) bool {
	if d.isAsGoodAsGone(b.Backup) {
		return false
	}
	if !b.Overdue {
		return true
	}
	isOvertaken := lastStartedOfClaim.After(b.Started)
	return !d.schedule.kind.overdueIsHarmless && !isOvertaken
}

func (d *Decision) isAsGoodAsGone(b *Backup) bool {
	return b.Deleting && !d.now.Before(b.deletedAt.Add(deletionGrace))
}

func (d *Decision) planLookAtDeletion(b Judged) {
	if b.Deleting && b.Blocks {
		d.lookAgainAt(pass.NextPoll(b.deletedAt, d.now, poll))
	}
}

// planLookAt says when to look at a running backup again.
func (d *Decision) planLookAt(b Judged) {
	d.planLookAtDeletion(b)
	if b.Deleting || b.Overdue {
		return
	}
	d.lookAgainAt(b.Started.Add(d.schedule.timeout))
	if d.schedule.kind.sendsEvents {
		d.lookAgainAt(pass.NextMultiple(d.now, pollWithEvents))
	} else {
		d.lookAgainAt(pass.NextPoll(b.Started, d.now, poll))
	}
}

func (d *Decision) applyRetention() {
	backups := make([]retention.Backup, 0, len(d.Backups))
	for _, b := range d.Backups {
		counted := b.Backup.Backup
		counted.MayBeSuccess, counted.Verified = b.MayBeSuccess, b.Verified
		if b.Overdue {
			counted.Outcome = retention.Failed
		}
		counted.MustStay = d.whyItMustStay(b)
		counted.UnderDrill = d.isUnderDrill(b.Name)
		backups = append(backups, counted)
	}
	d.Verdicts = retention.Apply(d.schedule.retention, backups, d.schedule.neededBases)
}

func (d *Decision) isUnderDrill(backup string) bool {
	drills := d.Status.Drill
	return drills != nil && drills.Run != nil && drills.Run.Phase != v1alpha1.DrillEnded && drills.Run.Backup == backup
}

// whyItMustStay returns what forbids pruning a backup, whatever retention says, if anything does.
func (d *Decision) whyItMustStay(b Judged) string {
	s := d.schedule
	switch {
	case s.restores[b.Name] != "":
		return s.restores[b.Name] + " is being restored from it"
	case s.restoresErr != nil:
		return "whether something is being restored from it is unknown: " + s.restoresErr.Error()
	case b.Overdue && s.kind.cannotDeleteRunning:
		return "its operator does not delete a backup that is running"
	case b.snapshots != "" && !s.makesSnapshots():
		// Admission checks the right to delete VolumeSnapshots only for a template that makes them.
		return "it has VolumeSnapshots, which a schedule with another method may not delete; delete it by hand"
	}
	return ""
}

// planTrial has a new spec's template checked at once, rather than at its first slot.
func (d *Decision) planTrial() {
	s := d.schedule
	isNew := s.Status.ObservedGeneration != s.Generation
	wasRefused := pass.FaultOf(s).Reason == reasonTemplateRefused
	if len(d.Create) > 0 || !isNew && !wasRefused || d.isBackingOffFrom(reasonTemplateRefused) {
		return
	}
	// The slot is part of the name, and so of the message, which must read the same in every pass.
	d.trial = &Attempt{Slot: s.CreationTimestamp.UTC(), Claim: s.claims[0].name}
}

// isBackingOffFrom reports whether work must wait, because the schedule has failed for one of these reasons.
func (d *Decision) isBackingOffFrom(reasons ...string) bool {
	mustWait := pass.IsBackingOff(d.schedule, d.now) && slices.Contains(reasons, pass.FaultOf(d.schedule).Reason)
	d.heldBack = d.heldBack || mustWait
	return mustWait
}

func (d *Decision) findPrunings() {
	s := d.schedule
	reasons := map[string]string{}
	for _, v := range d.Verdicts {
		if !v.Keep {
			reasons[v.Name] = v.Reason
		}
	}
	for _, b := range d.Remove {
		delete(reasons, b.Name)
	}
	for _, b := range slices.Backward(d.Backups) { // if the pass is cut short, the oldest are gone
		reason, isUnwanted := reasons[b.Name]
		if b.halfDeleted && !b.MarkedKeep && s.retention.AreSet() {
			reason = "its deletion did not finish"
			isUnwanted = true
		}
		if isUnwanted && !d.isBackingOffFrom(reasonCreateFailed, reasonDeleteFailed) {
			d.Prune = append(d.Prune, Pruning{Judged: b, Reason: reason})
		}
	}
}

func (d *Decision) findOwned() {
	s := d.schedule
	if s.Spec.DryRun {
		return
	}
	pruned := sets.New[string]()
	for _, b := range d.Prune {
		pruned.Insert(b.Name)
	}
	for _, b := range d.Backups {
		isOwned := slices.ContainsFunc(b.owners, s.is)
		mustOutlive := b.MarkedKeep || s.Spec.DeletionPolicy != v1alpha1.DeletionDelete
		isGoing := b.Deleting || pruned.Has(b.Name)
		if isOwned && mustOutlive && !isGoing && !d.isBackingOffFrom(reasonCreateFailed, reasonDeleteFailed) {
			d.Disown = append(d.Disown, b)
		}
	}
}
