package cleanup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// record writes a plan's status and reports what the pass did for it.
func (f *Function) record(ctx context.Context, p *plan, w *world) (time.Time, error) {
	if p.peer {
		return time.Time{}, nil
	}
	return policy.Record(ctx, f.env, &p.Policy, p.actions(), p.Spec.DryRun, w.now, func(c *Policy) []chore.Outcome { return p.describe(c, w.now) })
}

func (p *plan) actions() []chore.Outcome {
	t := p.tally
	if t.deleted == 0 {
		return nil
	}
	o := chore.Outcome{Name: "Deleted", Count: t.deleted, Message: fmt.Sprintf("deleted %s: %s", wording.Count(t.deleted, "Job"), strings.Join(t.shown, "; "))}
	if t.deleted > len(t.shown) {
		o.Message += fmt.Sprintf("; and %d more", t.deleted-len(t.shown))
	}
	return []chore.Outcome{o}
}

// describe puts what the pass found and did into a status, and returns what is news.
func (p *plan) describe(c *Policy, now time.Time) []chore.Outcome {
	s, t := &c.Status, p.tally
	if !p.Spec.DryRun {
		s.Deleted += int64(t.deleted)
	}
	if !p.whole {
		t = t.onTopOf(s)
	}
	s.Waiting, s.Kept, s.KeptBy = t.waiting, 0, nil
	for _, word := range slices.Sorted(maps.Keys(t.kept)) {
		s.Kept, s.KeptBy = s.Kept+t.kept[word].Count, append(s.KeptBy, t.kept[word])
	}

	health := policy.Working(p.Spec.Switches)
	switch {
	case p.invalid != nil:
		health, s.Retry = policy.Invalid(p.invalid), nil
	case len(t.faults) > 0:
		health, s.Retry = policy.Health{Reason: "DeleteFailed", Message: wording.FirstFew(t.faults, "; ")}, policy.BackOff(c, true, now)
	case policy.BackingOff(c, now), !p.whole && s.Retry != nil && s.ObservedGeneration == p.Generation:
		health = policy.Fault(&s.PolicyStatus)
	default:
		s.Retry = nil
	}
	s.NextTime = instant.ToAPI(instant.Earliest(t.next, policy.RetryTime(&s.PolicyStatus)))
	return append(policy.SetWarnings(&s.PolicyStatus, t.warnings), policy.SetReady(&s.PolicyStatus, health, p.Generation, now)...)
}

// onTopOf is for a pass that saw only some Jobs. It cannot tell which of them
// were counted before, so it raises no count past what it saw itself.
func (t tally) onTopOf(s *v1alpha1.CleanupPolicyStatus) tally {
	t.waiting, t.warnings, t.kept = max(t.waiting, s.Waiting), slices.Concat(t.warnings, s.Warnings), maps.Clone(t.kept)
	if t.kept == nil {
		t.kept = map[string]v1alpha1.KeptJobs{}
	}
	for _, old := range s.KeptBy {
		if old.Count >= t.kept[old.Reason].Count {
			t.kept[old.Reason] = old
		}
	}
	// Under churn, a sweep that is about to come takes this Job too.
	planned, patience := instant.OrZero(s.NextTime), time.Duration(0)
	if s.Waiting >= churn || s.LastAction != nil && planned.Sub(s.LastAction.Time.Time) <= 2*batchDelay {
		patience = batchDelay
	}
	if !planned.IsZero() && (t.next.IsZero() || planned.Sub(t.next) <= patience) {
		t.next = planned
	}
	return t
}
