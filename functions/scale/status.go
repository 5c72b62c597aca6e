package scale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// describe puts what the pass found and did into the status of changed.
func (s *summary) describe(stored policy.Policy) reconcile.Finding {
	changed := stored.(*policy.Scale)
	unmatched, _ := s.policy.Unmatched(s.matches)
	status := &changed.Status
	failures := s.failures(changed, unmatched)
	status.Targets = int32(s.targets)
	status.Failed = int32(len(failures))
	status.Failures = failures[:min(len(failures), wording.Few)]
	if s.policy.Invalid == nil {
		s.describeRules(status, unmatched)
	}
	s.describeSavings(status)
	s.describeResizedKinds(status)
	if status.SpecHash != s.policy.SpecHash { // if it is equal, another copy has dated the edit first
		status.SpecHash = s.policy.SpecHash
		status.SpecTime = instant.ToAPI(s.policy.LastEdit)
		status.StrictTargets = true
	}

	next := s.nextTime(status)
	return reconcile.Finding{
		Ready:    s.health(failures, next),
		Tried:    slices.ContainsFunc(s.results, func(r target.Result) bool { return r.Tried }),
		FailedIn: s.failedIn,
		Warnings: slices.Concat(s.warnings, s.policy.Exclusions.Warnings),
		Next:     next,
	}
}

// nextTime takes the next slots from the status, which knows whether a rule with once has just been used up.
func (s *summary) nextTime(status *v1alpha1.ScaleScheduleStatus) time.Time {
	if !s.policy.IsActive() {
		return time.Time{}
	}
	next := s.next
	for i, r := range s.policy.Rules {
		next = instant.EarliestAfter(s.now, next, instant.OrZero(status.Rules[i].NextSlot), r.HoldEnd())
	}
	return next
}

func (s *summary) health(failures []v1alpha1.TargetFailure, next time.Time) reconcile.Health {
	if s.policy.Invalid != nil {
		return reconcile.Invalid(s.policy.Invalid)
	}
	if len(failures) > 0 {
		first := failures[0]
		message := first.Target + ": " + first.Message
		if len(failures) > 1 {
			message = fmt.Sprintf("%d targets failed; the first is %s", len(failures), message)
		}
		return reconcile.Health{Reason: first.Reason, Message: message}
	}
	health := reconcile.Working(s.policy.Spec.Switches)
	followsJobs := slices.ContainsFunc(s.policy.Rules, func(r *rules.Rule) bool { return r.Slots.FromJobs })
	if health == reconcile.Active && next.IsZero() && s.policy.Spec.Autoscaler == nil && !followsJobs {
		return reconcile.NoSlotLeft
	}
	return health
}

// failures is sorted, with one entry for each target.
func (s *summary) failures(current *policy.Scale, unmatched []v1alpha1.TargetFailure) []v1alpha1.TargetFailure {
	if !s.policy.IsActive() {
		return nil
	}
	failures := slices.Clone(unmatched)
	for _, r := range s.policy.Rules {
		if r.Slots.Err != nil {
			failures = append(failures, rules.SourceFailed(r))
		}
	}
	for _, r := range s.results {
		if r.Failure != nil {
			failures = append(failures, *r.Failure)
		}
	}
	for _, old := range current.Status.Failures {
		// A fight is not over just because the other side has yet to answer.
		if old.Reason == rules.ReasonContested && reconcile.IsBackingOff(current, s.now) {
			failures = append(failures, old)
		}
	}
	slices.SortStableFunc(failures, func(a, b v1alpha1.TargetFailure) int { return cmp.Compare(a.Target, b.Target) })
	failures = slices.CompactFunc(failures, func(a, b v1alpha1.TargetFailure) bool { return a.Target == b.Target })
	if s.policy.HasStages() {
		for i, f := range failures {
			failures[i].Since = instant.ToAPI(cmp.Or(rules.FailingSince(current, f.Target), s.now))
		}
	}
	return failures
}

// describeResizedKinds forgets a kind only if the pass could have found its objects.
func (s *summary) describeResizedKinds(status *v1alpha1.ScaleScheduleStatus) {
	kinds := map[string]v1alpha1.ResizedKind{}
	if !s.policy.IsLive() || status.Failed > 0 {
		for _, kind := range status.ResizedKinds {
			kinds[policy.Hash(kind)] = kind
		}
	}
	for key, resource := range s.resized {
		kind := v1alpha1.ResizedKind{APIVersion: resource.TypeMeta().APIVersion, Kind: resource.Kind, Resource: resource.Plural}
		if key.Sleep.IsSet() {
			kind.Sleep = &v1alpha1.Sleep{Path: key.Sleep.Path, Value: runtime.RawExtension{Raw: []byte(key.Sleep.Value)}}
		}
		kinds[policy.Hash(kind)] = kind
	}
	status.ResizedKinds = nil
	for _, hash := range slices.Sorted(maps.Keys(kinds)) {
		status.ResizedKinds = append(status.ResizedKinds, kinds[hash])
	}
}

func (s *summary) describeSavings(status *v1alpha1.ScaleScheduleStatus) {
	p := s.policy
	if slices.ContainsFunc(slices.Concat(s.matches...), func(m rules.Match) bool { return kube.IsUnavailable(m.Err) }) {
		return // some targets are missing only because their server has not answered
	}
	hasResized := !p.Spec.DryRun && slices.ContainsFunc(s.results, func(r target.Result) bool { return r.Change != "" })
	target.UpdateSavings(p, status, s.savings, hasResized)
}
