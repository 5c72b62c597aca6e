// Package scale resizes workloads on a schedule.
//
// A target's labels hold all that must survive a crash: the last slot that was
// applied to it, and its original size. A pass compares that slot with the
// latest one of its rules, so it does not matter which event started the pass,
// or how late.
package scale

import (
	"context"
	"errors"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules,verbs=get;list
// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules/status,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets,verbs=get;patch
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list
// +kubebuilder:rbac:groups=sources.knative.dev,resources=pingsources,verbs=get;list
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// Function is the scale chore.
type Function struct{ env chore.Env }

// New returns the function.
func New(env chore.Env) *Function { return &Function{env} }

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []chore.Watch {
	return []chore.Watch{{Resource: kube.ScaleSchedules}, {Resource: kube.Jobs}, policy.UserPingSources}
}

// Run applies the slots that are due within scope.
func (f *Function) Run(ctx context.Context, scope chore.Scope) (time.Time, error) {
	policies, err := policy.Concerned[v1alpha1.ScaleSchedule](ctx, f.env.Kube, kube.ScaleSchedules, scope, policy.ScaleTimings)
	if err != nil {
		return time.Time{}, err
	}
	plans, targets, err := f.observe(ctx, policies)
	if err != nil {
		return time.Time{}, err
	}
	// Resize first and report afterwards: only the resizes have to be on time.
	left, applyErr := policy.Each(ctx, f.env, targets, func(t *target) (time.Time, error) { return f.apply(ctx, t) })
	next, err := policy.Each(ctx, f.env, plans, func(p *plan) (time.Time, error) { return f.record(ctx, p) })
	policy.Census(ctx, f.env, scope, plans)
	return chore.Earliest(left, next), errors.Join(applyErr, err)
}
