package hook

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

const (
	// lockLag is how long a Job's status may take to show that its pod has ended.
	// The lock must look held for that long after the cut, to prove that it was held at the cut.
	lockLag = 3 * time.Second
	// lockPoll is the wait between looks while the application may be locked, and poll the longest wait otherwise.
	lockPoll = time.Second
	poll     = 10 * time.Second
)

// A Situation is all that it takes to decide.
type Situation struct {
	Schedule *v1alpha1.BackupSchedule
	// Hooks is nil if the schedule has none now, or they are invalid.
	Hooks *Hooks
	// Backup is the attempt's name.
	Backup string
	// Obstacle, unless empty, says why the backups that are still to be created will not be.
	Obstacle string
	// AreCut says that all of the attempt's backups exist, and take in no later write. They were read before the steps.
	AreCut bool
	// AreCutEarly says that they are of a kind whose cut takes moments, however long the backup then runs.
	AreCutEarly bool
	Steps       []step.Seen
}

// A Decision is a schedule's new status, and the one write that goes with it.
type Decision struct {
	Status *v1alpha1.BackupScheduleStatus
	step.Plan

	in    Situation
	run   *v1alpha1.HookRun
	chain step.Chain
	now   time.Time
}

// phases are in their order, so one walk takes every step there is to take.
var phases = []struct {
	name    v1alpha1.HookPhase
	advance func(*Decision)
}{
	{v1alpha1.HooksBefore, (*Decision).runBefore},
	{v1alpha1.HooksLocking, (*Decision).lock},
	{v1alpha1.HooksBackingUp, (*Decision).hold},
	{v1alpha1.HooksReleasing, (*Decision).release},
	{v1alpha1.HooksAfter, (*Decision).runAfter},
	{v1alpha1.HooksCleaningUp, (*Decision).cleanUp},
}

// Decide returns what to do now. It changes nothing.
func Decide(in Situation, now time.Time) *Decision {
	d := &Decision{Status: in.Schedule.Status.DeepCopy(), in: in, now: now}
	if d.run = d.Status.Hooks; !d.run.IsUnderWay() {
		return d
	}
	d.chain = step.Chain{StepChain: &d.run.StepChain, Maker: makerOf(in.Schedule, d.run.Name), Seen: in.Steps, Now: now, Plan: &d.Plan}
	if d.isIn(v1alpha1.HooksBefore, v1alpha1.HooksLocking, v1alpha1.HooksBackingUp) {
		d.stopIfInVain()
	}
	for _, phase := range phases {
		if d.isIn(phase.name) {
			phase.advance(d)
		}
	}
	d.planLook()
	return d
}

// MovesTheRun reports whether package run has something new to do, or to say.
func (d *Decision) MovesTheRun() bool {
	old := d.in.Schedule.Status.Hooks
	if !old.IsUnderWay() {
		return false
	}
	return d.run.Phase != old.Phase && d.isIn(v1alpha1.HooksBackingUp, v1alpha1.HooksEnded) ||
		d.run.WasHeld != old.WasHeld || d.run.Failure != old.Failure || d.run.Problem != old.Problem
}

func (d *Decision) isIn(phases ...v1alpha1.HookPhase) bool {
	return slices.Contains(phases, d.run.Phase)
}

func (d *Decision) enter(phase v1alpha1.HookPhase) {
	d.run.Phase, d.run.Since = phase, *instant.ToAPI(d.now)
}

// fail fails the attempt. The application is let go, and after still runs.
func (d *Decision) fail(message string) {
	d.run.Failure = wording.Shorten(message)
	d.enter(v1alpha1.HooksReleasing)
}

func (d *Decision) timeout() time.Duration {
	if d.in.Hooks == nil {
		return defaultTimeout
	}
	return d.in.Hooks.timeout
}

func (d *Decision) hasTimedOut() bool {
	return !d.now.Before(d.run.Since.Add(d.timeout()))
}

