package scale

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// record writes a plan's status and reports what the pass did for it.
func (f *Function) record(ctx context.Context, p *plan) (time.Time, error) {
	results, err := f.dropOrphans(ctx, p)
	if err != nil {
		return time.Time{}, err
	}
	var left time.Time
	if slices.ContainsFunc(results, func(r result) bool { return r.pending }) {
		left = p.now
	}
	results = append(results, p.results()...)
	next, err := policy.Record(ctx, f.env, &p.Scale, p.actions(results), p.Spec.DryRun, p.now, func(s *policy.Scale) []chore.Outcome { return p.describe(s, results) })
	return instant.Earliest(left, next), err
}

func (p *plan) results() (own []result) {
	for _, t := range p.targets {
		for _, r := range t.results {
			if r.plan == p {
				own = append(own, r)
			}
		}
	}
	return own
}

// actions sums up the changes, in one outcome for each rule.
func (p *plan) actions(results []result) (actions []chore.Outcome) {
	byCause := map[string][]result{}
	for _, r := range results {
		if cause := "autoscaler"; r.change != "" {
			if r.order != nil {
				cause = fmt.Sprintf("rule %q", r.order.rule.Name)
			}
			byCause[cause] = append(byCause[cause], r)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		o := chore.Outcome{Name: "Scaled", Count: len(byCause[cause])}
		var changes []string
		for _, r := range byCause[cause] {
			changes = append(changes, r.change)
			if r.order == nil {
				o.Name = "Configured"
			} else if r.order.due && !r.order.at.IsZero() {
				// What enforce applies for a time before the policy is not late.
				o.Slot, o.Done = instant.Latest(r.order.at, p.since), instant.Latest(o.Done, r.at)
			}
		}
		slices.Sort(changes)
		o.Message = cause + ": " + wording.FirstFew(changes, ", ")
		actions = append(actions, o)
	}
	return actions
}

// describe puts what the pass found and did into a status, and returns what is news.
func (p *plan) describe(s *policy.Scale, results []result) (news []chore.Outcome) {
	status := &s.Status
	failures := p.allFailures(s, results)
	status.Targets, status.Failed, status.Failures = int32(len(p.targets)), int32(len(failures)), failures[:min(len(failures), wording.Few)]
	if p.invalid == nil {
		status.Rules = p.ruleStatuses(status, results)
	}
	news = policy.SetWarnings(&status.PolicyStatus, p.warnings())

	health, next := policy.Working(p.Spec.Switches), p.nextFor(p.targets, p.now)
	retry := policy.BackOff(s, slices.ContainsFunc(results, func(r result) bool { return r.tried }), p.now)
	switch status.Retry = nil; {
	case p.invalid != nil:
		health = policy.Invalid(p.invalid)
	case len(failures) > 0:
		health, status.Retry = policy.Health{Reason: failures[0].Reason, Message: failures[0].Target + ": " + failures[0].Message}, retry
		if len(failures) > 1 {
			health.Message = fmt.Sprintf("%d targets failed; the first is %s", len(failures), health.Message)
		}
	case health == policy.Active && next.IsZero() && p.Spec.Autoscaler == nil && !slices.ContainsFunc(p.rules, func(r *rule) bool { return r.slots.Open() }):
		health = policy.Spent
	}
	status.NextTime = instant.ToAPI(instant.Earliest(next, policy.RetryTime(&status.PolicyStatus)))
	if status.SpecHash != p.hash { // else another copy has dated the edit first
		status.SpecHash, status.SpecTime = p.hash, instant.ToAPI(p.since)
	}
	return append(news, policy.SetReady(&status.PolicyStatus, health, p.Generation, p.now)...)
}

// allFailures is sorted, with one entry for each target.
func (p *plan) allFailures(s *policy.Scale, results []result) []v1alpha1.TargetFailure {
	if !p.active() {
		return nil
	}
	failures := slices.Clone(p.failures)
	for _, r := range p.rules {
		if r.slots.Err != nil {
			failures = append(failures, v1alpha1.TargetFailure{Target: fmt.Sprintf("rule %q", r.Name), Reason: "SourceFailed", Message: wording.Shorten(r.slots.Err.Error())})
		}
	}
	for _, r := range results {
		if r.failure != nil {
			failures = append(failures, *r.failure)
		}
	}
	for _, old := range s.Status.Failures {
		// A fight is not over because the other side has yet to answer.
		if old.Reason == contested && policy.BackingOff(s, p.now) {
			failures = append(failures, old)
		}
	}
	slices.SortStableFunc(failures, func(a, b v1alpha1.TargetFailure) int { return cmp.Compare(a.Target, b.Target) })
	return slices.CompactFunc(failures, func(a, b v1alpha1.TargetFailure) bool { return a.Target == b.Target })
}

func (p *plan) warnings() (warnings []string) {
	sleeps := slices.ContainsFunc(p.rules, (*rule).sleeps)
	for _, t := range p.targets {
		switch h, w := t.hpa, t.workload; {
		case t.kept():
		case h != nil && h.size.min == h.size.max && (h.hasSaved || h.ours()):
			warnings = append(warnings, fmt.Sprintf("%s is pinned at minimum = maximum = %d, so it cannot follow the load; raise maxReplicas", h.ref, h.size.max))
		case w != nil && w.catchUp && sleeps:
			warnings = append(warnings, fmt.Sprintf("%s will run a missed slot as soon as it is resumed; set its startingDeadlineSeconds to prevent that", w.ref))
		}
	}
	return warnings
}
