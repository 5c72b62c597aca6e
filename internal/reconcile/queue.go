package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file has the keys and the workers. A key is queued once and never runs twice at once, so no passes overlap.

const (
	// workers is how many namespaces are at work at once, and so how many can hang before the others have to wait.
	workers = 64
	// clusterKey is the key under which the cluster policies' statuses are written. No namespace can have this name.
	clusterKey = "/cluster"
	// oldestRead is how long a pass may go by what was listed for it.
	oldestRead = time.Minute
)

// ErrClosing ends the passes that have not begun when the process shuts down.
var ErrClosing = errors.New("the process is shutting down")

// A Queue runs the passes of one function. It holds nothing that the cluster could not tell again.
type Queue struct {
	env      Env
	function Function
	listener Listener
	tickets  sync.WaitGroup
	// asked counts the tickets that are not done.
	asked   atomic.Int64
	planned chan struct{}
	// clusterStatuses belongs to whichever pass has clusterKey.
	clusterStatuses writtenStatuses

	mu     sync.Mutex
	keys   workqueue.TypedInterface[string]
	order  *keyOrder
	states map[string]*keyState
	// closeBy is set when the process shuts down. No turn goes on past it.
	closeBy time.Time
}

type keyState struct {
	// passes are run in order. Only the first can be under way.
	passes []*Pass
	// shared is a pass that has listed nothing yet, so that further events can join it.
	shared *Pass
	// changed is when we last wrote in the namespace, or heard of an edit to its policies. Older lists are of no use.
	changed time.Time
	// next is when it needs another pass, and plannedAt when that was last said.
	next, plannedAt time.Time
	// restsUntil is the earliest that an event has it listed again.
	restsUntil time.Time
	// failures counts its last passes that have failed.
	failures int
}

// NewQueue starts the workers. Close ends them.
func NewQueue(env Env, f Function, listener Listener) *Queue {
	q := &Queue{env: env, function: f, listener: listener, order: newKeyOrder(), states: map[string]*keyState{}}
	q.planned = make(chan struct{}, 1)
	q.keys = workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[string]{Queue: q.order})
	for range workers {
		go q.work()
	}
	return q
}

func (q *Queue) work() {
	for {
		key, isShutDown := q.keys.Get()
		if isShutDown {
			return
		}
		if p := q.beginTurn(key); p != nil {
			q.endTurn(p, p.takeTurn())
		}
	}
}

func (q *Queue) beginTurn(key string) *Pass {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := q.state(key)
	if len(s.passes) == 0 { // it was added again for a pass that was just beginning
		q.keys.Done(key)
		return nil
	}
	p := s.passes[0]
	p.isUrgent, p.deadline = false, cmp.Or(q.closeBy, time.Now().Add(turnLimit))
	isOld := time.Since(p.readAt) > oldestRead
	if p.turns++; p.turns > 1 {
		p.mustEnd = isOld || len(s.passes) > 1 || q.isClosing()
		return p
	}
	if s.shared == p {
		s.shared = nil
	}
	if key == clusterKey {
		return p
	}
	if isOld || p.readAt.Before(q.state(Everywhere).changed) || p.readAt.Before(s.changed) && !needsSweep(p) {
		p.work, p.ahead = nil, nil
	}
	if q.isClosing() {
		p.fail(ErrClosing)
	}
	if listsNow := p.work == nil && p.ahead == nil; listsNow || s.plannedAt.Before(p.readAt) {
		s.next = time.Time{} // the pass finds it anew
	}
	return p
}

// endTurn puts a pass that has more to do at the back of the queue.
func (q *Queue) endTurn(p *Pass, hasEnded bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := q.states[p.key]
	if p.hasWritten.Swap(false) {
		s.changed = time.Now()
	}
	s.restsUntil = instant.Latest(s.restsUntil, p.restsUntil)
	q.plan(p.takeAppointments()...)
	if hasEnded {
		s.passes = slices.Delete(s.passes, 0, 1)
		close(p.ended)
	}
	if len(s.passes) > 0 {
		q.push(s.passes[0], slices.ContainsFunc(s.passes, func(p *Pass) bool { return p.isUrgent }))
	}
	q.keys.Done(p.key)
}

func needsSweep(p *Pass) bool {
	work, canSay := p.work.(SweepWork)
	return canSay && p.InSweep && work.NeedsSweep()
}

// isClosing, state and push need q.mu.
func (q *Queue) isClosing() bool {
	return !q.closeBy.IsZero()
}

func (q *Queue) state(key string) *keyState {
	if q.states[key] == nil {
		q.states[key] = &keyState{}
	}
	return q.states[key]
}

// push puts an urgent pass's key ahead of all that a sweep has queued, so that a large slot makes no other late.
func (q *Queue) push(p *Pass, isUrgent bool) {
	s := q.state(p.key)
	if !slices.Contains(s.passes, p) {
		s.passes = append(s.passes, p)
	}
	if isUrgent {
		p.isUrgent = true
		q.order.urgent.Insert(p.key)
	}
	q.keys.Add(p.key)
}

// Drain has the passes that have not begun end with ErrClosing, and the others start no further turn of tasks.
func (q *Queue) Drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closeBy = time.Now().Add(turnLimit)
	for _, s := range q.states {
		if s.shared != nil {
			q.push(s.shared, false)
		}
	}
}

// Close returns when all passes have ended. No more may be asked for.
func (q *Queue) Close() {
	q.tickets.Wait()
	q.keys.ShutDown()
}

func (q *Queue) newPass(ctx context.Context, key string) *Pass {
	// It does not end with the request of its event, because others may be counting on it.
	p := &Pass{Env: q.env, queue: q, key: key, ctx: context.WithoutCancel(ctx), ended: make(chan struct{})}
	if p.written = new(writtenStatuses); key == clusterKey {
		p.written = &q.clusterStatuses
	}
	return p
}
