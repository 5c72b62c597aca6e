package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

const (
	// The most scopes that may have passes at once, and of those, the most from narrow
	// pings, whose passes may list much. Events for further ones share a sweep.
	maxScopes     = 64
	maxPingScopes = 4

	// A pass may outlive its request. With its alarm, what is left of it must fit in the 30 s of a pod's shutdown.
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
	// hasCostlyLists says that the last sweep took long to list. One that has read ahead lists little, and goes by this.
	hasCostlyLists atomic.Bool

	mu     sync.Mutex
	queues map[reconcile.Scope]*queue
	visits map[reconcile.Appointment]*visit
}

// A queue is the passes of one scope: one that is running, and at most one behind it.
type queue struct{ running, waiting *run }

// join returns a pass over scope that starts no earlier than notBefore.
func (r *runner) join(ctx context.Context, scope reconcile.Scope, notBefore time.Time) *run {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queues[scope] == nil && r.hasNoRoomFor(scope) {
		scope = reconcile.Scope{}
	}
	if q := r.queues[scope]; q != nil && q.running.started.After(notBefore) {
		return q.running
	}
	return r.enqueue(newRun(ctx, scope))
}

// joinPlanned is join for an appointment. The agenda bounds how many of those there are, so they get more room.
func (r *runner) joinPlanned(ctx context.Context, a reconcile.Appointment, watched *kube.Watched) *run {
	r.mu.Lock()
	defer r.mu.Unlock()
	scope := a.Scope
	if r.queues[scope] == nil && len(r.queues) >= maxScopes {
		scope = reconcile.Scope{}
	}
	if q := r.queues[scope]; q != nil && a.WasDoneBy(q.running.kept()) {
		watched.End()
		return q.running
	}
	p := newRun(ctx, scope)
	p.watched, p.hasReadAhead = watched, watched != nil
	joined := r.enqueue(p)
	if joined != p {
		watched.End()
	}
	return joined
}

// enqueue returns p, or the pass that is already waiting in its place. The caller holds r.mu.
func (r *runner) enqueue(p *run) *run {
	q := r.queues[p.scope]
	if q == nil {
		return r.start(p)
	}
	if q.waiting == nil {
		q.waiting = p
	}
	return q.waiting
}

// startWithoutWaiting can only go by the last pass, to tell the sender whether to send its event again.
func (r *runner) startWithoutWaiting(ctx context.Context, scope reconcile.Scope) error {
	r.join(ctx, scope, time.Now())
	if r.isFailing.Load() {
		return fmt.Errorf("%s: its passes are failing", r.Name)
	}
	return nil
}

func (r *runner) hasNoRoomFor(scope reconcile.Scope) bool {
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
	p.started, p.began = time.Now(), r.host.now()
	r.queues[p.scope] = &queue{running: p}
	r.host.busy.Go(func() { r.watchForSlowness(p) })
	r.host.busy.Go(func() {
		if r.host.Ready() {
			p.err = r.runAndSetAlarm(p)
		} else { // a shutdown may leave no time for it
			p.watched.End()
			p.err = errors.Join(ErrClosing, r.ringAgain(p.ctx, reconcile.SweepAt(r.host.now())))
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

// isWaitedFor reports whether another pass is in the queue behind p.
func (r *runner) isWaitedFor(p *run) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.queues[p.scope]
	return q != nil && q.running == p && q.waiting != nil
}

func (r *runner) runAndSetAlarm(p *run) error {
	log := logging.FromContext(p.ctx).With("function", r.Name)
	ctx := reconcile.WithProgress(logging.WithLogger(p.ctx, log), p)
	limited, stop := reconcile.WithTimeLimit(ctx, passLimit, func() bool { return r.host.Ready() && !r.isWaitedFor(p) })
	defer stop()
	// The alarm has what is left of the pass's time, or else a little of its own.
	inTime := func(use func(context.Context) error) error {
		if reconcile.OutOfTime(limited) {
			return withinAlarmLimit(ctx, use)
		}
		return use(limited)
	}

	err := r.runOnce(limited, p)
	if err == nil && p.scope.IsSweep() {
		var postponed bool
		err = inTime(func(ctx context.Context) (err error) {
			postponed, err = r.Alarm.Set(ctx, p.agenda, p.began)
			return err
		})
		if err == nil && !postponed {
			return nil
		}
		if err == nil {
			// A policy that came after our list may have found the old agenda good enough.
			err = r.runOnce(limited, p)
		}
	}
	if err != nil {
		log.Errorw("the pass failed, and will be repeated", "scope", p.scope, "error", err)
		now := r.host.now()
		retry := p.agenda.With(now, reconcile.Appointment{Time: now.Add(retryDelay)})
		return errors.Join(err, inTime(func(ctx context.Context) error {
			return r.Alarm.Repeat(ctx, retry)
		}))
	}

	var kept reconcile.Appointment
	if !p.scope.IsSweep() && p.scope.CanBePlanned() {
		kept = p.kept()
	}
	if len(p.agenda) == 0 && kept.Time.IsZero() {
		return nil
	}
	return inTime(func(ctx context.Context) error { return r.Alarm.Advance(ctx, p.agenda, kept) })
}

// runOnce sets the agenda and the reads of p.
func (r *runner) runOnce(ctx context.Context, p *run) error {
	reads := p.watched.End()
	p.watched, p.reads = nil, nil
	began := r.host.now()
	if reconcile.OutOfTime(ctx) {
		p.agenda = reconcile.SweepAt(began)
		return nil
	}
	if r.ReadsAheadWith != nil && p.scope.IsPing() {
		ctx = kube.WithReads(ctx, reads)
	}
	var next time.Time
	err := reconcile.Safely(func() (err error) {
		next, err = r.Function.Run(ctx, p.scope)
		return err
	})
	p.agenda = p.takeAgenda(began, next)
	if err == nil && !next.IsZero() && next.Sub(r.host.now()) <= alarm.Hold(r.host.lead) {
		p.reads = reads
	}
	return err
}

// ringAgain asks for another ring, because this request cannot stay for those appointments.
func (r *runner) ringAgain(ctx context.Context, left reconcile.Agenda) error {
	return withinAlarmLimit(context.WithoutCancel(ctx), func(ctx context.Context) error { return r.Alarm.Repeat(ctx, left) })
}

func withinAlarmLimit(ctx context.Context, use func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, alarmLimit)
	defer cancel()
	return use(ctx)
}
