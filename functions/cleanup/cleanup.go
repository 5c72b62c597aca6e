// Package cleanup deletes finished Jobs after a TTL.
//
// Every Job gets a verdict with a reason, from one pure function. A Job is
// deleted only as it was read, so neither a new Job of the same name nor one
// that was just marked to keep can be hit.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package cleanup

import (
	"context"
	"errors"
	"time"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=cleanuppolicies;clustercleanuppolicies,verbs=get;list
// +kubebuilder:rbac:groups=upkeep.dev,resources=cleanuppolicies/status;clustercleanuppolicies/status,verbs=update
// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules;backupschedules,verbs=list
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;delete
// +kubebuilder:rbac:groups=batch,resources=cronjobs,verbs=get;list
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// Function is the cleanup chore.
type Function struct{ env chore.Env }

// New returns the function.
func New(env chore.Env) *Function { return &Function{env} }

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []chore.Watch {
	return []chore.Watch{{Resource: policy.CleanupPolicies}, {Resource: policy.ClusterCleanupPolicies}, {Resource: kube.Jobs}}
}

// Run deletes the Jobs within scope whose time has come.
func (f *Function) Run(ctx context.Context, scope chore.Scope) (time.Time, error) {
	w, wake, err := f.observe(ctx, scope)
	if err != nil || w == nil {
		return wake, err
	}
	w.now = f.env.Now()
	verdicts := decide(w)
	left, applyErr := f.apply(ctx, verdicts, w.now)
	w.count(verdicts)
	next, err := policy.Each(ctx, f.env, w.plans, func(p *plan) (time.Time, error) { return f.record(ctx, p, w) })
	policy.Census(ctx, f.env, scope, w.plans)
	return instant.Earliest(wake, left, next), errors.Join(applyErr, err)
}
