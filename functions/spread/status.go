package spread

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/spread/member"
	"upkeep.dev/upkeep/functions/spread/planner"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// poll is the longest wait between looks at members, while they have work.
const poll = 30 * time.Second

const reasonWaiting = "Waiting"

// describe completes the parent's status, and says when to look again.
func (d *decider) describe() {
	d.sumCounts()
	if len(d.plan.Shares) > 0 {
		record, _ := json.Marshal(d.plan) // numbers and strings always marshal
		d.setTrue(v1alpha1.ConditionPlan, "Recorded", string(record))
	}
	d.setHealth(d.health())
	if d.isDone() {
		d.finish()
		return
	}

	d.next = instant.EarliestAfter(d.now, d.deadline())
	isAtRest := isSuspended(d.parent) && !isFailing(d.status) && len(d.holdUps) == 0 && !hasPods(d.status)
	if d.plan.HasOpenShares() && !isAtRest || d.obstacle.Reason == reasonNoUsableMember {
		lastChange := cmp.Or(findCondition(d.status, v1alpha1.ConditionPlan), findCondition(d.status, v1alpha1.ConditionSpread))
		d.next = instant.Earliest(d.next, reconcile.NextPoll(lastChange.LastTransitionTime.UTC(), d.now, poll))
	}
}

func (d *decider) sumCounts() {
	var total planner.Share
	for _, s := range d.plan.Shares {
		total.Active += s.Active
		total.Ready += s.Ready
		total.Terminating += s.Terminating
		total.Succeeded += s.Succeeded
		total.Failed += s.Failed
	}
	d.status.Active = total.Active
	d.status.Ready = &total.Ready
	d.status.Terminating = &total.Terminating
	// The API server does not let these two fall.
	d.status.Succeeded = max(d.status.Succeeded, total.Succeeded)
	d.status.Failed = max(d.status.Failed, total.Failed)
}

func (d *decider) health() reconcile.Health {
	hasBadPreferences := d.prefs == nil
	switch {
	case len(d.holdUps) > 0:
		return reconcile.Health{Reason: "MemberUnavailable", Message: "a share is held up in " + d.describeHoldUps()}
	case d.obstacle.Reason != "" && (d.hasUnplacedWork() || hasBadPreferences):
		return d.obstacle
	case d.hasUnplacedWork() && !isFailing(d.status):
		return reconcile.Health{Reason: reasonWaiting, Message: "no work is placed while the Job is suspended, or its parallelism is 0"}
	}
	return reconcile.Health{OK: true, Reason: "Placed", Message: cmp.Or(d.plan.String(), "nothing was placed")}
}

func (d *decider) describeHoldUps() string {
	return wording.FirstFew(d.holdUps, "; and in ")
}

// setHealth sets condition upkeep.dev/Spread. It lets a fault's wording stand for a while, because a member's
// errors may differ each time, as by a port number, and every write of the status causes another pass.
func (d *decider) setHealth(h reconcile.Health) {
	old := findCondition(d.status, v1alpha1.ConditionSpread)
	isSameFault := old != nil && !h.OK && old.Reason == h.Reason
	// The message about bad preferences is our own, and should follow the user's edits at once.
	if isSameFault && d.prefs != nil && d.now.Before(old.LastTransitionTime.Add(poll)) {
		return
	}
	h.Message = wording.Shorten(h.Message)
	isNews := d.setCondition(v1alpha1.ConditionSpread, h)
	if isNews && !h.OK && h.Reason != reasonWaiting {
		d.news = append(d.news, reconcile.Warned(h.Message))
	}
}

// fail keeps the first cause. The parent is Failed only when the other shares have stopped.
func (d *decider) fail(reason, message string) {
	if !isFailing(d.status) {
		d.setTrue(batchv1.JobFailureTarget, reason, wording.Shorten(message))
	}
}

// followSuspension leaves startTime as it is, which keeps the pod template immutable once members have it.
func (d *decider) followSuspension() {
	if isSuspended(d.parent) {
		d.setTrue(batchv1.JobSuspended, "JobSuspended", "the Job is suspended")
		return
	}
	d.status.StartTime = cmp.Or(d.status.StartTime, d.timeToWrite())
	if findCondition(d.status, batchv1.JobSuspended) != nil {
		d.setCondition(batchv1.JobSuspended, reconcile.Health{Reason: "JobResumed", Message: "the Job was resumed"})
	}
}

