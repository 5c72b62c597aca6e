package override

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// Watches are for each function that obeys Overrides.
var Watches = []reconcile.Watch{{Resource: policy.Overrides}, {Resource: policy.ClusterOverrides}}

// protecting are the effects that forbid a deletion, or a shrink.
var protecting = []v1alpha1.Effect{v1alpha1.EffectFreeze, v1alpha1.EffectKeep}

// Read returns those that may apply in a namespace, or in any. It takes two lists, unless there are some.
//
// It fails only if the API server is unavailable. With any other error, waking and backups go on,
// and StillAllows stops each deletion.
func Read(ctx context.Context, env reconcile.Env, namespace string) (All, error) {
	a := read(ctx, env, namespace, func(*Stored) bool { return true })
	a.recheck = reconcile.NewRecheck(func(ctx context.Context) (All, error) {
		current := read(ctx, env, namespace, func(o *Stored) bool { return slices.Contains(protecting, o.Spec.Effect) })
		if current.Err != nil && !kube.IsUnavailable(current.Err) {
			// It is not wrapped, since a kind that is not found must not pass for the object that is to be deleted.
			return current, errors.New("there may be a freeze, since the Overrides cannot be read: " + current.Err.Error())
		}
		return current, current.Err
	})
	if kube.IsUnavailable(a.Err) {
		return a, a.Err
	}
	return a, nil
}

func read(ctx context.Context, env reconcile.Env, namespace string, isWanted func(*Stored) bool) All {
	kinds := policy.OverrideKinds
	lists, errs := make([][]policy.Stored[Stored], len(kinds)), make([]error, len(kinds))
	_ = kube.Each(env.Kube, kinds, func(kind kube.Resource) error {
		i := slices.Index(kinds, kind)
		lists[i], errs[i] = policy.List[Stored](ctx, env.Kube, kind, kube.Query{Namespace: namespace})
		return nil
	})
	stored := slices.DeleteFunc(slices.Concat(lists...), func(o policy.Stored[Stored]) bool { return !isWanted(o.Object) })
	a := Of(stored, env.Now())

	var limitsErr, namespacesErr error
	if len(stored) > len(a.byNamespace[""]) {
		a.limits, limitsErr = readLimits(ctx, env)
	}
	if len(a.limits) > 0 || slices.ContainsFunc(a.byNamespace[""], func(o *parsed) bool { return !o.selector.Empty() }) {
		a.namespaces, namespacesErr = policy.ReadNamespaces(ctx, env.Kube, namespace)
	}
	a.Err = cmp.Or(append(errs, limitsErr, namespacesErr)...)
	return a
}

// limitingPolicy has the fields that the three kinds of cluster policy share.
type limitingPolicy struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		v1alpha1.Reach
		v1alpha1.Switches
		v1alpha1.OverrideLimit
	} `json:"spec"`
}

// readLimits reads those of all functions, so that each writes the same status for a freeze.
func readLimits(ctx context.Context, env reconcile.Env) (all []limit, _ error) {
	for _, f := range functions {
		limits, err := kube.List(ctx, env.Kube, f.limitedBy, kube.Query{}, func(p *limitingPolicy) (limit, bool) {
			reach, err := policy.NewReach(p, p.Spec.Reach, env.OwnNamespaces())
			isLive := err == nil && !p.Spec.Suspend && !p.Spec.DryRun && p.DeletionTimestamp == nil
			return limit{policy: f.limitedBy.Of(p), reach: reach, length: LimitOf(p.Spec.OverrideLimit)}, isLive
		})
		if err != nil {
			return all, err
		}
		all = append(all, limits...)
	}
	return all, nil
}

// StillAllows looks again, just before a deletion or a shrink, whether an Override has come to forbid it.
// All namespaces of a sweep share its reads.
func (a All) StillAllows(namespace string, f *Function) reconcile.Check {
	return func(ctx context.Context) (bool, time.Time, error) {
		current, readAt, err := a.recheck.Get(ctx)
		before, now := a.In(namespace, f), current.In(namespace, f)
		lastsLonger := func(effect v1alpha1.Effect) bool { return now.Last(effect).End.After(before.Last(effect).End) }
		return !slices.ContainsFunc(protecting, lastsLonger), readAt, err
	}
}
