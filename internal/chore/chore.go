// Package chore is the contract between a function and its host.
//
// A function is told where to look, never what to do: it reads the cluster and
// does what is due now. So events can be lost, repeated, reordered or forged.
package chore

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/kube"
)

// Function is one chore.
type Function interface {
	// Run does what is due now within scope, and says when to look again: zero is
	// never, and a time that has passed means that work is left. An error means
	// "retry the event"; a policy's own faults go to its status.
	Run(ctx context.Context, scope Scope) (next time.Time, err error)
}

// Scope says where to look. The zero Scope is everything.
type Scope struct {
	// Kind is that of the object that changed. It is empty for a ping, whose
	// namespace and name, where set, pick policies.
	Kind            schema.GroupKind
	Namespace, Name string
	// Gone says that the object was deleted.
	Gone bool
}

// Sweep reports whether the scope is everything.
func (s Scope) Sweep() bool { return s == Scope{} }

// Ping reports whether the scope picks policies of any kind, rather than naming one object.
func (s Scope) Ping() bool { return s.Kind.Empty() }

// About reports whether the scope names an object of that resource.
func (s Scope) About(r kube.Resource) bool { return s.Kind == r.GroupKind() }

// Picks reports whether the scope picks policies of that kind: as a ping, or by naming one that still exists.
func (s Scope) Picks(r kube.Resource) bool {
	return s.Ping() && (s.Namespace == "" || !r.ClusterScoped) || s.About(r) && !s.Gone
}

// Query selects the objects that the scope names.
func (s Scope) Query() kube.Query { return kube.Query{Namespace: s.Namespace, Name: s.Name} }

// Watch names objects whose changes a function wants to hear of. `upkeep run`
// watches them itself; on Knative, the sources and Triggers in triggers/ do.
type Watch struct {
	Resource kube.Resource
	Selector string
}

// Env is all that a function has of the outside.
type Env struct {
	Kube *kube.Client
	Now  func() time.Time
	Home string // the home namespace
	Reporter
}

// wrapUp is the time that a pass keeps back for recording what it did.
const wrapUp = 4 * time.Second

// OutOfTime reports whether a pass should start no more work, and ask to be run again.
func OutOfTime(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && time.Until(deadline) < wrapUp
}

// Recheck returns when to look again at something that has been going on since
// then: after 5 s, then at doubling intervals up to longest. Passes in between agree on it.
func Recheck(since, now time.Time, longest time.Duration) time.Time {
	wait := 5 * time.Second
	for ; wait < longest; wait *= 2 {
		if at := since.Add(wait); at.After(now) {
			return at
		}
	}
	return now.Truncate(longest).Add(longest)
}
