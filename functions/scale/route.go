package scale

import (
	"context"
	"fmt"
	"time"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// Route implements reconcile.Function.
func (Function) Route(ctx context.Context, env reconcile.Env, c reconcile.Change) (reconcile.Appointment, error) {
	var matters bool
	var err error
	switch kind := kinds.BuiltInKind(c.Kind); {
	case c.IsAbout(PolicyKinds...):
		return env.RoutePolicy(ctx, c)
	case c.IsAbout(policy.Calendars, policy.ClusterOverrides):
		return env.AtOnce(reconcile.Everywhere), nil
	case c.IsAbout(kube.Namespaces) && !c.Gone:
		return env.AtOnce(c.Name), nil
	case kind != nil:
		return routeWorkload(ctx, env, kind, c)
	case c.IsAbout(kube.PingSources, policy.Overrides), c.IsAbout(policy.BackupSchedules) && c.Gone:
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
func routeWorkload(ctx context.Context, env reconcile.Env, kind *kinds.Kind, c reconcile.Change) (reconcile.Appointment, error) {
	workload, err := kind.Find(ctx, env.Kube, c.Namespace, c.Name)
	if workload == nil {
		return reconcile.Appointment{}, err
	}
	if now := env.Now(); isAsLabelled(workload, now) {
		return reconcile.Appointment{Time: target.Target{Workload: workload}.WakeEnd(now), Namespace: c.Namespace}, nil
	}
	return env.AtOnce(c.Namespace), nil
}

// isAsLabelled reports whether a workload is as its last resize left it.
func isAsLabelled(workload *kinds.Object, now time.Time) bool {
	if workload.Enforced != "" && workload.Enforced != fmt.Sprint(workload.Size.Max) {
		return false
	}
	mayHaveUndoneHold := workload.Hold != "" && workload.Deployed.Any() && workload.Size != workload.ResizedTo
	if workload.HasUnsavedDeploy() || mayHaveUndoneHold {
		return false
	}
	until, err := target.Target{Workload: workload}.ParseAwakeUntil()
	shouldBeAwake := until.After(now)
	isHeldAwake := workload.Hold == target.HoldAwake
	needsEarlierStages := isHeldAwake && workload.Stage > 0
	return err == nil && shouldBeAwake == isHeldAwake && !needsEarlierStages
}