func (d *Decision) planLook() {
	switch {
	case !d.run.IsUnderWay():
		return
	case d.isIn(v1alpha1.HooksLocking, v1alpha1.HooksBackingUp, v1alpha1.HooksReleasing) && !d.hasTimedOut():
		d.chain.LookAgainAt(reconcile.NextMultiple(d.now, lockPoll))
	}
	d.chain.LookAgainAt(reconcile.NextMultiple(d.now, poll))
	d.chain.LookAgainAt(d.run.Since.Add(d.timeout()))
}

// stopIfInVain lets the application go once no good backup can come of holding it.
func (d *Decision) stopIfInVain() {
	attempt := d.Status.Run
	switch {
	case !d.run.IsOf(attempt) || attempt.Phase != v1alpha1.RunClaimed && attempt.Phase != v1alpha1.RunRunning:
		d.enter(v1alpha1.HooksReleasing)
	case d.in.Hooks == nil || d.in.Hooks.hash != d.run.SpecHash:
		d.fail("the hooks were edited while they ran; unless they still have an after, check that the application has been let go")
	case attempt.Phase == v1alpha1.RunClaimed && d.in.Obstacle != "":
		d.fail(d.in.Obstacle)
	}
}

// follow starts a hook that comes before the backup, and returns its Job while that exists. It may fail the attempt.
func (d *Decision) follow(s step.Step) *fieldpath.Object {
	state, job, message := step.Unclaimed, (*fieldpath.Object)(nil), ""
	if d.chain.IsAt(s) {
		state, job, message = d.chain.Follow("hook " + s.Name)
	}
	switch {
	case state == step.Exists:
		return job
	case state == step.Refused || state == step.Lost:
		d.run.HasBegun = state == step.Lost || len(d.run.Steps) > 1
		d.fail(message)
	case d.hasTimedOut():
		d.fail(cmp.Or(message, fmt.Sprintf("hook %s could not be started within the timeout of %s", s.Name, duration.Format(d.timeout()))))
	case state == step.Unclaimed:
		d.claim(s)
	}
	return nil
}

// claim has the server look at the other hooks before the first one starts, so that nothing begins which after could not undo.
func (d *Decision) claim(s step.Step) {
	for _, other := range d.in.Hooks.Steps() {
		if !d.run.HasBegun && other.Name != s.Name {
			d.TryFirst = append(d.TryFirst, d.chain.Build(other, variables(d.in.Backup)))
		}
	}
	d.run.HasBegun = true
	d.chain.Claim(s, d.chain.Build(s, variables(d.in.Backup)))
}

// whyItHasFailed returns nothing for a hook that has completed, or still may.
func (d *Decision) whyItHasFailed(s step.Step, job *fieldpath.Object) string {
	switch {
	case step.JobFailed.Holds(job.Fields):
		return fmt.Sprintf("hook %s failed: %s%s", s.Name, step.JobCause.Text(job.Fields), ifItHadNoPod(job))
	case !step.JobSucceeded.Holds(job.Fields) && d.hasTimedOut():
		return fmt.Sprintf("hook %s has passed its timeout of %s%s", s.Name, duration.Format(d.timeout()), ifItHadNoPod(job))
	}
	return ""
}

// ifItHadNoPod names the likely cause, which the Job's status does not have.
func ifItHadNoPod(job *fieldpath.Object) string {
	if fieldpath.Path(".status['active','failed','succeeded']").Text(job.Fields) != "" {
		return ""
	}
	return "; it got no pod, so check the namespace's quota and Pod Security"
}

func (d *Decision) runBefore() {
	before := d.in.Hooks.before
	if before == nil {
		d.enter(v1alpha1.HooksLocking)
		return
	}
	switch job := d.follow(*before); {
	case job == nil:
	case step.JobSucceeded.Holds(job.Fields):
		d.enter(v1alpha1.HooksLocking)
	case d.whyItHasFailed(*before, job) != "":
		d.fail(d.whyItHasFailed(*before, job))
	}
}

