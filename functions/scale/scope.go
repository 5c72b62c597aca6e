package scale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

type storedPolicy = policy.Stored[policy.Scale]

// observeScope is the function's reconcile.Observer.
func observeScope(ctx context.Context, p *reconcile.Pass) (reconcile.Work, error) {
	policies, err := policiesInScope(ctx, p)
	if err != nil {
		return reconcile.Work{}, err
	}
	if p.Scope.IsSweep() {
		return observeWork(ctx, p, policies, nil, "", true)
	}
	if p.Scope.IsNamespace() {
		return observeWork(ctx, p, policies, nil, p.Scope.Namespace, true)
	}

	within := namespaceChangedIn(p.Scope)
	work, err := observeWork(ctx, p, policies, nil, within, false)
	if err != nil || !p.HasTasks(ctx, work) && !dependsOnPeers(work) {
		return work, err
	}

	// Only now is it worth reading the other policies, whose slots and holds may outrank these.
	namespace := cmp.Or(within, commonNamespace(policies))
	peers, err := peersOf(ctx, p.Kube, policies, namespace)
	if err != nil {
		return reconcile.Work{}, err
	}
	return observeWork(ctx, p, policies, peers, namespace, true)
}

func observeWork(
	ctx context.Context, p *reconcile.Pass, policies, peers []storedPolicy, within string, knowsPeers bool,
) (reconcile.Work, error) {
	seen, err := Observe(ctx, p.Env, policies, peers, within)
	if err != nil {
		return reconcile.Work{}, err
	}
	if seen.wakeRequestsErr != nil {
		return reconcile.Work{}, seen.wakeRequestsErr
	}
	seen.checksSleepPaths = true
	seen.knowsPeers = knowsPeers
	work := newWork(p, seen)
	if knowsPeers {
		known := liveGenerations(unwrap(slices.Concat(policies, peers)))
		work.IsCurrent = func(ctx context.Context) bool { return requirePolicies(ctx, p.Kube, within, known) == nil }
	}
	return work, nil
}

func isDryRun(s storedPolicy) bool {
	return s.Object.Spec.DryRun
}

// namespaceChangedIn returns the only namespace that an event concerns, if it is for a workload, a Namespace or a BackupSchedule.
func namespaceChangedIn(scope reconcile.Scope) string {
	if scope.IsAbout(kube.Namespaces) {
		return scope.Name
	}
	if builtInKind(scope.Kind) != nil || scope.IsAbout(policy.BackupSchedules) {
		return scope.Namespace
	}
	return ""
}

// dependsOnPeers reports whether a pass with nothing to write needs the other policies all the same: to know which
// targets an overridable policy has, whether an edited ScaleSchedule has taken a sleeping one from such a policy,
// or whose savings a deploy has changed.
func dependsOnPeers(work reconcile.Work) bool {
	for _, n := range work.Namespaces {
		for _, w := range n.(*namespaceWork).targets {
			if !w.target.IsTidy() {
				return true
			}
			for _, p := range w.target.Policies {
				isEdited := p.Status.ObservedGeneration != p.Generation
				if p.Spec.Overridable || isEdited && w.target.hasSaved() {
					return true
				}
			}
		}
	}
	return false
}

func policiesInScope(ctx context.Context, p *reconcile.Pass) ([]storedPolicy, error) {
	if kind := builtInKind(p.Scope.Kind); kind != nil {
		return policiesOfWorkload(ctx, p, kind)
	}
	if p.Scope.IsNamespace() {
		return policy.ListActingIn[policy.Scale](ctx, p.Kube, PolicyKinds, p.Scope.Namespace)
	}
	if p.Scope.IsAbout(kube.Namespaces) && !p.Scope.Gone {
		return policy.ListActingIn[policy.Scale](ctx, p.Kube, PolicyKinds, p.Scope.Name)
	}
	if p.Scope.IsAbout(policy.BackupSchedules) {
		return policiesForBackup(ctx, p)
	}
	var all []storedPolicy
	for _, kind := range PolicyKinds {
		policies, err := reconcile.PoliciesInScope[policy.Scale](ctx, p.Kube, p.Scope, kind, policy.ScaleSources)
		if err != nil {
			return nil, err
		}
		all = append(all, policies...)
	}
	return all, nil
}

