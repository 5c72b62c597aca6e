// Package cleanup deletes finished work after a TTL, and other objects when they expire by age.
//
// Every object gets a verdict with a reason, from one pure function. An object is deleted only as it was read,
// so neither a new one of the same name nor one that was just marked to keep can be hit. One that expires by age
// is announced first, and only while its entry has no more of them due than it may delete.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package cleanup

import (
	"context"
	"sync/atomic"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=cleanuppolicies;clustercleanuppolicies,verbs=get;list
// +kubebuilder:rbac:groups=upkeep.dev,resources=cleanuppolicies/status;clustercleanuppolicies/status,verbs=update
// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules;backupschedules;calendars,verbs=list
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// PolicyKinds are the kinds that configure cleanup.
var PolicyKinds = []kube.Resource{policy.CleanupPolicies, policy.ClusterCleanupPolicies}

// leftoverPeriod lets every heartbeat search for leftover announcements, and spares the alarms in between.
const leftoverPeriod = 5 * time.Minute

// Function is the cleanup chore.
type Function struct {
	*reconcile.Loop
	// lastSearch is when a sweep last searched for leftover announcements, in Unix seconds.
	lastSearch atomic.Int64
}

// New returns the function.
func New(env reconcile.Env) *Function {
	f := &Function{}
	f.Loop = reconcile.NewLoop(env, f.observe)
	return f
}

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []reconcile.Watch {
	return []reconcile.Watch{
		{Resource: policy.CleanupPolicies},
		{Resource: policy.ClusterCleanupPolicies},
		{Resource: kube.Jobs},
	}
}

// observe is the function's reconcile.Observer.
func (f *Function) observe(ctx context.Context, p *reconcile.Pass) (reconcile.Work, error) {
	seen, err := observeScope(ctx, p)
	if err != nil {
		return reconcile.Work{}, err
	}
	var work reconcile.Work
	if seen != nil {
		work = newWork(p, seen)
		if seen.StaysValid() {
			work.IsCurrent = func(context.Context) bool { return true } // each deletion checks that itself
		}
	}
	isAboutPolicy := p.Scope.IsAbout(policy.CleanupPolicies) || p.Scope.IsAbout(policy.ClusterCleanupPolicies)
	policyHasChanged := isAboutPolicy && seen != nil && seen.dueFor == ""
	if policyHasChanged || p.Scope.IsSweep() && f.takeTurnToSearch(p.Now()) {
		work.Namespaces = append(work.Namespaces, &leftoverWork{pass: p, namespace: p.Scope.Namespace})
	}
	return work, nil
}

func (f *Function) takeTurnToSearch(now time.Time) bool {
	last := f.lastSearch.Load()
	return now.Sub(time.Unix(last, 0)) >= leftoverPeriod && f.lastSearch.CompareAndSwap(last, now.Unix())
}
