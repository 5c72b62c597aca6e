package cleanup

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A delete's preconditions cover only the object. This file looks once more, at the last moment, at the rest of what
// a verdict went by: the policies, the labels by which they reach the namespace, and what protects the object.

// recheckPolicies finds out whether the policies of a namespace, or the cluster-wide ones, are as they were read.
func (o *Observation) recheckPolicies(c *kube.Client, kind kube.Resource, namespace string) *reconcile.Recheck[bool] {
	return reconcile.NewRecheck(func(ctx context.Context) (bool, error) {
		read, current := map[types.UID]int64{}, map[types.UID]int64{}
		for _, p := range o.Policies[namespace] {
			read[p.UID] = p.Generation
		}
		policies, err := kube.All[kube.Metadata](ctx, c, kind, kube.Query{Namespace: namespace})
		for _, p := range policies {
			if p.DeletionTimestamp == nil {
				current[p.UID] = p.Generation
			}
		}
		return maps.Equal(read, current), err
	})
}

// recheckReach finds out whether the cluster-wide policies that act in a namespace are still the same ones.
func (o *Observation) recheckReach(c *kube.Client, namespace string) *reconcile.Recheck[bool] {
	return reconcile.NewRecheck(func(ctx context.Context) (bool, error) {
		if len(o.Policies[""]) == 0 {
			return true, nil
		}
		current, err := policy.ReadNamespaces(ctx, c, namespace)
		for _, p := range o.Policies[""] {
			if p.Reach.Includes(namespace, current) != p.Reach.Includes(namespace, o.namespaceLabels) {
				return false, err
			}
		}
		return true, err
	})
}

// isStillIdle finds out whether a Namespace has been deployed to since it was read. No event tells of that.
func isStillIdle(c *kube.Client, v *verdict.Verdict) reconcile.Check {
	return func(ctx context.Context) (bool, time.Time, error) {
		if !v.IsForIdleness() {
			return true, time.Now(), nil
		}
		current, err := kinds.LastDeploys(ctx, c, []*kinds.Object{v.Object})
		return err == nil && !current[v.Object].IsUnknown && !current[v.Object].Time.After(v.LastDeploy.Time), time.Now(), err
	}
}

// A protection has a reason for each of some objects that always stays.
type protection = reconcile.Recheck[map[*kinds.Object]*kinds.Reason]

// recheckProtection looks again for all the objects of one kind that a namespace is about to lose.
func (n *namespaceWork) recheckProtection(k *kinds.Kind) *protection {
	return reconcile.NewRecheck(func(ctx context.Context) (map[*kinds.Object]*kinds.Reason, error) {
		var due []*kinds.Object
		for _, v := range n.decision.Verdicts {
			if v.Kind == k && v.DueStep(n.now) == verdict.Remove {
				due = append(due, v.Object)
			}
		}
		return k.Protect(ctx, n.pass.Env, due)
	})
}

// isUnprotected finds out whether the object has come into use, or under protection.
// The answer's age counts from when it came, or nothing could be deleted where the pods take seconds to list.
func isUnprotected(look *protection, o *kinds.Object) reconcile.Check {
	return func(ctx context.Context) (bool, time.Time, error) {
		if look == nil {
			return true, time.Now(), nil
		}
		reasons, _, err := look.Get(ctx)
		// What was not found is a kind, and must not pass for the object.
		return err == nil && reasons[o] == nil, time.Now(), kube.IgnoreNotFound(err)
	}
}
