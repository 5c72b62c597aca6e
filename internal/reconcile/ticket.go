package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// This file has the ways to ask for a pass, and to wait for it.

// A Listener hears of each pass that was asked for, and so not of a sweep's parts.
type Listener interface {
	Began(ctx context.Context, namespace string) context.Context
	// Ended may add an error of its own. It is called before those who wait for the pass hear of its end.
	Ended(ctx context.Context, r Result) error
}

// A Result is what came of a pass. That of a sweep includes its parts.
type Result struct {
	// Kept has the pass's namespace, and the time up to which it has done what was due.
	Kept Appointment
	// Next is when it wants to look again: zero is never, and a time that has passed means that work is left.
	Next time.Time
	Took time.Duration
	// Err means "send the event again". A policy's own faults go to its status.
	Err error
}

// A Ticket stands for a pass. Its Result is set when Done is closed.
type Ticket struct {
	Done chan struct{}
	Result
}

// Ping asks for a pass at once.
func (q *Queue) Ping(ctx context.Context, namespace string) *Ticket {
	q.mu.Lock()
	defer q.mu.Unlock()
	p := q.sharedPass(ctx, namespace)
	q.push(p, true)
	return p.ticket
}

// Add asks for a pass as soon as the namespace has rested from its last lists.
func (q *Queue) Add(ctx context.Context, namespace string) *Ticket {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := q.state(namespace)
	if s.shared != nil {
		return s.shared.ticket
	}
	p := q.sharedPass(ctx, namespace)
	wait := s.restsUntil.Sub(q.env.Now())
	if wait <= 0 || q.isClosing() {
		q.push(p, !s.isAtWork())
		return p.ticket
	}
	time.AfterFunc(wait, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if s.shared == p {
			q.push(p, !s.isAtWork())
		}
	})
	return p.ticket
}

// isAtWork reports whether a pass has begun. Its next turn gets no priority from an event, or a backlog would always have it.
func (s *keyState) isAtWork() bool {
	return len(s.passes) > 0 && s.passes[0].turns > 0
}

// Asked returns how many passes have been asked for, and have not ended.
func (q *Queue) Asked() int {
	return int(q.asked.Load())
}

// Change asks for the pass that a change calls for. If none is due, it returns no ticket, and perhaps a later appointment.
func (q *Queue) Change(ctx context.Context, c Change) (_ *Ticket, later Appointment, err error) {
	a := q.env.AtOnce(c.Namespace)
	isPolicy := c.Kind.Group == v1alpha1.GroupVersion.Group
	if isPolicy || c.Namespace == Everywhere || !q.isAboutToList(c.Namespace) {
		if a, err = q.function.Route(ctx, q.env, c); err != nil {
			q.retryAfter(err, c.Namespace)
			return nil, Appointment{}, err
		}
	}
	if a.Time.IsZero() || a.Time.After(q.env.Now()) {
		q.Plan(a)
		return nil, a, nil
	}
	if isPolicy && (a.Namespace != Everywhere || q.isEdit(ctx, c)) {
		q.mu.Lock()
		q.state(a.Namespace).changed = time.Now()
		q.mu.Unlock()
	}
	if c.IsAbout(policy.Overrides) { // someone is waiting for it, so the namespace gets no rest
		return q.Ping(ctx, a.Namespace), Appointment{}, nil
	}
	return q.Add(ctx, a.Namespace), Appointment{}, nil
}

// isEdit tells an edit of a cluster policy from the counts that a long sweep writes, which leave its lists as good as they were.
func (q *Queue) isEdit(ctx context.Context, c Change) bool {
	kind, _ := policy.KindNamed(c.Kind.Kind)
	current, _ := kube.Find[kube.Metadata](ctx, q.env.Kube, kind.Ref(c.Namespace, c.Name)) // in doubt, it is one
	return current == nil || current.DeletionTimestamp != nil || q.clusterStatuses.of(current) == nil
}

// isAboutToList spares a flood of events the reads that Route makes for each.
func (q *Queue) isAboutToList(namespace string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.states[namespace] != nil && q.states[namespace].shared != nil
}

// LongestReadAhead is how long before its time a snapshot may be taken.
const LongestReadAhead = 12 * time.Second

// Ahead is a snapshot that was taken before its time, and is being watched.
type Ahead struct {
	snapshot Snapshot
	listTime time.Duration
	changes  *kube.Changes
	// changedIn are the namespaces that have to list again.
	changedIn []string
}

// ReadAhead makes the lists for a pass that is to come, since a large one takes seconds. It returns nil if it cannot.
// The watches end with Keep, or with ctx.
func (q *Queue) ReadAhead(ctx context.Context, namespace string) *Ahead {
	if !q.function.IsPunctual() {
		return nil
	}
	env, ahead, start := q.env, &Ahead{}, time.Now()
	env.Kube, ahead.changes = env.Kube.Watching(ctx)
	err := Safely(func() (err error) {
		ahead.snapshot, err = q.function.Observe(context.WithoutCancel(ctx), env, namespace)
		return err
	})
	if ahead.listTime = time.Since(start); err != nil {
		return nil // the pass meets the error again
	}
	return ahead
}

// Keep is Ping for an appointment whose time has come, with what was read ahead for it, unless that is nil.
func (q *Queue) Keep(ctx context.Context, a Appointment, ahead *Ahead) *Ticket {
	namespace := a.Namespace
	q.takeOff(a)
	if ahead != nil {
		ahead.changedIn = ahead.changes.Stop()
	}
	if ahead == nil || slices.Contains(ahead.changedIn, Everywhere) || slices.Contains(ahead.changedIn, namespace) {
		return q.Ping(ctx, namespace)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	p := q.newTicket(ctx, namespace)
	p.ahead, p.readAt = ahead, time.Now()
	q.push(p, true)
	return p.ticket
}

// sharedPass and newTicket need q.mu.
func (q *Queue) sharedPass(ctx context.Context, namespace string) *Pass {
	s := q.state(namespace)
	if s.shared == nil {
		s.shared = q.newTicket(ctx, namespace)
	}
	return s.shared
}

func (q *Queue) newTicket(ctx context.Context, namespace string) *Pass {
	p := q.newPass(ctx, namespace)
	p.ticket = &Ticket{Done: make(chan struct{})}
	q.asked.Add(1)
	q.tickets.Go(func() {
		defer q.asked.Add(-1)
		<-p.ended
		result := q.recordClusterPolicies(p)
		result.Took = q.env.Now().Sub(p.began)
		q.retryAfter(result.Err, namespace)
		result.Err = errors.Join(result.Err, q.listener.Ended(p.ctx, result))
		p.ticket.Result = result
		close(p.ticket.Done)
	})
	return p
}
