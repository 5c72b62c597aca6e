package host

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// The most scopes that may have passes at once, and of those, the most from
// narrow pings, whose passes may list much. Events for further ones share a sweep.
const (
	maxLanes     = 64
	maxPingLanes = 4
)

// runner coalesces the events for one function into passes.
type runner struct {
	Chore
	now     func() time.Time
	busy    *sync.WaitGroup
	open    func() bool // false during a shutdown
	failing atomic.Bool // the last pass did

	mu    sync.Mutex
	lanes map[chore.Scope]*lane
}

// A lane is the passes of one scope: one running, and at most one behind it.
type lane struct{ running, queued *pass }

type pass struct {
	ctx     context.Context // of the first event, for its logger and its trace
	started time.Time
	done    chan struct{}
	next    time.Time
	err     error
}

// join returns a pass over scope that starts no earlier than since. A pass
// outlives the request that began it, because others may be counting on it.
func (r *runner) join(ctx context.Context, scope chore.Scope, since time.Time) *pass {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lanes[scope] == nil && r.full(scope) {
		scope = chore.Scope{}
	}
	fresh := func() *pass { return &pass{ctx: context.WithoutCancel(ctx), done: make(chan struct{})} }
	l := r.lanes[scope]
	switch {
	case l == nil:
		first := fresh()
		first.started = time.Now()
		r.lanes[scope] = &lane{running: first}
		r.busy.Go(func() { r.drain(scope, first) })
		return first
	case l.running.started.After(since):
		return l.running
	case l.queued == nil:
		l.queued = fresh()
	}
	return l.queued
}

func (r *runner) full(scope chore.Scope) bool {
	pings := 0
	for other := range r.lanes {
		if other.Ping() && !other.Sweep() {
			pings++
		}
	}
	return len(r.lanes) >= maxLanes || scope.Ping() && pings >= maxPingLanes
}

func (r *runner) drain(scope chore.Scope, p *pass) {
	for p != nil {
		if r.open() {
			p.next, p.err = r.runAndSetAlarm(p.ctx, scope)
		} else { // there may be no time left for it
			p.err = errors.Join(ErrClosing, r.repeat(p.ctx, r.now()))
		}
		r.failing.Store(p.err != nil)
		finished := p
		r.mu.Lock()
		l := r.lanes[scope]
		if p = l.queued; p == nil {
			delete(r.lanes, scope)
		} else {
			p.started = time.Now()
			*l = lane{running: p}
		}
		r.mu.Unlock()
		close(finished.done)
	}
}

func (r *runner) runAndSetAlarm(ctx context.Context, scope chore.Scope) (next time.Time, err error) {
	log := logging.FromContext(ctx).With("function", r.Name)
	ctx = logging.WithLogger(ctx, log)
	deadline := time.Now().Add(passLimit)
	next, err = r.run(ctx, scope, deadline)

	ctx, cancel := context.WithDeadline(ctx, deadline.Add(alarmLimit))
	defer cancel()
	if err == nil && scope.Sweep() {
		var postponed bool
		if postponed, err = r.Alarm.Set(ctx, next); err == nil && !postponed {
			return next, nil
		}
		if err == nil {
			next, err = r.run(ctx, scope, deadline)
		}
	}
	if err != nil {
		log.Errorw("the pass failed, and will be repeated", "scope", scope, "error", err)
		return next, errors.Join(err, r.Alarm.Repeat(ctx, instant.Earliest(next, r.now().Add(retryDelay))))
	}
	if next.IsZero() {
		return next, nil
	}
	return next, r.Alarm.Advance(ctx, next)
}

func (r *runner) run(ctx context.Context, scope chore.Scope, deadline time.Time) (next time.Time, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
		}
	}()
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	started := r.now()
	if chore.OutOfTime(ctx) {
		return started, nil
	}
	next, err = r.Function.Run(ctx, scope)
	if !next.IsZero() && !next.After(started) {
		next = started.Add(time.Second) // work that stays due must not make the process spin
	}
	return next, err
}

// repeat asks for another ring, because this request cannot stay until due.
func (r *runner) repeat(ctx context.Context, due time.Time) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), alarmLimit)
	defer cancel()
	return r.Alarm.Repeat(ctx, due)
}
