// Package reconcile is the one loop that every function runs.
//
// The unit of work is one function in one namespace. An event only adds that namespace to a queue. A worker takes
// it, observes the cluster, decides what is due now, applies that, and records it in the policies' status.
// So events can be lost, repeated, reordered or forged.
//
// The function supplies what to read, what to decide and what to write. This package supplies the rest:
// retries, Ready, the back-off, the status write, and the sum of a cluster policy's namespaces.
package reconcile

import (
	"context"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// Everywhere stands for all namespaces. A pass over it is a sweep.
const Everywhere = ""

// Function is one chore.
type Function interface {
	// Watches names the objects whose changes can make something due.
	Watches() []Watch
	// Route says where and when to look because of a change, or nothing if the change does not matter.
	Route(ctx context.Context, env Env, c Change) (Appointment, error)
	// Observe lists what it takes to decide for a namespace, or Everywhere. Its error fails the event.
	Observe(ctx context.Context, env Env, namespace string) (Snapshot, error)
	// IsPunctual says that its work must start on the second. It then has its lists made ahead of time,
	// and the tasks of all namespaces come before the follow-ups and statuses of any.
	IsPunctual() bool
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

// A Snapshot splits what was listed by namespace, to be decided at that time. It is called once at most.
// The Work under Everywhere has the cluster policies. Only a sweep runs it, after all the namespaces.
type Snapshot func(now time.Time) map[string]Work

// Work is what a pass does in one namespace. The methods are called in this order.
type Work interface {
	// Observe makes the reads that only this namespace should have to wait for.
	Observe(ctx context.Context, p *Pass)
	// Decide makes no request. It returns what to do now.
	Decide() []Task
	// FollowUp returns the writes that come after those, and need not be on time.
	FollowUp() []Task
	// Summaries says what has come of the tasks so far. It gives each action only once.
	// The Work under Everywhere returns the same ones each time, and the namespaces' are added to them.
	Summaries() []Summary
	// Policies are those that the Work answers for: the namespace's own, or under Everywhere the cluster's.
	Policies() []policy.Policy
}

// A SweepWork can say that it needs the sweep's lists of all namespaces. It then keeps those even if
// its own namespace has been written to since, so that a busy one still gets the work done.
type SweepWork interface {
	NeedsSweep() bool
}

// NoWork does nothing. A Work embeds it for the steps that it does not have.
type NoWork struct{}

// Observe implements Work.
func (NoWork) Observe(context.Context, *Pass) {}

// Decide implements Work.
func (NoWork) Decide() []Task { return nil }

// FollowUp implements Work.
func (NoWork) FollowUp() []Task { return nil }

// Summaries implements Work.
func (NoWork) Summaries() []Summary { return nil }

// Policies implements Work.
func (NoWork) Policies() []policy.Policy { return nil }

// A Summary is what was found and done for one policy, in one namespace or in several.
type Summary interface {
	Policy() policy.Policy
	// Add takes in the same policy's summary from another namespace.
	Add(other Summary)
	// Status returns what to record. Unless the policy is a dry run, it gives each action only once.
	Status() Status
}