func (d *Decision) lock() {
	if d.in.Hooks.during == nil || d.isLocked() {
		d.run.Phase = v1alpha1.HooksBackingUp // the timeout runs on
	}
}

// isLocked fails the attempt if the lock has ended, or can no longer be had.
func (d *Decision) isLocked() bool {
	during := *d.in.Hooks.during
	job := d.follow(during)
	if job == nil {
		return false
	}
	ready, _ := fieldpath.Path(".status.ready").Number(job.Fields)
	switch failure := d.whyItHasFailed(during, job); {
	case failure != "":
		d.fail(failure)
	case step.JobSucceeded.Holds(job.Fields), job.DeletionTimestamp != nil, ready == 0 && d.isIn(v1alpha1.HooksBackingUp):
		d.fail("hook during ended before the backup was cut; it must stay ready until it is deleted")
	default:
		return ready > 0
	}
	return false
}

// hold waits for the cut. Without a lock, a backup that is cut only when it ends has until its own timeout.
func (d *Decision) hold() {
	d.run.HasBegun = true
	hasLock := d.in.Hooks.during != nil
	switch {
	case hasLock && !d.isLocked():
	case d.in.AreCut:
		d.run.CutTime = cmp.Or(d.run.CutTime, instant.ToAPI(instant.RoundUp(d.now)))
		if d.run.WasHeld = !hasLock || !d.now.Before(d.run.CutTime.Add(lockLag)); d.run.WasHeld {
			d.enter(v1alpha1.HooksReleasing)
		}
	case d.Status.Run.Phase == v1alpha1.RunClaimed && d.hasTimedOut():
		d.fail("the backup could not be created within the hooks' timeout of " + duration.Format(d.timeout()))
	case d.in.AreCutEarly && d.in.Hooks.HasAfter() && d.hasTimedOut():
		d.fail("the backup was not cut within the hooks' timeout of " + duration.Format(d.timeout()))
	}
}

// release waits for before and during to go, but not for longer than the timeout, since after must run.
func (d *Decision) release() {
	mustStop := func(job *fieldpath.Object) bool {
		return !step.JobSucceeded.Holds(job.Fields) && !step.JobFailed.Holds(job.Fields) && !d.hasTimedOut()
	}
	if d.chain.CleanUp(mustStop) || d.run.Problem != "" && d.hasTimedOut() {
		d.enter(v1alpha1.HooksAfter)
	}
}

// runAfter tries until it has created the Job, or the server refuses it, however long Upkeep was away.
func (d *Decision) runAfter() {
	switch spec := d.in.Schedule.Spec.Hooks; {
	case !d.run.HasBegun || spec == nil || spec.After == nil:
		d.enter(v1alpha1.HooksCleaningUp)
		return
	case !d.in.Hooks.HasAfter():
		d.run.Problem = "hook after cannot run until the spec is corrected"
		return
	}
	after := *d.in.Hooks.after
	state, job, failure := step.Unclaimed, (*fieldpath.Object)(nil), ""
	if d.chain.IsAt(after) {
		state, job, failure = d.chain.Follow("hook after")
	}
	switch state {
	case step.Creating, step.Unreadable:
		return
	case step.Unclaimed:
		d.enter(v1alpha1.HooksAfter)
		d.claim(after)
		d.WaitsForQuota = true
		return
	case step.Exists:
		if failure = d.whyItHasFailed(after, job); failure == "" && !step.JobSucceeded.Holds(job.Fields) {
			return
		}
	}
	d.run.AfterFailure = wording.Shorten(failure)
	d.enter(v1alpha1.HooksCleaningUp)
}

func (d *Decision) cleanUp() {
	if d.chain.CleanUp(nil) {
		d.enter(v1alpha1.HooksEnded)
	}
}
