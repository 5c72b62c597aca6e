package scale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// failureRecheck is how soon a sweep records a failure that a narrow pass has met.
// That is not at once, since a narrow ping would repeat its own pass for it, and fail again.
const failureRecheck = 5 * time.Second

// findings are what a pass found and did for one policy in one namespace.
type findings struct {
	namespace string
	matches   []Match
	targets   []*targetWork
	// others are the results that belong to no target.
	others []result
	// unreached says that the pass never came to decide for the namespace.
	unreached bool
}

// A summary is a policy's findings in all namespaces together.
type summary struct {
	*Policy
	targets []*Target
	results []result
	// unmatched are the failures of the entries of spec.targets.
	unmatched []v1alpha1.TargetFailure
	// resized has the kinds of the workloads that the policy has resized, and not yet restored.
	resized map[kindKey]kube.Resource
	// forTeams are what a cluster-wide policy tells the namespaces that it has changed.
	forTeams []reconcile.Outcome
	// failedIn are the namespaces in which a result is a failure.
	failedIn []string
	// left counts the targets that are left to the next pass.
	left int
	// isIncomplete says that an earlier pass is still at some targets, or that this one does not know them all.
	isIncomplete bool
	knowsPeers   bool
	// hasUnreadKind says that some targets are missing only because their server has not answered.
	hasUnreadKind bool
}

func newSummary(p *Policy, seen *Observation, namespaces ...*findings) summary {
	s := summary{Policy: p, knowsPeers: seen.knowsPeers, resized: map[kindKey]kube.Resource{}}
	var matches [][]Match
	for _, found := range namespaces {
		if found == nil {
			continue
		}
		matches = append(matches, found.matches)
		s.hasUnreadKind = s.hasUnreadKind || slices.ContainsFunc(found.matches, func(m Match) bool { return kube.IsUnavailable(m.Err) })
		results := slices.Clone(found.others)
		s.isIncomplete = s.isIncomplete || found.unreached
		for _, work := range found.targets {
			if slices.Contains(work.target.Policies, p) {
				s.targets = append(s.targets, &work.target)
			}
			if t := work.target; t.Workload != nil && p.hasResized(t.Workload) {
				face := t.Face()
				s.resized[kindKey{GroupKind: face.Ref.GroupKind(), sleep: face.sleep}] = face.Ref.Resource
			}
			results = append(results, work.resultsFor(p)...)
			s.isIncomplete = s.isIncomplete || work.isBusy()
			if work.unfinished != nil {
				s.left++
			}
		}
		s.results = append(s.results, results...)
		if policy.IsClusterWide(p) && !p.Spec.DryRun {
			s.forTeams = append(s.forTeams, outcomesForTeam(found.namespace, results)...)
		}
		if slices.ContainsFunc(results, func(r result) bool { return r.failure != nil }) {
			s.failedIn = append(s.failedIn, found.namespace)
		}
	}
	s.unmatched, _ = p.Unmatched(matches)
	return s
}

func (s summary) status(ctx context.Context) reconcile.Status {
	status := reconcile.Status{Policy: s.Scale, Time: s.now, Actions: s.actions(), ForTeams: s.forTeams, DryRun: s.Spec.DryRun}
	ranOutOfTime := s.left > 0 && reconcile.OutOfTime(ctx)
	notStarted := ranOutOfTime && s.left == len(s.targets)
	if s.isIncomplete || notStarted {
		return status // the pass that finishes the work records it
	}
	var warnings []string
	if ranOutOfTime {
		warnings = append(warnings, fmt.Sprintf("a pass ran out of time with %s left, which the next goes on with; "+
			"if that lasts, look for a slow admission webhook", wording.Count(s.left, "target")))
	}
	status.Describe = func(changed policy.Policy) reconcile.Finding {
		return s.describe(changed.(*policy.Scale), warnings)
	}
	return status
}

