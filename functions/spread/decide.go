package spread

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/functions/spread/planner"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// A situation is all that there is to know of one parent.
type situation struct {
	parent *batchv1.Job
	plan   planner.Plan
	// planErr says that the record of the plan is damaged, or gone.
	planErr error
	// shares has an entry for each in the plan.
	shares []observedShare
	// offers is nil unless the members have been asked.
	offers *offers
	now    time.Time
}

// An observedShare is what a pass found of one share.
type observedShare struct {
	// wasRead says that its member answered. Only then does a nil job mean that there is none.
	wasRead bool
	job     *batchv1.Job
	// memberRemoved says that its MemberCluster no longer exists.
	memberRemoved bool
	// err says why it could not be read, or brought in line.
	err error
}

// A decision is a parent's new status.
type decision struct {
	status *batchv1.JobStatus
	// news is reported if the status is stored.
	news []reconcile.Outcome
	next time.Time
	// needsOffers says that there is work to place, so that the members must be asked before deciding again.
	needsOffers bool
	// releaseParent says that a parent which is being deleted has nothing left in any member.
	releaseParent bool
}

// A decider works out a decision, on copies of what it changes.
type decider struct {
	situation
	decision
	prefs planner.Preferences // nil if the annotation is malformed
	// obstacle is what keeps work from being placed, and holdUps are what holds up single shares.
	obstacle reconcile.Health
	holdUps  []string
	// lostMember says that a share's member has just been found removed.
	lostMember bool
}

const (
	reasonNoUsableMember = "NoUsableMember"
	reasonPlanDamaged    = "PlanDamaged"
)

// Validate returns what would keep a Job from being placed anywhere.
func Validate(parent *batchv1.Job) error {
	if _, obstacle := checkParent(parent); obstacle.Reason != "" {
		return errors.New(obstacle.Message)
	}
	return nil
}

func checkParent(parent *batchv1.Job) (prefs planner.Preferences, obstacle reconcile.Health) {
	prefs, err := planner.ReadPreferences(parent.Annotations)
	if ptr.Deref(parent.Spec.CompletionMode, "") == batchv1.IndexedCompletion {
		message := "an Indexed Job cannot be split, since each member would count from index 0; use completionMode NonIndexed"
		return prefs, reconcile.Health{Reason: "IndexedJob", Message: message}
	}
	if err != nil {
		return nil, reconcile.Health{Reason: "InvalidPreferences", Message: err.Error()}
	}
	return prefs, reconcile.Health{}
}

// decide returns what a parent's status should be. It changes nothing.
func decide(s situation) decision {
	d := &decider{situation: s, decision: decision{status: s.parent.Status.DeepCopy()}}
	d.plan.Shares = slices.Clone(s.plan.Shares)
	d.prefs, d.obstacle = checkParent(s.parent)
	if s.parent.DeletionTimestamp != nil {
		d.decideDeletion()
		return d.decision
	}

	d.followSuspension()
	for i, share := range d.plan.Shares {
		if share.IsOpen() {
			d.plan.Shares[i] = d.update(share, s.shares[i])
		}
	}
	d.applyDeadline()
	if s.planErr != nil {
		d.setHealth(reconcile.Health{Reason: reasonPlanDamaged, Message: s.planErr.Error()})
		return d.decision
	}
	if d.canPlaceWork() {
		if s.offers == nil {
			return decision{needsOffers: true}
		}
		d.place()
	}
	d.rebalance()
	d.describe()
	return d.decision
}

// decideDeletion holds the parent for as long as a member may have something of it.
func (d *decider) decideDeletion() {
	for i, share := range d.plan.Shares {
		d.noteHoldUp(share, d.shares[i].err)
	}
	if len(d.holdUps) == 0 {
		d.releaseParent = true
		return
	}
	d.setHealth(reconcile.Health{Reason: "DeletionHeldUp", Message: "the deletion is held up in " + d.describeHoldUps()})
	d.next = reconcile.NextPoll(d.parent.DeletionTimestamp.UTC(), d.now, poll)
}

func (d *decider) noteHoldUp(share planner.Share, err error) {
	if err != nil {
		d.holdUps = append(d.holdUps, fmt.Sprintf("%s: %v", share.Member, err))
	}
}

// update returns an open share as it stands now, and fails the parent if the share has failed.
func (d *decider) update(share planner.Share, seen observedShare) planner.Share {
	d.noteHoldUp(share, seen.err)
	share.HeldUp = seen.err != nil
	name := fmt.Sprintf("Job %s in %s", share.Job, share.Member)
	if job := seen.job; job != nil {
		share = withCounts(share, job)
		failure := cmp.Or(trueCondition(&job.Status, batchv1.JobFailed), trueCondition(&job.Status, batchv1.JobFailureTarget))
		if failure != nil {
			d.fail(cmp.Or(failure.Reason, "MemberJobFailed"), name+" failed: "+failure.Message)
		}
	}

	end := endOf(share, seen, isFailing(&d.parent.Status))
	switch end {
	case "":
		return share
	case planner.Lost:
		d.fail("MemberJobDeleted", name+" was deleted before it finished")
	case planner.Moved:
		d.lostMember = true
		message := fmt.Sprintf("member %s was removed with %d succeeded; the rest of its share goes to the others",
			share.Member, share.Succeeded)
		d.news = append(d.news, reconcile.Outcome{Name: "Moved", Warning: true, Message: message})
	}
	return share.Ended(end)
}