func (d *decider) finish() {
	d.status.StartTime = cmp.Or(d.status.StartTime, d.timeToWrite())
	if cause := trueCondition(d.status, batchv1.JobFailureTarget); cause != nil {
		d.news = append(d.news, reconcile.Failed(cause.Message))
		d.setTrue(batchv1.JobFailed, cause.Reason, cause.Message)
		return
	}
	const message = "every share is complete"
	d.setTrue(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonCompletionsReached, message)
	d.setTrue(batchv1.JobComplete, batchv1.JobReasonCompletionsReached, message)
	d.status.CompletionTime = d.timeToWrite()
	d.news = append(d.news, reconcile.Outcome{Name: "Completed", Message: message})
}

// timeToWrite is never a member's time, and never before the start, whatever our own clock has done.
func (d *decider) timeToWrite() *metav1.Time {
	return instant.ToAPI(instant.Latest(d.now, instant.OrZero(d.status.StartTime)))
}

func (d *decider) setTrue(kind batchv1.JobConditionType, reason, message string) {
	d.setCondition(kind, reconcile.Health{OK: true, Reason: reason, Message: message})
}

// setCondition reports whether the condition says something new.
func (d *decider) setCondition(kind batchv1.JobConditionType, h reconcile.Health) bool {
	c := batchv1.JobCondition{
		Type:               kind,
		Status:             corev1.ConditionFalse,
		Reason:             h.Reason,
		Message:            h.Message,
		LastProbeTime:      *d.timeToWrite(),
		LastTransitionTime: *d.timeToWrite(),
	}
	if h.OK {
		c.Status = corev1.ConditionTrue
	}
	old := findCondition(d.status, kind)
	if old == nil {
		d.status.Conditions = append(d.status.Conditions, c)
		return true
	}
	if old.Status == c.Status && old.Message == c.Message {
		return false
	}
	*old = c
	return true
}

// FollowUp reports the faults of the Jobs' own, such as a webhook on the hub that refuses a status.
func (n *namespaceWork) FollowUp() (reports []reconcile.Task) {
	for _, w := range n.works {
		if !reconcile.IsFault(w.err) {
			continue
		}
		n.LookAt(reconcile.NextMultiple(n.Now(), poll))
		reports = append(reports, reconcile.Task{Apply: func(ctx context.Context) error {
			n.Report(ctx, w.subject(), reconcile.Failed("the Job cannot be updated: "+w.err.Error()))
			return nil
		}})
	}
	// The other Jobs need not each wait for a member that is down. That it is back is left to a sweep's check.
	for _, m := range n.members {
		if health, isKnown := m.Health(); isKnown && !n.InSweep {
			status := n.statusOf(m, health)
			reports = append(reports, reconcile.Task{Apply: func(ctx context.Context) error {
				n.Record(ctx, status)
				return nil
			}})
		}
	}
	return reports
}

func (c *clusterWork) Policies() []policy.Policy {
	var clusters []policy.Policy
	for _, m := range c.members {
		clusters = append(clusters, m.MemberCluster)
	}
	return clusters
}

// Summaries has the members about which the sweep has learnt something.
func (c *clusterWork) Summaries() (summaries []reconcile.Summary) {
	for _, m := range c.members {
		health, isKnown := m.Health()
		if !isKnown {
			continue
		}
		if hasComeBack := health.OK && !reconcile.FaultOf(m).OK; hasComeBack {
			c.Again() // Jobs may be waiting for it
		}
		summaries = append(summaries, c.statusOf(m, health).AsSummary())
	}
	return summaries
}

func (h *hub) statusOf(m *member.Member, health reconcile.Health) reconcile.Status {
	describe := func(policy.Policy) reconcile.Finding { return reconcile.Finding{Ready: health} }
	return reconcile.Status{Policy: m.MemberCluster, Time: h.Now(), Describe: describe}
}