// partialStatus is for a cluster-wide policy that the pass has seen in one namespace only.
// It records what was done there, and leaves anything else to a sweep.
func (s summary) partialStatus(p *reconcile.Pass) reconcile.Status {
	p.WakeAt(s.NextTime())
	for _, t := range s.targets {
		p.LookAt(reconcile.Scope{Namespace: t.Ref().Namespace}, t.NextTime(s.now))
	}
	hasNewFailure := slices.ContainsFunc(s.results, func(r result) bool {
		return r.failure != nil && !reconcile.MustWait(s, s.failedIn[0], time.Time{}, s.now)
	})
	if hasNewFailure {
		p.WakeAt(reconcile.NextMultiple(s.now, failureRecheck))
	}
	if s.Spec.DryRun {
		return reconcile.Status{Policy: s.Scale, Time: s.now}
	}
	status := reconcile.StatusOfActions(s.Scale, s.actions(), s.now)
	status.ForTeams = s.forTeams
	return status
}

// describe puts what the pass found and did into the status of changed.
func (s summary) describe(changed *policy.Scale, warnings []string) reconcile.Finding {
	status := &changed.Status
	failures := s.failures(changed)
	status.Targets = int32(len(s.targets))
	status.Failed = int32(len(failures))
	status.Failures = failures[:min(len(failures), wording.Few)]
	if s.Invalid == nil {
		s.describeRules(status)
	}
	s.describeSavings(status)
	s.describeResizedKinds(status)
	if status.SpecHash != s.specHash { // if it is equal, another copy has dated the edit first
		status.SpecHash = s.specHash
		status.SpecTime = instant.ToAPI(s.lastEdit)
		status.StrictTargets = true
	}

	next := s.nextTime(status)
	return reconcile.Finding{
		Ready:    s.health(failures, next),
		Tried:    slices.ContainsFunc(s.results, func(r result) bool { return r.tried }),
		FailedIn: s.failedIn,
		Warnings: slices.Concat(warnings, s.targetWarnings(), s.Exclusions.Warnings),
		Next:     next,
	}
}

// nextTime takes the next slots from the status, which knows whether a rule with once has just been used up.
func (s summary) nextTime(status *v1alpha1.ScaleScheduleStatus) time.Time {
	if !s.IsActive() {
		return time.Time{}
	}
	var next time.Time
	for i, r := range s.Rules {
		next = instant.EarliestAfter(s.now, next, instant.OrZero(status.Rules[i].NextSlot), r.holdEnd())
	}
	for _, t := range s.targets {
		next = instant.Earliest(next, t.NextTime(s.now))
	}
	return next
}

func (s summary) health(failures []v1alpha1.TargetFailure, next time.Time) reconcile.Health {
	if s.Invalid != nil {
		return reconcile.Invalid(s.Invalid)
	}
	if len(failures) > 0 {
		first := failures[0]
		message := first.Target + ": " + first.Message
		if len(failures) > 1 {
			message = fmt.Sprintf("%d targets failed; the first is %s", len(failures), message)
		}
		return reconcile.Health{Reason: first.Reason, Message: message}
	}
	health := reconcile.Working(s.Spec.Switches)
	followsJobs := slices.ContainsFunc(s.Rules, func(r *Rule) bool { return r.Slots.FromJobs })
	if health == reconcile.Active && next.IsZero() && s.Spec.Autoscaler == nil && !followsJobs {
		return reconcile.NoSlotLeft
	}
	return health
}

// failures is sorted, with one entry for each target.
func (s summary) failures(current *policy.Scale) []v1alpha1.TargetFailure {
	if !s.IsActive() {
		return nil
	}
	failures := slices.Clone(s.unmatched)
	for _, r := range s.Rules {
		if r.Slots.Err != nil {
			failures = append(failures, sourceFailed(r))
		}
	}
	for _, r := range s.results {
		if r.failure != nil {
			failures = append(failures, *r.failure)
		}
	}
	for _, old := range current.Status.Failures {
		// A fight is not over just because the other side has yet to answer.
		if old.Reason == reasonContested && reconcile.IsBackingOff(current, s.now) {
			failures = append(failures, old)
		}
	}
	slices.SortStableFunc(failures, func(a, b v1alpha1.TargetFailure) int { return cmp.Compare(a.Target, b.Target) })
	failures = slices.CompactFunc(failures, func(a, b v1alpha1.TargetFailure) bool { return a.Target == b.Target })
	if s.hasStages() {
		for i, f := range failures {
			failures[i].Since = instant.ToAPI(cmp.Or(failingSince(current, f.Target), s.now))
		}
	}
	return failures
}
