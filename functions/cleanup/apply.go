package cleanup

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

func (f *Function) apply(ctx context.Context, verdicts []*verdict, now time.Time) (time.Time, error) {
	return policy.Each(ctx, f.env, verdicts, func(v *verdict) (time.Time, error) {
		if v.kept || v.due.After(now) || policy.BackingOff(v.by, now) {
			return time.Time{}, nil
		}
		if chore.OutOfTime(ctx) {
			return now, nil
		}
		err := f.env.Kube.Delete(ctx, kube.Jobs.Ref(v.job.namespace, v.job.name), v.job.version, metav1.DeletePropagationBackground)
		switch {
		case kube.Unavailable(err):
			return time.Time{}, err
		case kube.Stale(err):
			return now, nil
		}
		v.deleted, v.err = err == nil, err
		return time.Time{}, nil
	})
}

func (f *Function) record(ctx context.Context, p *plan, w *world, verdicts []*verdict, now time.Time) (time.Time, error) {
	var deleted, faults []string
	var next time.Time
	for _, v := range verdicts {
		switch {
		case v.by != p:
		case v.deleted:
			deleted = append(deleted, v.job.name)
		case v.err != nil:
			faults = append(faults, v.err.Error())
		case v.due.After(now):
			next = chore.Earliest(next, v.due.Add(time.Second-1).Truncate(time.Second))
		}
	}
	var outcomes []chore.Outcome
	saved, _, err := policy.Update(ctx, f.env.Kube, p.CleanupPolicy, func(c *v1alpha1.CleanupPolicy) {
		s, health := &c.Status, policy.Working(p.Spec.Switches)
		if outcomes = nil; len(deleted) > 0 {
			s.Deleted += int64(len(deleted))
			s.LastAction = policy.Action(fmt.Sprintf("deleted %s: %s", chore.Plural(len(deleted), "Job"), chore.Some(deleted, ", ")), now)
			outcomes = append(outcomes, chore.Outcome{Name: "Deleted", Message: s.LastAction.Message, Count: len(deleted)})
		}
		switch {
		case policy.BackingOff(c, now):
			return
		case p.invalid != nil:
			health, s.Retry = policy.Invalid(p.invalid), nil
		case len(faults) > 0:
			health, s.Retry = policy.Health{Reason: "DeleteFailed", Message: chore.Some(faults, "; ")}, policy.BackOff(c, now)
		default:
			s.Retry = nil
		}
		if !w.whole {
			next = chore.Earliest(next, policy.From(s.NextTime))
		}
		s.NextTime = policy.Time(chore.Earliest(next, policy.RetryTime(&s.PolicyStatus)))
		outcomes = append(outcomes, policy.SetReady(&s.PolicyStatus, health, p.Generation, now)...)
	})
	p.CleanupPolicy = saved
	policy.Report(ctx, f.env, p, outcomes)
	return policy.From(saved.Status.NextTime), err
}
