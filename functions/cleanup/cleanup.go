// Package cleanup deletes finished work after a TTL, and other objects when they expire by age.
//
// Every object gets a verdict with a reason, from one pure function. An object is deleted only as it was read,
// so neither a new one of the same name nor one that was just marked to keep can be hit. One that expires by age
// is announced first, and only while its entry has no more of them due than it may delete.
//
// This package is the pass. Below it, package verdict decides, and package kinds knows each kind of object.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package cleanup

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=cleanuppolicies;clustercleanuppolicies,verbs=get;list
// +kubebuilder:rbac:groups=upkeep.dev,resources=cleanuppolicies/status;clustercleanuppolicies/status,verbs=update
// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules;backupschedules;calendars,verbs=list
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// These are for Overrides, and for the other cluster policies' maxOverride.
// +kubebuilder:rbac:groups=upkeep.dev,resources=overrides;clusteroverrides,verbs=get;list;delete
// +kubebuilder:rbac:groups=upkeep.dev,resources=overrides/status;clusteroverrides/status,verbs=update
// +kubebuilder:rbac:groups=upkeep.dev,resources=clusterscaleschedules;clusterbackupschedules,verbs=list

// PolicyKinds are the kinds that configure cleanup.
var PolicyKinds = []kube.Resource{policy.CleanupPolicies, policy.ClusterCleanupPolicies}

// leftoverPeriod lets every heartbeat search for leftover announcements, and spares the alarms in between.
const leftoverPeriod = 5 * time.Minute

// Function is the cleanup chore.
type Function struct {
	// lastSearch is when a sweep last searched for leftover announcements, in Unix seconds.
	lastSearch atomic.Int64
	// toSearch has the namespaces, or Everywhere, in which a policy has changed since.
	toSearch sync.Map
}

// New returns the function.
func New() reconcile.Function {
	return &Function{}
}

// IsPunctual implements reconcile.Function. Each expiry takes a list, so among many objects they go in batches.
func (*Function) IsPunctual() bool {
	return false
}

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []reconcile.Watch {
	return append([]reconcile.Watch{
		{Resource: policy.CleanupPolicies},
		{Resource: policy.ClusterCleanupPolicies},
		{Resource: kube.Jobs},
	}, override.Watches...)
}

// Route implements reconcile.Function.
func (f *Function) Route(ctx context.Context, env reconcile.Env, c reconcile.Change) (reconcile.Appointment, error) {
	switch {
	case c.IsAbout(PolicyKinds...):
		a, err := env.RoutePolicy(ctx, c)
		if !a.Time.IsZero() && !a.Time.After(env.Now()) {
			f.toSearch.Store(a.Namespace, true)
		}
		return a, err
	case c.IsAbout(policy.OverrideKinds...):
	case c.Gone:
		return reconcile.Appointment{}, nil
	case c.IsAbout(kube.Namespaces):
		return env.AtOnce(c.Name), nil
	case c.IsAbout(kube.Jobs):
		job, err := kube.Find[batchv1.Job](ctx, env.Kube, kube.Jobs.Ref(c.Namespace, c.Name))
		if job == nil || kube.TerminalCondition(job) == nil {
			return reconcile.Appointment{}, err
		}
	}
	return env.AtOnce(c.Namespace), nil // other kinds come from a source of the user's own
}

// Observe implements reconcile.Function.
func (f *Function) Observe(ctx context.Context, env reconcile.Env, namespace string) (reconcile.Snapshot, error) {
	policies, err := policy.ListActingIn[policy.Cleanup](ctx, env.Kube, PolicyKinds, namespace)
	if err != nil {
		return nil, err
	}
	seen, err := Observe(ctx, env, policies, namespace)
	if err != nil {
		return nil, err
	}
	clusterPolicies := seen.recheckPolicies(env.Kube, policy.ClusterCleanupPolicies, "")
	searches := f.isTimeToSearch(namespace, env.Now())
	// One reading of the clock serves all namespaces, so that they agree on how many objects are due.
	return func(now time.Time) map[string]reconcile.Work {
		parts := map[string]reconcile.Work{}
		for _, name := range append(seen.Namespaces(), namespace) {
			parts[name] = &namespaceWork{
				seen: seen, name: name, now: now, clusterPolicies: clusterPolicies, searches: searches && name == namespace,
			}
		}
		parts[reconcile.Everywhere] = &clusterWork{policies: seen.Policies[""], overrides: seen.overrides, now: now, searches: searches}
		return parts
	}, nil
}

// isTimeToSearch reports whether a pass is to look for leftover announcements.
func (f *Function) isTimeToSearch(namespace string, now time.Time) bool {
	_, hasChanged := f.toSearch.LoadAndDelete(namespace)
	if namespace != reconcile.Everywhere || !hasChanged && now.Sub(time.Unix(f.lastSearch.Load(), 0)) < leftoverPeriod {
		return hasChanged
	}
	f.lastSearch.Store(now.Unix())
	return true
}
