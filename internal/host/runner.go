package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	// The most scopes that may have passes at once, and of those, the most from narrow
	// pings, whose passes may list much. Events for further ones share a sweep.
	maxScopes     = 64
	maxPingScopes = 4

	// A pass may outlive its request. With its alarm, it must fit in the 30 s of a pod's shutdown.
	passLimit  = 24 * time.Second
	alarmLimit = 2 * time.Second
	// retryDelay is how soon the alarm repeats a pass that failed, in case the event's sender does not.
	retryDelay = 5 * time.Second
)

// runner coalesces the events for one function into passes.
type runner struct {
	Chore
	host *Host
	// isFailing says that the last pass failed.
	isFailing atomic.Bool

	mu     sync.Mutex
	queues map[pass.Scope]*queue
}

// A queue is the passes of one scope: one that is running, and at most one behind it.
type queue struct{ running, waiting *run }

// join returns a pass over scope that starts no earlier than notBefore.
func (r *runner) join(ctx context.Context, scope pass.Scope, notBefore time.Time) *run {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queues[scope] == nil && r.hasNoRoomFor(scope) {
		scope = pass.Scope{}
	}
	q := r.queues[scope]
	if q == nil {
		return r.start(newRun(ctx, scope))
	}
	if q.running.started.After(notBefore) {
		return q.running
	}
	if q.waiting == nil {
		q.waiting = newRun(ctx, scope)
	}
	return q.waiting
}

// startWithoutWaiting can only go by the last pass, to tell the sender whether to send its event again.
func (r *runner) startWithoutWaiting(ctx context.Context, scope pass.Scope) error {
	r.join(ctx, scope, time.Now())
	if r.isFailing.Load() {
		return fmt.Errorf("%s: its passes are failing", r.Name)
	}
	return nil
}

func (r *runner) hasNoRoomFor(scope pass.Scope) bool {
	narrowPings := 0
	for other := range r.queues {
		if other.IsPing() && !other.IsSweep() {
			narrowPings++
		}
	}
	return len(r.queues) >= maxScopes || scope.IsPing() && narrowPings >= maxPingScopes
}

// start makes p the running pass of its scope. The caller holds r.mu.
func (r *runner) start(p *run) *run {
	p.started = time.Now()
	r.queues[p.scope] = &queue{running: p}
	r.host.busy.Go(func() { r.watchForSlowness(p) })
	r.host.busy.Go(func() {
		if r.host.Ready() {
			p.next, p.err = r.runAndSetAlarm(p)
		} else { // a shutdown may leave no time for it
			p.err = errors.Join(ErrClosing, r.ringAgain(p.ctx, r.host.now()))
		}
		r.isFailing.Store(p.err != nil)
		r.makeWay(p)
		close(p.done)
	})
	return p
}

// makeWay takes a pass out of its queue, unless that is done, and starts the one behind it.
func (r *runner) makeWay(p *run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.queues[p.scope]
	if q == nil || q.running != p {
		return
	}
	delete(r.queues, p.scope)
	if q.waiting != nil {
		r.start(q.waiting)
	}
}

func (r *runner) runAndSetAlarm(p *run) (time.Time, error) {
	log := logging.FromContext(p.ctx).With("function", r.Name)
	ctx := pass.WithProgress(logging.WithLogger(p.ctx, log), p)
	deadline := time.Now().Add(passLimit)
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(alarmLimit))
	defer cancel()

	next, err := r.runOnce(ctx, p.scope, deadline)
	if err == nil && p.scope.IsSweep() {
		var postponed bool
		postponed, err = r.Alarm.Set(ctx, next)
		if err == nil && !postponed {
			return next, nil
		}
		if err == nil {
			// A policy that came after our list may have found the old time early enough.
			next, err = r.runOnce(ctx, p.scope, deadline)
		}
	}
	if err != nil {
		log.Errorw("the pass failed, and will be repeated", "scope", p.scope, "error", err)
		retry := instant.Earliest(next, r.host.now().Add(retryDelay))
		return next, errors.Join(err, r.Alarm.Repeat(ctx, retry))
	}
	if next.IsZero() {
		return next, nil
	}
	return next, r.Alarm.Advance(ctx, next)
}

func (r *runner) runOnce(ctx context.Context, scope pass.Scope, deadline time.Time) (next time.Time, err error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	started := r.host.now()
	if pass.OutOfTime(ctx) {
		return started, nil
	}
	err = pass.Safely(func() (err error) {
		next, err = r.Function.Run(ctx, scope)
		return err
	})
	if !next.IsZero() && !next.After(started) {
		next = started.Add(time.Second) // work that stays due must not make the process spin
	}
	return next, err
}

// ringAgain asks for another ring, because this request cannot stay until due.
func (r *runner) ringAgain(ctx context.Context, due time.Time) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), alarmLimit)
	defer cancel()
	return r.Alarm.Repeat(ctx, due)
}
