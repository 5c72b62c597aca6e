// Package scale resizes workloads and autoscalers on a schedule.
//
// A target's labels hold all that must survive a crash: the last slot that was
// applied to it, and its original size. A pass compares that slot with the
// latest one of its rules, so it does not matter which event started the pass,
// or how late.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package scale

import (
	"context"
	"errors"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules;clusterscaleschedules,verbs=get;list
// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules/status;clusterscaleschedules/status,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets,verbs=get;list;patch
// +kubebuilder:rbac:groups=batch,resources=cronjobs,verbs=get;list;patch
// +kubebuilder:rbac:groups=autoscaling,resources=horizontalpodautoscalers,verbs=get;list;patch;create;update;delete
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list
// +kubebuilder:rbac:groups=sources.knative.dev,resources=pingsources,verbs=get;list
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// Function is the scale chore.
type Function struct{ env chore.Env }

// New returns the function.
func New(env chore.Env) *Function { return &Function{env} }

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []chore.Watch {
	return []chore.Watch{
		{Resource: policy.ScaleSchedules}, {Resource: policy.ClusterScaleSchedules}, {Resource: kube.Jobs}, policy.UserPingSources,
		{Resource: kube.Deployments, Selector: v1alpha1.LabelSavedReplicas}, {Resource: kube.StatefulSets, Selector: v1alpha1.LabelSavedReplicas},
	}
}

// Run applies the slots that are due within scope.
func (f *Function) Run(ctx context.Context, scope chore.Scope) (time.Time, error) {
	policies, wake, err := f.concerned(ctx, scope)
	if err != nil {
		return time.Time{}, err
	}
	w, err := f.observe(ctx, policies, nil, "")
	if err == nil && !scope.Sweep() && slices.ContainsFunc(w.targets, func(t *target) bool { return t.wantsWrite(w.now) }) {
		// Only now is it worth reading the other policies, whose slots and holds may outrank these.
		w, err = f.observeWithPeers(ctx, policies)
	}
	if err != nil {
		return time.Time{}, err
	}
	// Resize first and report afterwards: only the resizes have to be on time.
	left, applyErr := policy.Each(ctx, f.env, w.targets, func(t *target) (time.Time, error) { return f.apply(ctx, t, w.now) })
	if !left.IsZero() && chore.OutOfTime(ctx) { // the remaining resizes come before any status
		for _, p := range w.plans {
			if !p.Spec.DryRun {
				policy.Report(ctx, f.env, p, p.actions(p.results()))
			}
		}
		return left, applyErr
	}
	next, err := policy.Each(ctx, f.env, w.plans, func(p *plan) (time.Time, error) { return f.record(ctx, p) })
	policy.Census(ctx, f.env, scope, w.plans)
	return instant.Earliest(wake, left, next), errors.Join(applyErr, err)
}
