package spread

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// poll is the longest wait between looks at members, while they have work.
const poll = 30 * time.Second

func condition(s *batchv1.JobStatus, kind batchv1.JobConditionType) *batchv1.JobCondition {
	if i := slices.IndexFunc(s.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind }); i >= 0 {
		return &s.Conditions[i]
	}
	return nil
}

// holding returns the condition if it is true.
func holding(s *batchv1.JobStatus, kind batchv1.JobConditionType) *batchv1.JobCondition {
	if c := condition(s, kind); c != nil && c.Status == corev1.ConditionTrue {
		return c
	}
	return nil
}

// stamp is the time to write. It is never a member's, and never before the start, whatever our own clock has done.
func (d *decision) stamp() *metav1.Time {
	return instant.ToAPI(instant.Latest(d.now, instant.OrZero(d.status.StartTime)))
}

// set reports whether the condition says something new.
func (d *decision) set(kind batchv1.JobConditionType, h policy.Health) bool {
	c := batchv1.JobCondition{Type: kind, Status: corev1.ConditionFalse, Reason: h.Reason, Message: h.Message, LastProbeTime: *d.stamp(), LastTransitionTime: *d.stamp()}
	if h.OK {
		c.Status = corev1.ConditionTrue
	}
	switch old := condition(d.status, kind); {
	case old == nil:
		d.status.Conditions = append(d.status.Conditions, c)
	case old.Status == c.Status && old.Message == c.Message:
		return false
	default:
		*old = c
	}
	return true
}

// fail keeps the first cause. The parent is Failed only when the other shares have stopped.
func (d *decision) fail(reason, message string) {
	if !d.failing() {
		d.set(batchv1.JobFailureTarget, policy.Health{OK: true, Reason: reason, Message: wording.Shorten(message)})
	}
}

// followSuspension leaves startTime as it is, which keeps the pod template immutable once members have it.
func (d *decision) followSuspension() {
	if d.suspended() {
		d.set(batchv1.JobSuspended, policy.Health{OK: true, Reason: "JobSuspended", Message: "the Job is suspended"})
		return
	}
	if d.status.StartTime = cmp.Or(d.status.StartTime, d.stamp()); condition(d.status, batchv1.JobSuspended) != nil {
		d.set(batchv1.JobSuspended, policy.Health{Reason: "JobResumed", Message: "the Job was resumed"})
	}
}

// deadline counts from the last resumption, as for any Job. It is zero if there is none.
func (d *decision) deadline() time.Time {
	seconds := d.parent.Spec.ActiveDeadlineSeconds
	if seconds == nil || d.suspended() || *seconds > math.MaxInt32 {
		return time.Time{}
	}
	start := d.status.StartTime.Time
	if resumed := condition(d.status, batchv1.JobSuspended); resumed != nil {
		start = instant.Latest(start, resumed.LastTransitionTime.Time)
	}
	return start.Add(time.Duration(*seconds) * time.Second).UTC()
}

// conclude completes the status, and returns when to look again.
func (d *decision) conclude() time.Time {
	if len(d.plan.open()) > 0 && !d.failing() && (d.moved || d.plan.unbalanced(d.parallelism())) {
		d.balance()
	}
	d.sum()
	if len(d.plan.Shares) > 0 {
		record, _ := json.Marshal(d.plan) // numbers and strings always marshal
		d.set(v1alpha1.ConditionPlan, policy.Health{OK: true, Reason: "Recorded", Message: string(record)})
	}
	d.setHealth(d.health())
	if d.done() {
		d.finish()
		return time.Time{}
	}

	next := d.deadline()
	if !next.After(d.now) {
		next = time.Time{}
	}
	asleep := d.suspended() && !d.failing() && len(d.troubles) == 0 && d.status.Active+*d.status.Terminating == 0
	if len(d.plan.open()) > 0 && !asleep || d.obstacle.Reason == "NoUsableMember" {
		lastChange := cmp.Or(condition(d.status, v1alpha1.ConditionPlan), condition(d.status, v1alpha1.ConditionSpread))
		next = instant.Earliest(next, chore.Recheck(lastChange.LastTransitionTime.UTC(), d.now, poll))
	}
	return next
}

// setHealth lets a fault's wording stand for a while. A member's errors may differ
// each time, as by a port number, and every write of the status causes another pass.
func (d *decision) setHealth(h policy.Health) {
	old := condition(d.status, v1alpha1.ConditionSpread)
	if old != nil && !h.OK && old.Reason == h.Reason && d.prefs != nil && d.now.Before(old.LastTransitionTime.Add(poll)) {
		return
	}
	if h.Message = wording.Shorten(h.Message); d.set(v1alpha1.ConditionSpread, h) && !h.OK && h.Reason != "Waiting" {
		d.news = append(d.news, chore.Outcome{Name: "Warned", Warning: true, Message: h.Message})
	}
}

func (d *decision) sum() {
	var total share
	for _, s := range d.plan.Shares {
		total.Active, total.Ready, total.Terminating = total.Active+s.Active, total.Ready+s.Ready, total.Terminating+s.Terminating
		total.Succeeded, total.Failed = total.Succeeded+s.Succeeded, total.Failed+s.Failed
	}
	s := d.status
	s.Active, s.Ready, s.Terminating = total.Active, &total.Ready, &total.Terminating
	s.Succeeded, s.Failed = max(s.Succeeded, total.Succeeded), max(s.Failed, total.Failed)
}

func (d *decision) health() policy.Health {
	switch _, left := d.plan.unplaced(d.parent.Spec.Completions); {
	case len(d.troubles) > 0:
		return policy.Health{Reason: "MemberUnavailable", Message: "a share is held up in " + wording.FirstFew(d.troubles, "; and in ")}
	case d.obstacle.Reason != "" && (left || d.prefs == nil):
		return d.obstacle
	case left && !d.failing():
		return policy.Health{Reason: "Waiting", Message: "no work is placed while the Job is suspended, or its parallelism is 0"}
	}
	return policy.Health{OK: true, Reason: "Placed", Message: cmp.Or(d.plan.String(), "nothing was placed")}
}

func (d *decision) finish() {
	d.status.StartTime = cmp.Or(d.status.StartTime, d.stamp())
	if cause := holding(d.status, batchv1.JobFailureTarget); cause != nil {
		d.news = append(d.news, chore.Failed(cause.Message))
		d.set(batchv1.JobFailed, policy.Health{OK: true, Reason: cause.Reason, Message: cause.Message})
		return
	}
	success := policy.Health{OK: true, Reason: batchv1.JobReasonCompletionsReached, Message: "every share is complete"}
	d.set(batchv1.JobSuccessCriteriaMet, success)
	d.set(batchv1.JobComplete, success)
	d.status.CompletionTime = d.stamp()
	d.news = append(d.news, chore.Outcome{Name: "Completed", Message: success.Message})
}
