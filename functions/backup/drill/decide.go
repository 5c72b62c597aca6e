package drill

import (
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

const (
	// claimLife is longer than any pass, so the copy that claimed a step can no longer be creating it.
	claimLife = 30 * time.Second
	// poll is the longest wait between looks at a step.
	poll = 2 * time.Minute
)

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
	// PVCs are those that the schedule backs up. Without claimSelector, that is one with no name.
	PVCs []string
	// LastSuccessfulSlot is the latest that has a success, and no more attempts to come.
	LastSuccessfulSlot time.Time
	// BackupSlots and BackupTimeout say when a drill that follows every success can be expected.
	BackupSlots   *schedule.Schedule
	BackupTimeout time.Duration

	// Steps has one for each of those in the status.
	Steps []Seen
}

// Seen is what has been found out about the object of a step.
type Seen struct {
	// Object is nil if there is none of that name.
	Object *fieldpath.Object
	// Restored is set if IsCompletedRestore is true of the object.
	Restored Restored
	// Err says why it could not be read or deleted, and Refused why it never will be created.
	Err, Refused error
}

// A Decision is a schedule's new status, and the one write that goes with it.
type Decision struct {
	Status *v1alpha1.BackupScheduleStatus
	// Verify names a backup to label, before the status is stored.
	Verify string
	// Create is the step that the status claims, and Restores its backup.
	Create   *Step
	Restores Backup
	// Delete is the position of a step to delete, once the status is stored.
	Delete *int
	// News is reported if the status is stored.
	News []reconcile.Outcome
	// Next is when to look again.
	Next time.Time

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
	run, seen, step := d.run(), d.in.Steps[i], d.in.Drill.Steps[i]
	switch {
	case seen.Refused != nil:
		d.dropLastStep()
		d.end(v1alpha1.DrillNotRun, fmt.Sprintf("step %q could not be created: %v", step.Name, seen.Refused))
	case seen.Err != nil:
		d.waitDespite(fmt.Sprintf("step %q: %v", step.Name, seen.Err))
	case seen.Object == nil && run.Claimed != nil:
		d.awaitCreation(i)
	case seen.Object == nil:
		d.end(v1alpha1.DrillNotRun, fmt.Sprintf("step %q was deleted before it was seen to finish", step.Name))
	case !isMadeBy(seen.Object, d.in.Schedule, run.Name):
		d.dropLastStep()
		d.end(v1alpha1.DrillNotRun, fmt.Sprintf("an object named %s exists, which the drill did not make", seen.Object.Name))
	default:
		run.Claimed = nil
		run.Problem = ""
		d.judge(i, seen)
	}
}

// judge goes by the status of a step that exists.
func (d *Decision) judge(i int, seen Seen) {
	step, object := d.in.Drill.Steps[i], seen.Object
	cause := step.kind.cause.Text(object.Fields)
	if cause != "" {
		cause = ": " + cause
	}
	hasSucceeded := step.kind.succeedsByExisting || step.kind.succeeded.Holds(object.Fields)
	result, cameBack := v1alpha1.DrillVerified, ""
	if hasSucceeded && step.kind.inspect != nil {
		result, cameBack = step.kind.inspect(seen, d.Restores)
	}
	switch {
	case step.kind.failed.Holds(object.Fields):
		d.end(v1alpha1.DrillUnrestorable, fmt.Sprintf("step %q failed%s", step.Name, cause))
	case hasSucceeded && (result != v1alpha1.DrillVerified || i == len(d.in.Drill.Steps)-1):
		d.end(result, cameBack)
	case hasSucceeded:
		d.claim(i + 1)
	case d.hasTimedOut():
		d.end(v1alpha1.DrillUnrestorable,
			fmt.Sprintf("step %q had not succeeded by the timeout of %s%s", step.Name, duration.Format(d.in.Drill.timeout), cause))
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

// isClaimed reports whether some copy may still be creating the last step. If so, it plans to look again.
func (d *Decision) isClaimed() bool {
	if d.run().Claimed == nil {
		return false
	}
	end := d.run().Claimed.Add(claimLife)
	d.lookAgainAt(end)
	return end.After(d.now)
}

func (d *Decision) awaitCreation(i int) {
	if d.isClaimed() {
		d.wait()
		return
	}
	d.dropLastStep()
	d.claim(i)
}

func (d *Decision) dropLastStep() {
	run := d.run()
	run.Steps = run.Steps[:len(run.Steps)-1]
	run.Claimed = nil
}

// claim records the step at that position, which is then this copy's to create.
func (d *Decision) claim(i int) {
	run, step := d.run(), &d.in.Drill.Steps[i]
	if d.hasTimedOut() {
		d.end(v1alpha1.DrillNotRun, fmt.Sprintf("step %q could not be started within the timeout", step.Name))
		return
	}
	object := step.Build(d.in.Schedule, run.Name, d.Restores)
	run.Steps = append(run.Steps, v1alpha1.DrillObject{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Name: object.GetName()})
	run.Claimed = instant.ToAPI(instant.RoundUp(d.now))
	if step.kind.leaves != nil {
		run.Left = slices.Compact(slices.Sorted(slices.Values(append(run.Left, step.kind.leaves(object.Object)...))))
	}
	d.Create = step
	d.wait()
}

// cleanUp deletes the steps, the last first. It does not wait for a finalizer, since the next drill has other names.
func (d *Decision) cleanUp() {
	run := d.run()
	run.Problem = ""
	for i := range slices.Backward(run.Steps) {
		seen := d.in.Steps[i]
		isLast := i == len(run.Steps)-1
		switch {
		case seen.Err != nil:
			run.Problem = wording.Shorten(fmt.Sprintf("%s %s cannot be removed: %v", run.Steps[i].Kind, run.Steps[i].Name, seen.Err))
			d.lookAgainAt(reconcile.NextPoll(run.Started.Time, d.now, poll))
			return
		case seen.Object == nil && isLast && d.isClaimed():
			return
		case seen.Object == nil || seen.Object.DeletionTimestamp != nil || !isMadeBy(seen.Object, d.in.Schedule, run.Name):
		default:
			if isLast {
				run.Claimed = nil
			}
			d.Delete = &i
			return
		}
	}
	run.Phase = v1alpha1.DrillEnded
	run.Steps = nil
	run.Claimed = nil
}
