// Package reconcile is the one loop that every function runs.
//
// A function is told where to look, never what to do. It observes the cluster, decides what is due now,
// applies that, and records it in the policies' status. So events can be lost, repeated, reordered or forged.
//
// The function supplies what is its own: what to read, what to decide, what to write. The loop supplies
// the rest, in the same way for all of them:
//
//   - Each namespace goes through those steps by itself, so that no tenant waits for another.
//   - An error or a panic stays with its policy. Only an outage of the API server fails the event.
//   - After a conflict, the task reads and decides again.
//   - A pass that runs out of time records what it did, and asks for another.
//   - Ready, the back-off and the reports follow from what the function has found.
package reconcile

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/internal/keyed"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Function is one chore, as its host sees it.
type Function interface {
	// Run does what is due now within scope, and says when to look again: zero is
	// never, and a time that has passed means that work is left. An error means
	// "retry the event"; a policy's own faults go to its status.
	Run(ctx context.Context, scope Scope) (next time.Time, err error)
}

// Env is all that a function has of the outside.
type Env struct {
	Kube *kube.Client
	Now  func() time.Time
	// Home is the home namespace. PodNamespace is the one that the process runs in, which is usually the same.
	Home, PodNamespace string
	Reporter
}

// OwnNamespaces are those that cluster-wide policies skip, so that Upkeep cannot put itself to sleep.
func (e Env) OwnNamespaces() []string {
	return []string{e.Home, e.PodNamespace}
}

// An Observer makes the reads that the namespaces share, and splits up the work. Its error fails the event.
// It leaves whatever a tenant could make slow to that tenant's Namespace.
type Observer func(ctx context.Context, p *Pass) (Work, error)

// Work is all that a pass has to do.
type Work struct {
	Namespaces []Namespace
	// ClusterWide, unless nil, has the cluster-wide policies. They are recorded when all namespaces are done.
	ClusterWide Recorder
	// IsCurrent, unless nil, reports whether the policies are still as they were read. Only then may a long pass go on.
	IsCurrent func(ctx context.Context) bool
}

// A Namespace is one tenant's part of a pass. The loop calls Observe, Decide and Statuses, in that order.
type Namespace interface {
	Name() string
	// Observe makes the reads that only this namespace should have to wait for.
	Observe(ctx context.Context)
	// Decide makes no request. It returns what to do now, and when something is next due.
	Decide(ctx context.Context) (tasks []Task, next time.Time)
	Recorder
}

// A Tidier is a Namespace with writes that need not be on time. They come after its tasks, and give way to others'.
type Tidier interface {
	TidyUp() []Task
}

// A Recorder has policies whose status the pass keeps.
type Recorder interface {
	Policies() []policy.Policy
	// Statuses comes after the tasks, and says what came of them.
	Statuses(ctx context.Context) []Status
}

// Loop runs the passes of one function. They may overlap. It remembers nothing but what they are working on.
type Loop struct {
	env     Env
	observe Observer

	// deciding gives each namespace one processor at most, however many passes there are.
	deciding *keyed.Limiter[string]
	// reserved holds the keys of the tasks that passes have taken on.
	reserved keyed.Set[string]
	// refusals counts the tasks that a pass has had to leave to an earlier one.
	refusals atomic.Int64
	// turns are taken to start a task, by namespace.
	turns *keyed.FairLimiter[string]
	// rewriting has passes take turns at a status over which they have had a conflict.
	rewriting *keyed.Limiter[types.UID]
}

// NewLoop returns the loop of the function that has this observer.
func NewLoop(env Env, observe Observer) *Loop {
	return &Loop{
		env:       env,
		observe:   observe,
		deciding:  keyed.NewLimiter[string](1),
		turns:     keyed.NewFairLimiter[string](2 * env.Kube.Concurrency),
		rewriting: keyed.NewLimiter[types.UID](1),
	}
}

// Pass is one run of the loop.
type Pass struct {
	Env
	Scope Scope

	loop     *Loop
	progress Progress
	states   sync.Map // by UID, the state of each policy whose status was written
	// sumsUpNamespaces says that it has cluster-wide policies, whose statuses need all namespaces at once.
	sumsUpNamespaces bool

	// succeeded counts tasks and statuses. Their pace says whether the pass may have more time.
	succeeded atomic.Int64

	mu     sync.Mutex
	next   time.Time
	outage error
}

// Run implements Function.
func (l *Loop) Run(ctx context.Context, scope Scope) (time.Time, error) {
	p := &Pass{Env: l.env, Scope: scope, loop: l, progress: progressOf(ctx)}
	work, err := l.observe(ctx, p)
	if err != nil {
		return time.Time{}, err
	}
	hasClusterWide := work.ClusterWide != nil && len(work.ClusterWide.Policies()) > 0
	p.sumsUpNamespaces = hasClusterWide && scope.Namespace == ""
	p.progress.Observed()
	ctx = kube.Afresh(ctx) // what is read from here on is read to check on something
	stopExtending := p.extendWhileBrisk(ctx, work)
	defer stopExtending()

	p.runNamespaces(ctx, work.Namespaces)
	if wide := work.ClusterWide; wide != nil {
		p.isolate(ctx, wide, func() { p.recordAll(ctx, wide.Statuses(ctx)) })
	}
	if scope.IsSweep() {
		p.countPolicies(ctx, work)
	}
	return p.next, p.outage
}

// HasTasks lets an Observer find out whether there would be anything to do, before it reads more.
func (p *Pass) HasTasks(ctx context.Context, work Work) bool {
	return slices.ContainsFunc(work.Namespaces, func(n Namespace) bool {
		var tasks []Task
		err := Safely(func() (err error) {
			tasks, _, err = p.observeAndDecide(ctx, n)
			return err
		})
		return err != nil || len(tasks) > 0
	})
}

// isolate fails the recorder's policies, and no others, if step panics where no single policy is to blame.
func (p *Pass) isolate(ctx context.Context, r Recorder, step func()) {
	err := Safely(func() error {
		step()
		return nil
	})
	if err == nil {
		return
	}
	var statuses []Status
	for _, failed := range r.Policies() {
		statuses = append(statuses, FailedStatus(failed, err, p.Now()))
	}
	p.recordAll(ctx, statuses)
}

// WakeAt asks for a sweep no later than t, unless that is zero.
func (p *Pass) WakeAt(t time.Time) {
	p.LookAt(Scope{}, t)
}

// LookAt asks for a pass over a scope no later than t, unless that is zero.
func (p *Pass) LookAt(scope Scope, t time.Time) {
	if t = storable(t); t.IsZero() {
		return
	}
	p.progress.Plan(Appointment{Time: t, Scope: scope})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.next = instant.Earliest(p.next, t)
}

// Again asks for a sweep at once, because work is left.
func (p *Pass) Again() {
	p.WakeAt(p.Now())
}

// isOutage reports whether err comes from an API server that is really unavailable, and if so fails the event.
func (p *Pass) isOutage(ctx context.Context, err error) bool {
	if !kube.IsUnavailable(err) || ctx.Err() != nil {
		return false
	}
	p.mu.Lock()
	known := p.outage != nil
	p.mu.Unlock()
	if known {
		return true
	}
	if p.Kube.IsServing(ctx) || ctx.Err() != nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outage = err
	return true
}
