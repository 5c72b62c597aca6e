package drill

import (
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// poll is the longest wait between looks at a step.
const poll = 2 * time.Minute

// A Situation is all that it takes to decide.
type Situation struct {
	Schedule *v1alpha1.BackupSchedule
	// Drill is nil if the schedule has none, or may run none as it is.
	Drill *Drill
	// IsRemoved says that the spec has no drill.
	IsRemoved bool

	// Successes are the backups that have succeeded and still exist, newest first. AreUnknown says that they could not be read.
	Successes  []Backup
	AreUnknown bool
	// PVCs are those that the schedule backs up. Without claimSelector, or if they are restored together, that is one with no name.
	PVCs []string
	// LastSuccessfulSlot is the latest that has a success, and no more attempts to come.
	LastSuccessfulSlot time.Time
	// BackupSlots and BackupTimeout say when a drill that follows every success can be expected.
	BackupSlots   *schedule.Schedule
	BackupTimeout time.Duration

	// Steps has one for each of those in the status.
	Steps []step.Seen
	// Restored is set if IsCompletedRestore is true of the last.
	Restored Restored
}

// A Decision is a schedule's new status, and the one write that goes with it.
type Decision struct {
	Status *v1alpha1.BackupScheduleStatus
	step.Plan
	// Verify names the backups to label, before the status is stored.
	Verify []string
	// Restores is the backup of the running drill.
	Restores Backup
	// News is reported if the status is stored.
	News []reconcile.Outcome

	in  Situation
	now time.Time
}

// Decide returns what to do now. It changes nothing.
func Decide(in Situation, now time.Time) Decision {
	d := Decision{Status: in.Schedule.Status.DeepCopy(), in: in, now: now}
	wasEdited := d.dateSpec()
	if d.Status.Drill == nil {
		return d
	}
	if d.isIn(v1alpha1.DrillRunning) {
		d.advance(wasEdited)
	}
	if d.isIn(v1alpha1.DrillCleaningUp) {
		d.cleanUp()
	}
	if d.run() == nil || d.isIn(v1alpha1.DrillEnded) {
		d.startNext()
	}
	if d.Status.Drill != nil && !in.AreUnknown {
		d.reviewCondition()
	}
	return d
}

func (d *Decision) run() *v1alpha1.DrillRun {
	return d.Status.Drill.Run
}

func (d *Decision) chain() step.Chain {
	run := d.run()
	return step.Chain{StepChain: &run.StepChain, Maker: makerOf(d.in.Schedule, run.Name), Seen: d.in.Steps, Now: d.now, Plan: &d.Plan}
}

func (d *Decision) isIn(phase v1alpha1.DrillPhase) bool {
	return d.run() != nil && d.run().Phase == phase
}

func (d *Decision) lookAgainAt(t time.Time) {
	d.Next = instant.EarliestAfter(d.now, d.Next, t)
}

// advance moves a running drill on by what has become of its last step.
func (d *Decision) advance(wasEdited bool) {
	run := d.run()
	i := slices.IndexFunc(d.in.Successes, func(b Backup) bool { return b.Name == run.Backup })
	switch {
	case d.in.Drill == nil || wasEdited:
		d.abandon("the schedule was edited or suspended")
	case len(run.Steps) == 0 || len(run.Steps) > len(d.in.Drill.Steps):
		d.abandon("its status does not fit its steps")
	case d.in.AreUnknown:
		d.waitDespite("the backups cannot be read")
	case i < 0:
		d.end(v1alpha1.DrillAbandoned, "the backup has been deleted, or is no longer ready")
	default:
		d.Restores = d.in.Successes[i]
		d.follow(len(run.Steps) - 1)
	}
}

func (d *Decision) follow(i int) {
	switch state, object, message := d.chain().Follow(fmt.Sprintf("step %q", d.in.Drill.Steps[i].Name)); state {
	case step.Exists:
		d.judge(i, object.Fields)
	case step.Creating:
		d.wait()
	case step.Unclaimed:
		d.claim(i)
	case step.Unreadable:
		d.waitDespite(message)
	case step.Refused, step.Lost:
		d.end(v1alpha1.DrillNotRun, message)
	}
}

// judge goes by the status of a step that exists.
func (d *Decision) judge(i int, fields map[string]any) {
	s := d.in.Drill.Steps[i]
	cause := s.kind.cause.Text(fields)
	if cause != "" {
		cause = ": " + cause
	}
	hasSucceeded := s.kind.restoresOneSnapshot || s.kind.succeeded.Holds(fields)
	result, cameBack := v1alpha1.DrillVerified, ""
	if hasSucceeded && s.kind.inspect != nil {
		result, cameBack = s.kind.inspect(fields, d.in.Restored, d.Restores)
	}
	switch {
	case s.kind.failed.Holds(fields):
		d.end(v1alpha1.DrillUnrestorable, fmt.Sprintf("step %q failed%s", s.Name, cause))
	case hasSucceeded && (result != v1alpha1.DrillVerified || i == len(d.in.Drill.Steps)-1):
		d.end(result, cameBack)
	case hasSucceeded:
		d.claim(i + 1)
	case d.hasTimedOut():
		d.end(v1alpha1.DrillUnrestorable,
			fmt.Sprintf("step %q had not succeeded by the timeout of %s%s", s.Name, duration.Format(d.in.Drill.timeout), cause))
	default:
		d.wait()
	}
}

func (d *Decision) deadline() time.Time {
	return d.run().Started.Add(d.in.Drill.timeout)
}

func (d *Decision) hasTimedOut() bool {
	return !d.now.Before(d.deadline())
}

func (d *Decision) wait() {
	d.lookAgainAt(d.deadline())
	d.lookAgainAt(reconcile.NextPoll(d.run().Started.Time, d.now, poll))
}

func (d *Decision) waitDespite(problem string) {
	if d.hasTimedOut() {
		d.end(v1alpha1.DrillNotRun, problem)
		return
	}
	d.run().Problem = wording.Shorten(problem)
	d.wait()
}

// claim starts the step at that position.
func (d *Decision) claim(i int) {
	run, chain, s := d.run(), d.chain(), d.in.Drill.Steps[i]
	if d.hasTimedOut() {
		d.end(v1alpha1.DrillNotRun, fmt.Sprintf("step %q could not be started within the timeout", s.Name))
		return
	}
	objects := s.build(chain.Maker, d.Restores)
	chain.Claim(s.Step, objects...)
	d.WaitsForQuota = true // the last drill's objects count against a quota until they are gone
	if s.kind.leaves != nil {
		run.Left = slices.Compact(slices.Sorted(slices.Values(append(run.Left, s.kind.leaves(objects[0].Object)...))))
	}
	d.wait()
}

func (d *Decision) cleanUp() {
	if run := d.run(); d.chain().CleanUp(nil) {
		run.Phase = v1alpha1.DrillEnded
	} else if run.Problem != "" {
		d.lookAgainAt(reconcile.NextPoll(run.Started.Time, d.now, poll))
	}
}
