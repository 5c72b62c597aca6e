package spread

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

// A sighting is what a pass found of one share.
type sighting struct {
	job     *batchv1.Job // nil if it does not exist
	removed bool         // its MemberCluster does not
	err     error        // why it could not be read, or brought in line
	read    bool
}

// A decision is a parent's new status.
type decision struct {
	parent *batchv1.Job
	now    time.Time
	plan   plan
	prefs  preferences // nil if the annotation is malformed
	status *batchv1.JobStatus
	news   []chore.Outcome // to report if the status is stored

	obstacle policy.Health // what keeps work from being placed
	troubles []string      // what holds up single shares
	moved    bool          // a member has been removed
}

// Validate returns what would keep a Job from being placed anywhere.
func Validate(parent *batchv1.Job) error {
	if _, obstacle := inspect(parent); obstacle.Reason != "" {
		return errors.New(obstacle.Message)
	}
	return nil
}

func inspect(parent *batchv1.Job) (prefs preferences, obstacle policy.Health) {
	prefs, err := readPreferences(parent.Annotations)
	if err != nil {
		obstacle = policy.Health{Reason: "InvalidPreferences", Message: err.Error()}
	}
	if ptr.Deref(parent.Spec.CompletionMode, "") == batchv1.IndexedCompletion {
		obstacle = policy.Health{Reason: "IndexedJob", Message: "an Indexed Job cannot be split, since each member would count from index 0; use completionMode NonIndexed"}
	}
	return prefs, obstacle
}

// decide takes in what has become of the shares. If work is left over, place comes next; conclude comes last.
func decide(parent *batchv1.Job, p plan, seen []sighting, now time.Time) *decision {
	d := &decision{parent: parent, now: now, plan: plan{p.Parallelism, slices.Clone(p.Shares)}, status: parent.Status.DeepCopy()}
	d.prefs, d.obstacle = inspect(parent)
	d.followSuspension()
	for i := range d.plan.Shares {
		if s := &d.plan.Shares[i]; s.End == "" {
			d.settle(s, seen[i])
		}
	}
	if deadline := d.deadline(); !deadline.IsZero() && !deadline.After(now) && !d.done() {
		d.fail(batchv1.JobReasonDeadlineExceeded, "the Job was active for longer than its activeDeadlineSeconds")
	}
	return d
}

func (d *decision) settle(s *share, seen sighting) {
	d.noteTrouble(s.Member, seen.err)
	job, name := seen.job, fmt.Sprintf("Job %s in %s", s.Job, s.Member)
	if job != nil {
		st := job.Status
		s.UID, s.Succeeded, s.Failed = job.UID, max(s.Succeeded, st.Succeeded), max(s.Failed, st.Failed)
		s.Active, s.Ready, s.Terminating = st.Active, min(ptr.Deref(st.Ready, 0), st.Active), ptr.Deref(st.Terminating, 0)
		if c := cmp.Or(holding(&st, batchv1.JobFailed), holding(&st, batchv1.JobFailureTarget)); c != nil {
			d.fail(cmp.Or(c.Reason, "MemberJobFailed"), name+" failed: "+c.Message)
		}
	}
	switch failing := holding(&d.parent.Status, batchv1.JobFailureTarget) != nil; {
	case seen.removed:
		s.finish(moved)
		d.moved = true
		d.news = append(d.news, chore.Outcome{Name: "Moved", Warning: true, Message: fmt.Sprintf("member %s was removed with %d succeeded; the rest of its share goes to the others", s.Member, s.Succeeded)})
	case !seen.read:
	case job != nil && holding(&job.Status, batchv1.JobComplete) != nil:
		s.finish(complete)
	case job != nil && holding(&job.Status, batchv1.JobFailed) != nil:
		s.finish(failed)
	case job == nil && s.UID != "", job != nil && job.DeletionTimestamp != nil:
		s.finish(lost)
		d.fail("MemberJobDeleted", name+" was deleted before it finished")
	case failing && (job == nil || halted(job)):
		s.finish(stopped)
	}
}

func (d *decision) noteTrouble(member string, err error) {
	if err != nil {
		d.troubles = append(d.troubles, fmt.Sprintf("%s: %v", member, err))
	}
}

func halted(job *batchv1.Job) bool {
	return ptr.Deref(job.Spec.Suspend, false) && holding(&job.Status, batchv1.JobSuspended) != nil && job.Status.Active == 0 && ptr.Deref(job.Status.Terminating, 0) == 0
}

func (d *decision) suspended() bool    { return ptr.Deref(d.parent.Spec.Suspend, false) }
func (d *decision) failing() bool      { return holding(d.status, batchv1.JobFailureTarget) != nil }
func (d *decision) parallelism() int32 { return ptr.Deref(d.parent.Spec.Parallelism, 1) }
func (d *decision) key() string        { return d.parent.Namespace + "/" + d.parent.Name }

// done reports whether there is nothing left to place or to wait for.
func (d *decision) done() bool {
	_, left := d.plan.unplaced(d.parent.Spec.Completions)
	return len(d.plan.open()) == 0 && (!left || d.failing())
}

// wantsPlacing reports whether there is work that could go to a member now.
func (d *decision) wantsPlacing() bool {
	_, left := d.plan.unplaced(d.parent.Spec.Completions)
	return left && d.obstacle.Reason == "" && !d.suspended() && !d.failing() && d.parallelism() > 0
}

// place gives the unplaced work to the usable members. The refusals say why the others are not.
func (d *decision) place(usable, refusals []string) {
	completions, _ := d.plan.unplaced(d.parent.Spec.Completions)
	portions, first := split(d.parallelism(), completions, usable, d.prefs, d.key()), len(d.plan.Shares) == 0
	if len(portions) == 0 {
		d.obstacle = policy.Health{Reason: "NoUsableMember", Message: "no member can take the Job: " + cmp.Or(wording.FirstFew(refusals, "; "), "there is no MemberCluster")}
		return
	}
	slices.SortFunc(portions, func(a, b portion) int { return cmp.Compare(a.member, b.member) })
	for _, p := range portions {
		d.plan.Shares = append(d.plan.Shares, share{Member: p.member, Job: d.plan.nextName(d.parent.Name, p.member), Parallelism: p.parallelism, Completions: p.completions})
	}
	if d.plan.Parallelism = d.parallelism(); !first {
		d.balance()
	}
	message := d.plan.String()
	if len(refusals) > 0 {
		message += "; not used: " + wording.FirstFew(refusals, "; ")
	}
	d.news = append(d.news, chore.Outcome{Name: "Placed", Count: len(portions), Message: message})
}

func (d *decision) balance() {
	prefs := d.prefs
	if prefs == nil { // with a malformed annotation, no member gets more than it has
		prefs = preferences{}
		for _, s := range d.plan.open() {
			prefs[s.Member] = preference{Weight: 1, MaxReplicas: new(s.Parallelism)}
		}
	}
	d.plan.balance(d.parallelism(), prefs, d.key())
}

// leave is conclude for a parent that is being deleted. It returns zero if no member has anything of it left.
func (d *decision) leave(seen []sighting) time.Time {
	d.status, d.troubles, d.news = d.parent.Status.DeepCopy(), nil, nil
	for i, s := range d.plan.Shares {
		d.noteTrouble(s.Member, seen[i].err)
	}
	if len(d.troubles) == 0 {
		return time.Time{}
	}
	d.setHealth(policy.Health{Reason: "DeletionHeldUp", Message: "the deletion is held up in " + wording.FirstFew(d.troubles, "; and in ")})
	return chore.Recheck(d.parent.DeletionTimestamp.UTC(), d.now, poll)
}
