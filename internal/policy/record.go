package policy

import (
	"context"
	"time"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Record ends a pass for one policy. It reports the actions, lets describe put
// what was found into the status, and returns when the policy is next due. What
// describe calls news is reported only if the status was written, and so only once.
func Record[T any, P Pointer[T]](ctx context.Context, env chore.Env, p *P, actions []chore.Outcome, dryRun bool, now time.Time, describe func(P) (news []chore.Outcome)) (time.Time, error) {
	if dryRun {
		actions = Rehearsed(actions)
	} else {
		Report(ctx, env, *p, actions)
	}
	var news []chore.Outcome
	saved, wrote, err := Update(ctx, env.Kube, *p, func(changed P) {
		news = append(SetLastAction(changed.Common(), actions, dryRun, now), describe(changed)...)
	})
	if wrote {
		Report(ctx, env, *p, news)
	}
	*p = saved
	return instant.OrZero(saved.Common().NextTime), err
}

// Rehearsed turns actions into what a dry run reports in their place.
func Rehearsed(actions []chore.Outcome) (planned []chore.Outcome) {
	for _, o := range actions {
		planned = append(planned, chore.Outcome{Name: "Planned", Message: "dry run: " + o.Message, Count: o.Count, Slot: o.Slot})
	}
	return planned
}
