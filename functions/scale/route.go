package scale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// Route implements reconcile.Function.
func (Function) Route(ctx context.Context, env reconcile.Env, c reconcile.Change) (reconcile.Appointment, error) {
	var matters bool
	var err error
	switch kind := builtInKind(c.Kind); {
	case c.IsAbout(PolicyKinds...):
		return env.RoutePolicy(ctx, c)
	case c.IsAbout(policy.Calendars):
		return env.AtOnce(reconcile.Everywhere), nil
	case c.IsAbout(kube.Namespaces) && !c.Gone:
		return env.AtOnce(c.Name), nil
	case kind != nil:
		return routeWorkload(ctx, env, kind, c)
	case c.IsAbout(kube.PingSources), c.IsAbout(policy.BackupSchedules) && c.Gone:
		matters = true
	case c.IsAbout(policy.BackupSchedules):
		var requests map[string][]policy.WakeRequest
		requests, err = policy.ListWakeRequests(ctx, env.Kube, kube.Query{Namespace: c.Namespace, Name: c.Name})
		matters = len(requests) > 0
	case c.IsAbout(kube.Jobs):
		job := kube.Jobs.Ref(c.Namespace, c.Name)
		matters, err = policy.IsAwaited[policy.Scale](ctx, env.Kube, job, policy.ScaleSchedules, policy.ScaleSources)
	}
	if !matters {
		return reconcile.Appointment{}, err
	}
	return env.AtOnce(c.Namespace), nil
}

// routeWorkload answers a change to a workload, or an autoscaler. Most changes are our own resizes,
// and their pods coming and going. For those, one look at its labels is enough.
func routeWorkload(ctx context.Context, env reconcile.Env, kind *Kind, c reconcile.Change) (reconcile.Appointment, error) {
	workload, err := kind.find(ctx, env.Kube, c.Namespace, c.Name)
	if workload == nil {
		return reconcile.Appointment{}, err
	}
	if now := env.Now(); isAsLabelled(workload, now) {
		return reconcile.Appointment{Time: Target{Workload: workload}.WakeEnd(now), Namespace: c.Namespace}, nil
	}
	return env.AtOnce(c.Namespace), nil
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
