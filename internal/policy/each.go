package policy

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Each calls do for all items side by side, so that none holds up another, and
// returns the earliest time that any asked for. If the pass runs out of time, that is now.
func Each[T any](ctx context.Context, env chore.Env, items []T, do func(T) (time.Time, error)) (next time.Time, err error) {
	var mu sync.Mutex
	err = kube.Each(env.Kube, items, func(item T) error {
		due, err := do(item) // even out of time, when it can still report what was done
		mu.Lock()
		defer mu.Unlock()
		next = instant.Earliest(next, due)
		return err
	})
	if err != nil && ctx.Err() != nil {
		return env.Now(), nil // cut short rather than failed
	}
	return next, err
}

// Report passes on outcomes that concern one policy.
func Report(ctx context.Context, env chore.Env, p chore.Object, outcomes []chore.Outcome) {
	for _, o := range outcomes {
		env.Report(ctx, p, o)
	}
}

// Census counts policies by state, after a pass that saw them all.
func Census[P Policy](ctx context.Context, env chore.Env, scope chore.Scope, policies []P) {
	if !scope.Sweep() {
		return
	}
	states := map[string]int{"active": 0, "suspended": 0, "failing": 0}
	for _, p := range policies {
		switch ready := meta.FindStatusCondition(p.Common().Conditions, v1alpha1.ConditionReady); {
		case ready == nil || ready.Status != metav1.ConditionTrue:
			states["failing"]++
		case ready.Reason == Suspended.Reason:
			states["suspended"]++
		default:
			states["active"]++
		}
	}
	env.Census(ctx, states)
}