func withCounts(share planner.Share, job *batchv1.Job) planner.Share {
	status := job.Status
	share.UID = job.UID
	share.Suspended = isSuspended(job)
	share.Succeeded = max(share.Succeeded, status.Succeeded)
	share.Failed = max(share.Failed, status.Failed)
	share.Active = status.Active
	share.Ready = min(ptr.Deref(status.Ready, 0), status.Active)
	share.Terminating = ptr.Deref(status.Terminating, 0)
	return share
}

// endOf returns how a share has ended, or "" if it has not.
// The parent's failure must be a stored one, since only then have all copies stopped creating shares.
func endOf(share planner.Share, seen observedShare, parentIsFailing bool) planner.End {
	job := seen.job
	switch {
	case seen.memberRemoved:
		return planner.Moved
	case !seen.wasRead:
		return ""
	case job == nil && share.UID != "":
		return planner.Lost
	case job == nil && parentIsFailing:
		return planner.Stopped
	case job == nil:
		return ""
	case trueCondition(&job.Status, batchv1.JobComplete) != nil:
		return planner.Complete
	case trueCondition(&job.Status, batchv1.JobFailed) != nil:
		return planner.Failed
	case job.DeletionTimestamp != nil:
		return planner.Lost
	case parentIsFailing && hasStopped(job):
		return planner.Stopped
	}
	return ""
}

func (d *decider) applyDeadline() {
	deadline := d.deadline()
	if !deadline.IsZero() && !deadline.After(d.now) && !d.isDone() {
		d.fail(batchv1.JobReasonDeadlineExceeded, "the Job was active for longer than its activeDeadlineSeconds")
	}
}

// deadline counts from the last resumption, as for any Job. It is zero if there is none.
func (d *decider) deadline() time.Time {
	seconds := d.parent.Spec.ActiveDeadlineSeconds
	if seconds == nil || isSuspended(d.parent) || *seconds > math.MaxInt32 {
		return time.Time{}
	}
	start := d.status.StartTime.Time
	if resumed := findCondition(d.status, batchv1.JobSuspended); resumed != nil {
		start = instant.Latest(start, resumed.LastTransitionTime.Time)
	}
	return start.Add(time.Duration(*seconds) * time.Second).UTC()
}

func (d *decider) parallelism() int32 {
	return ptr.Deref(d.parent.Spec.Parallelism, 1)
}

func (d *decider) tieBreakKey() string {
	return d.parent.Namespace + "/" + d.parent.Name
}

func (d *decider) hasUnplacedWork() bool {
	return d.plan.HasUnplacedWork(d.parent.Spec.Completions)
}

// isDone reports whether there is nothing left to place or to wait for.
func (d *decider) isDone() bool {
	return !d.plan.HasOpenShares() && (!d.hasUnplacedWork() || isFailing(d.status))
}

func (d *decider) canPlaceWork() bool {
	mayRun := !isSuspended(d.parent) && !isFailing(d.status) && d.parallelism() > 0
	return d.hasUnplacedWork() && mayRun && d.obstacle.Reason == ""
}

// place gives the unplaced work to the usable members.
func (d *decider) place() {
	completions := d.plan.Unplaced(d.parent.Spec.Completions)
	portions := planner.Split(d.parallelism(), completions, d.offers.usable, d.prefs, d.tieBreakKey())
	refusals := wording.FirstFew(d.offers.refusals, "; ")
	if len(portions) == 0 {
		message := "no member can take the Job: " + cmp.Or(refusals, "there is no MemberCluster")
		d.obstacle = reconcile.Health{Reason: reasonNoUsableMember, Message: message}
		return
	}

	hadShares := len(d.plan.Shares) > 0
	slices.SortFunc(portions, func(a, b planner.Portion) int { return cmp.Compare(a.Member, b.Member) })
	for _, p := range portions {
		d.plan.Shares = append(d.plan.Shares, planner.Share{
			Member:      p.Member,
			Job:         nextShareName(d.plan, d.parent, p.Member),
			Parallelism: p.Parallelism,
			Completions: p.Completions,
		})
	}
	d.plan.Parallelism = d.parallelism()
	if hadShares {
		d.balance()
	}

	message := d.plan.String()
	if refusals != "" {
		message += "; not used: " + refusals
	}
	d.news = append(d.news, reconcile.Outcome{Name: "Placed", Count: len(portions), Message: message})
}

func (d *decider) rebalance() {
	isRunning := d.plan.HasOpenShares() && !isFailing(d.status)
	if isRunning && (d.lostMember || d.plan.IsUnbalanced(d.parallelism())) {
		d.balance()
	}
}

func (d *decider) balance() {
	prefs := d.prefs
	if prefs == nil {
		prefs = d.plan.AsTheyAre()
	}
	d.plan = d.plan.Balanced(d.parallelism(), prefs, d.tieBreakKey())
}
