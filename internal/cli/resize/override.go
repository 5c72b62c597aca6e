package resize

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/wait"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
)

// IDOf returns that of an Override's target.
func IDOf(t v1alpha1.OverrideTarget) program.ID {
	return program.ID{Kind: t.Kind, Namespace: t.Namespace, Name: t.Name}
}

// ResultsOf returns a result for each of an Override's targets that is in that state, and an error for each other.
func ResultsOf(targets []v1alpha1.OverrideTarget, state string) (results []Result, errs []error) {
	results = []Result{} // never nil, so that JSON has an empty array in place of null
	for _, t := range targets {
		id := IDOf(t)
		if t.State == v1alpha1.TargetHeld {
			results = append(results, Result{ID: id, Message: fmt.Sprintf("%s, %s", id, cmp.Or(t.Message, state))})
		} else {
			errs = append(errs, fmt.Errorf("%s: %s", id, t.Message))
		}
	}
	return results, errs
}

// Obey does what Upkeep would do for an Override, to the targets of the policies that the user can see.
func Obey(ctx context.Context, c *cluster.Cluster, stored *override.Stored) (targets []v1alpha1.OverrideTarget, err error) {
	err = wait.PollUntilContextCancel(ctx, readyPoll, true, func(ctx context.Context) (bool, error) {
		workloads, err := ReadWorkloads(ctx, c)
		targets = nil
		for _, w := range workloads {
			i := slices.IndexFunc(w.Overrides, func(o override.Override) bool { return o.UID == stored.UID })
			if i >= 0 && w.IsUnder(w.Overrides[i], c.Env.Now()) {
				targets = append(targets, w.obey(ctx, c, w.Overrides[i]))
			}
		}
		// A stage that has failed would keep the others waiting until Upkeep has recorded that.
		has := func(state v1alpha1.TargetState) bool {
			return slices.ContainsFunc(targets, func(t v1alpha1.OverrideTarget) bool { return t.State == state })
		}
		return !has(v1alpha1.TargetPending) || has(v1alpha1.TargetFailed), err
	})
	return targets, err
}

func (w *Workload) obey(ctx context.Context, c *cluster.Cluster, o override.Override) v1alpha1.OverrideTarget {
	now := c.Env.Now()
	d := target.Decide(w.Target, now)
	if rule := d.Resize; rule != nil && rule.Override != nil {
		t, steps, err := scale.Prepare(ctx, c.Env.Kube, w.Target, rule.RequestAt(w.Target, now))
		if err == nil {
			w.Target, err = scale.Write(ctx, c.Env.Kube, t, steps)
		}
		if err == nil {
			err = w.handBack(ctx, c.Env.Kube)
		}
		if result := (target.Result{Policy: rule.Policy, Pending: true}); kube.IsStale(err) {
			d.Settled = append(d.Settled, result)
		} else if err != nil {
			d.Settled = append(d.Settled, result.Failed(w.Ref(), err))
		}
	}
	return w.StateUnder(o, d.Settled, now)
}
