// Package spread splits one Job across member clusters, and reports it as one.
//
// The plan is recorded in the parent's status, with a precondition, and members
// are only ever steered towards what is recorded. So copies cannot disagree on
// who runs what, and whichever comes next goes on where one died.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package spread

import (
	"context"
	"errors"
	"sync"
	"time"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=memberclusters,verbs=get;list
// +kubebuilder:rbac:groups=upkeep.dev,resources=memberclusters/status,verbs=update
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;patch
// +kubebuilder:rbac:groups=batch,resources=jobs/status,verbs=update
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// Function is the spread chore.
type Function struct{ env chore.Env }

// New returns the function.
func New(env chore.Env) *Function { return &Function{env} }

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []chore.Watch {
	return []chore.Watch{{Resource: policy.MemberClusters}, {Resource: kube.Jobs}}
}

// Run moves on the spread Jobs within scope, and checks the members.
func (f *Function) Run(ctx context.Context, scope chore.Scope) (time.Time, error) {
	w, err := f.observe(ctx, scope)
	if w == nil {
		return time.Time{}, err
	}
	// All side by side, and without a limit: whatever waits for a member must take no other's turn.
	var work []func() (time.Time, error)
	for _, job := range w.parents {
		work = append(work, func() (time.Time, error) { return w.tend(ctx, job.DeepCopy()) })
	}
	for _, m := range w.members {
		if scope.Sweep() || scope.Picks(policy.MemberClusters) && scope.Name == m.Name {
			work = append(work, func() (time.Time, error) { return time.Time{}, w.check(ctx, m, scope.Sweep()) })
		}
	}
	times, errs := make([]time.Time, len(work)), make([]error, len(work))
	sideBySide(work, func(i int, do func() (time.Time, error)) { times[i], errs[i] = do() })

	next, err := policy.Each(ctx, f.env, w.members, func(m *member) (time.Time, error) { return w.record(ctx, m) })
	policy.Census(ctx, f.env, scope, w.members)
	if scope.About(policy.MemberClusters) && (len(w.members) == 0 || policy.Fault(w.members[0].Common()).OK) {
		next = f.env.Now() // it may have brought room for Jobs, or left work behind; finding those is a sweep's work
	}
	return instant.Earliest(append(times, next)...), errors.Join(append(errs, err)...)
}

func sideBySide[T any](items []T, do func(int, T)) {
	var all sync.WaitGroup
	for i, item := range items {
		all.Go(func() { do(i, item) })
	}
	all.Wait()
}
