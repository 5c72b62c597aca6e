// Package scale resizes workloads and autoscalers on a schedule.
//
// A target's labels hold all that must survive a crash: the last slot that was
// applied to it, and its original size. A pass compares that slot with the
// latest one of its rules, so it does not matter which event started the pass,
// or how late.
//
// This package is the pass: observe.go, decide.go, apply.go and status.go. Below it, package target decides,
// package rules reads the policies, and package kinds knows each kind of workload.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package scale

import (
	"context"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules;clusterscaleschedules,verbs=get;list;watch
// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules/status;clusterscaleschedules/status,verbs=update
// +kubebuilder:rbac:groups=sources.knative.dev,resources=pingsources,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=upkeep.dev,resources=calendars,verbs=list;watch
// +kubebuilder:rbac:groups=upkeep.dev,resources=backupschedules,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// These are for Overrides, and for the other cluster policies' maxOverride.
// +kubebuilder:rbac:groups=upkeep.dev,resources=overrides;clusteroverrides,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=upkeep.dev,resources=overrides/status;clusteroverrides/status,verbs=update
// +kubebuilder:rbac:groups=upkeep.dev,resources=clustercleanuppolicies;clusterbackupschedules,verbs=list;watch

// PolicyKinds are the kinds that configure scale.
var PolicyKinds = []kube.Resource{policy.ScaleSchedules, policy.ClusterScaleSchedules}

type storedPolicy = policy.Stored[policy.Scale]

// Function is the scale chore.
type Function struct{}

// New returns the function.
func New() reconcile.Function {
	return Function{}
}

// IsPunctual implements reconcile.Function.
func (Function) IsPunctual() bool {
	return true
}

// Watches names the objects whose changes can make something due.
func (Function) Watches() []reconcile.Watch {
	return append([]reconcile.Watch{
		{Resource: policy.ScaleSchedules},
		{Resource: policy.ClusterScaleSchedules},
		{Resource: policy.Calendars},
		{Resource: policy.BackupSchedules},
		{Resource: kube.Namespaces},
		{Resource: kube.Jobs},
		reconcile.UsersPingSources,
		{Resource: kube.Deployments, Selector: v1alpha1.LabelSavedReplicas},
		{Resource: kube.StatefulSets, Selector: v1alpha1.LabelSavedReplicas},
		// An autoscaler changes all the time, so it is watched only while a deploy could undo a hold.
		{Resource: kube.Autoscalers, Selector: v1alpha1.LabelHold + "," + v1alpha1.LabelHold + "!=" + target.HoldAwake},
	}, override.Watches...)
}

// Observe implements reconcile.Function.
func (Function) Observe(ctx context.Context, env reconcile.Env, namespace string) (reconcile.Snapshot, error) {
	policies, err := policy.ListActingIn[policy.Scale](ctx, env.Kube, PolicyKinds, namespace)
	if err != nil {
		return nil, err
	}
	seen, err := observe(ctx, env, policies, namespace)
	if err != nil {
		return nil, err
	}
	seen.checksSleepPaths = true
	return func(now time.Time) map[string]reconcile.Work {
		parts := map[string]reconcile.Work{}
		for _, n := range seen.split(now) {
			parts[n.Name] = &namespaceWork{Namespace: n, seen: seen}
		}
		parts[reconcile.Everywhere] = &clusterWork{policies: seen.ClusterWide, overrides: seen.overrides, now: now}
		return parts
	}, seen.wakeRequestsErr
}