// policiesForBackup answers a change to a BackupSchedule. One without needsAwake costs one read.
func policiesForBackup(ctx context.Context, p *reconcile.Pass) ([]storedPolicy, error) {
	if !p.Scope.Gone {
		requests, err := policy.ListWakeRequests(ctx, p.Kube, p.Scope.Query())
		if len(requests) == 0 {
			return nil, err
		}
	}
	return policy.ListActingIn[policy.Scale](ctx, p.Kube, PolicyKinds, p.Scope.Namespace)
}

// policiesOfWorkload answers a change to a workload, or an autoscaler. Most changes are our own resizes,
// and their pods coming and going. For those, one look at its labels is enough.
func policiesOfWorkload(ctx context.Context, p *reconcile.Pass, kind *Kind) ([]storedPolicy, error) {
	workload, err := kind.find(ctx, p.Kube, p.Scope.Namespace, p.Scope.Name)
	if workload == nil {
		return nil, err
	}
	now := p.Now()
	p.LookAt(reconcile.Scope{Namespace: workload.Ref.Namespace}, Target{Workload: workload}.WakeEnd(now))
	if isAsLabelled(workload, now) {
		return nil, nil
	}
	policies, err := policy.ListActingIn[policy.Scale](ctx, p.Kube, PolicyKinds, workload.Ref.Namespace)
	return slices.DeleteFunc(policies, func(s storedPolicy) bool { return !MayTarget(s.Object, workload) }), err
}

// isAsLabelled reports whether a workload is as its last resize left it.
func isAsLabelled(workload *Object, now time.Time) bool {
	if workload.Enforced != "" && workload.Enforced != fmt.Sprint(workload.Size.Max) {
		return false
	}
	mayHaveUndoneHold := workload.Hold != "" && workload.Deployed.Any() && workload.Size != workload.ResizedTo
	if workload.hasUnsavedDeploy() || mayHaveUndoneHold {
		return false
	}
	until, err := Target{Workload: workload}.parseAwakeUntil()
	shouldBeAwake := until.After(now)
	isHeldAwake := workload.Hold == HoldAwake
	needsEarlierStages := isHeldAwake && workload.Stage > 0
	return err == nil && shouldBeAwake == isHeldAwake && !needsEarlierStages
}

// MayTarget reports whether a policy names a workload, or has a selector that could pick it.
func MayTarget(s *policy.Scale, workload *Object) bool {
	return slices.ContainsFunc(s.Spec.Targets, func(t v1alpha1.Target) bool {
		kind := groupKind(t.APIVersion, t.Kind)
		if kind == hpaKind.GroupKind {
			return true // any autoscaler may be this workload's
		}
		id := *cmp.Or(workload.PartOf, new(workload.WorkloadID()))
		return kind == id.Kind && (t.Name == "" || t.Name == id.Name)
	})
}

// commonNamespace returns the namespace that all the policies are in, or "" if there is none.
func commonNamespace(policies []storedPolicy) string {
	namespace := policies[0].Object.Namespace
	if slices.ContainsFunc(policies, func(s storedPolicy) bool { return s.Object.Namespace != namespace }) {
		return ""
	}
	return namespace
}

// peersOf returns the other live policies that may act in a namespace, or in any.
func peersOf(ctx context.Context, c *kube.Client, policies []storedPolicy, namespace string) ([]storedPolicy, error) {
	inScope := sets.New[types.UID]()
	for _, s := range policies {
		inScope.Insert(s.Object.UID)
	}
	all, err := policy.ListActingIn[policy.Scale](ctx, c, PolicyKinds, namespace)
	return slices.DeleteFunc(all, func(s storedPolicy) bool {
		return inScope.Has(s.Object.UID) || isDryRun(s)
	}), err
}
