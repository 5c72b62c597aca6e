package why

import (
	"context"
	"errors"
	"fmt"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/plan/simulate"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
)

// ofOverrides says what holds in a Namespace.
func (q question) ofOverrides(ctx context.Context) (answers []Answer, _ error) {
	if q.ref.Resource != kube.Namespaces {
		return nil, nil
	}
	all, err := override.Read(ctx, q.Env, q.Namespace)
	scale, cleanup := all.In(q.Namespace, override.Scale), all.In(q.Namespace, override.Cleanup)
	add := func(o override.Override, state, command string) {
		if o.End.After(q.now) {
			answers = append(answers, Answer{State: state, Cause: o.Explain(), Command: command})
		}
	}
	if freeze := cleanup.Last(v1alpha1.EffectFreeze); freeze.Stored != nil && policy.IsClusterWide(freeze) {
		add(freeze, "is frozen", "upkeep thaw -A")
	} else {
		add(freeze, "is frozen", "upkeep thaw -n "+q.Namespace)
	}
	switch o := scale.LastInARow(q.now); {
	case o == nil:
	case o.Spec.Effect == v1alpha1.EffectAsleep:
		add(*o, "has been put to sleep", "upkeep wake --for 4h -n "+q.Namespace)
	default:
		add(*o, "is kept awake", "upkeep sleep -n "+q.Namespace)
	}
	return answers, err
}

// ofExpiry asks what `plan` would. If nothing is to delete the object, it answers only if it must.
func (q question) ofExpiry(ctx context.Context, mustAnswer bool) ([]Answer, error) {
	out := &forecast.Forecast{Now: q.now, From: q.now}
	if err := simulate.VisibleCleanup(ctx, q.Cluster, out); err != nil {
		return nil, err
	}
	var faults []error
	for _, part := range out.Policies {
		if isAnnouncement := part.Ref.Name == ""; isAnnouncement {
			continue // ofAnnouncement says more
		}
		faults = append(faults, part.Faults...)
		for _, fate := range part.Fates {
			if fate.Ref.GroupKind() == q.ref.GroupKind() && fate.Ref.Name == q.ref.Name && !part.DryRun {
				return []Answer{q.describeFate(fate, fmt.Sprintf("%s, under %s", fate.Why, part.Ref))}, nil
			}
		}
	}
	if home := out.NamespaceFate(q.ref.Namespace); !home.Goes.IsZero() && mustAnswer && !q.isAnnouncedBefore(home.Goes) {
		fate := home.Takes(q.ref)
		return []Answer{q.describeFate(fate, fate.Why)}, nil
	}
	if q.Forbidden.Has(policy.ClusterCleanupPolicies) {
		return q.ofAnnouncement(ctx, mustAnswer)
	}
	if !mustAnswer {
		return nil, nil
	}
	if len(faults) > 0 {
		cause := "not all can be read that decides it: " + errors.Join(faults...).Error()
		return []Answer{{State: "may be up for deletion", Cause: cause}}, nil
	}
	a := Answer{State: "stays", Cause: "no cleanup policy applies to it now"}
	if q.ref.Resource == kube.Jobs {
		a.Next = "a policy's TTL can begin only when the Job has finished"
	}
	return []Answer{a}, nil
}

func (q question) describeFate(fate forecast.Fate, cause string) Answer {
	if fate.Blocked != "" {
		return Answer{State: "is up for deletion, but that is blocked", Cause: fate.Blocked, Next: "it is deleted once that is fixed"}
	}
	if fate.Goes.IsZero() {
		return Answer{State: "stays", Cause: cause}
	}
	a := Answer{State: "will be deleted", Cause: cause, Next: "it is deleted", NextTime: fate.Goes}
	a.Command = fmt.Sprintf("upkeep extend %s -n %s --for 3d", q.name(), q.Namespace)
	if q.ref.Namespace != "" && !fate.WithNamespace && q.Forbidden.Has(policy.ClusterCleanupPolicies) {
		a.Next += ", unless a cluster policy that you may not see deletes its Namespace sooner"
	}
	// The role edit covers Overrides, and neither Namespaces nor most custom kinds.
	if q.ref.Resource == kube.Namespaces || fate.WithNamespace || policy.IsCustom(q.ref.Group) && q.isAnnounced() {
		a.Command = fmt.Sprintf("upkeep extend namespace/%s --for 3d", q.Namespace)
	}
	return a
}

// ofAnnouncement is for a user who cannot see the cluster policies, but can read what one has put on the object.
func (q question) ofAnnouncement(ctx context.Context, mustAnswer bool) ([]Answer, error) {
	all, err := override.Read(ctx, q.Env, q.Namespace)
	overrides := all.In(q.Namespace, override.Cleanup)
	last := overrides.Last(v1alpha1.EffectKeep)
	if freeze := overrides.Last(v1alpha1.EffectFreeze); freeze.End.After(last.End) || q.mayFinish() && !q.isAnnounced() {
		last = freeze
	}
	at, isAnnounced := kinds.ParseExpires(q.object.Annotations[v1alpha1.AnnotationDeletingAt])
	switch {
	case isAnnounced && !last.End.After(at):
		cause := "a cluster policy has announced that; to see which, and why: kubectl events -n " + q.Namespace
		return []Answer{q.describeFate(forecast.Fate{Goes: at}, cause)}, err
	case !mustAnswer && !isAnnounced:
		return nil, err
	case last.End.After(q.now):
		return []Answer{{State: "stays for now", Cause: last.Explain(), Next: "a cluster policy may delete it", NextTime: last.End}}, err
	}
	a := q.describeFate(forecast.Fate{Goes: q.now}, "no deletion has been announced for it, and you may not see the cluster policies")
	a.State, a.NextTime, a.Next = "stays for now", time.Time{}, "expiry by age is always announced first"
	if q.mayFinish() {
		a.State, a.Next = "may be deleted once it has finished", "finished work goes after its TTL, with no notice"
	}
	return []Answer{a}, err
}

// mayFinish reports whether the object could go after a TTL, which Keep does not put off.
func (q question) mayFinish() bool {
	return q.ref.Resource == kube.Jobs || q.ref.Resource == kube.Pods || policy.IsCustom(q.ref.Group)
}

func (q question) isAnnounced() bool {
	return q.object.Annotations[v1alpha1.AnnotationDeletingAt] != ""
}

func (q question) isAnnouncedBefore(t time.Time) bool {
	at, isAnnounced := kinds.ParseExpires(q.object.Annotations[v1alpha1.AnnotationDeletingAt])
	return isAnnounced && at.Before(t)
}
