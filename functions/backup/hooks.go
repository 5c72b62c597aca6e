package backup

import (
	"context"

	"upkeep.dev/upkeep/functions/backup/hook"
	"upkeep.dev/upkeep/functions/backup/step"
)

func (w *stepWork) applyHooks(ctx context.Context) error {
	if w.stored == nil || !w.stored.Status.Hooks.IsUnderWay() {
		return nil
	}
	return w.repeat(ctx, func(ctx context.Context) (_ step.Plan, err error) {
		// The clock is read first, so that the steps are as they were at that time or later.
		situation, now := w.decision.Schedule.HookSituation(w.stored), w.pass.Now()
		if situation.Steps, err = w.observe(ctx, w.stored.Status.Hooks.Steps); err != nil {
			return step.Plan{}, err
		}
		d := hook.Decide(situation, now)
		if d.MovesTheRun() {
			w.pass.Again()
		}
		return d.Plan, w.store(ctx, w.withStatus(d.Status), nil, d.Plan)
	})
}
