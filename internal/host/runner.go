package host

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A process keeps its own appointments for as long as it lives. The alarm has a copy of them, with which it starts
// another process, and keeps this one alive. This file has both: the timer, and the writes to the alarm.

const (
	// longestWait is how often the timer looks at the clock. Go's timers stand still while a laptop sleeps.
	longestWait = 5 * time.Second
	// shortestReadAhead is the least time before an appointment in which it is worth reading ahead.
	shortestReadAhead = 400 * time.Millisecond
	alarmLimit        = 2500 * time.Millisecond
)

// A runner is one function, with its queue and its alarm. It implements reconcile.Listener.
type runner struct {
	Chore
	host  *Host
	queue *reconcile.Queue

	mu sync.Mutex
	// underWay are the appointments that are being waited for, or whose passes have not ended.
	underWay sets.Set[reconcile.Appointment]
}

// keepTime starts each appointment, until the host is closed.
func (r *runner) keepTime(ctx context.Context) {
	var early time.Duration
	if r.Function.IsPunctual() {
		early = min(alarm.Hold(r.host.lead), reconcile.LongestReadAhead)
	}
	for {
		wait := longestWait
		for _, a := range r.queue.Agenda(reconcile.Everywhere) {
			if untilStart := a.Time.Sub(r.Env.Now()) - early; untilStart > 0 {
				wait = min(wait, untilStart)
				break
			}
			r.follow(a, func() { r.keep(ctx, a) })
		}
		select {
		case <-r.host.closing:
			return
		case <-r.queue.Planned():
		case <-time.After(wait):
		}
	}
}

// keep reads ahead for an appointment, waits for its time, and returns when its pass has ended.
func (r *runner) keep(ctx context.Context, a reconcile.Appointment) {
	ctx, cancel := context.WithTimeout(ctx, a.Time.Sub(r.Env.Now())+requestLimit)
	defer cancel()
	var ahead *reconcile.Ahead
	if a.Time.Sub(r.Env.Now()) > shortestReadAhead {
		ahead = r.queue.ReadAhead(ctx, a.Namespace)
	}
	if r.host.sleep(a.Time.Sub(r.Env.Now())) {
		<-r.queue.Keep(ctx, a, ahead).Done
	}
}

// follow has an appointment under way until await returns, unless it is under way already.
func (r *runner) follow(a reconcile.Appointment, await func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.underWay.Has(a) {
		return
	}
	r.underWay.Insert(a)
	r.host.busy.Go(func() {
		await()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.underWay.Delete(a)
		r.queue.NotifyPlanned() // the pass may have asked for the same time again
	})
}

func (r *runner) appointmentsUnderWay() reconcile.Agenda {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.underWay))
}

// agenda returns all that the process has yet to do, or to finish, but for what a pass has just kept.
func (r *runner) agenda(kept reconcile.Appointment) reconcile.Agenda {
	now := r.Env.Now()
	// Those that are still to come are in the queue's agenda, unless they have been called off.
	begun := slices.DeleteFunc(r.appointmentsUnderWay(), func(a reconcile.Appointment) bool { return a.Time.After(now) })
	return r.queue.Agenda(reconcile.Everywhere).With(now, begun.Without(kept)...)
}

func (r *runner) Began(ctx context.Context, namespace string) context.Context {
	ctx = logging.WithLogger(ctx, logging.FromContext(ctx).With("function", r.Name))
	return r.Meter.Began(ctx, namespace)
}

// Ended sets the alarm.
func (r *runner) Ended(ctx context.Context, result reconcile.Result) (err error) {
	_ = r.Meter.Ended(ctx, result)
	kept := result.Kept
	limited, cancel := context.WithTimeout(ctx, 2*alarmLimit)
	defer cancel()
	switch {
	case result.Err != nil:
		logging.FromContext(ctx).Errorw("the pass failed, and will be repeated", "namespace", kept.Namespace, "error", result.Err)
		return r.Alarm.Repeat(limited, r.queue.Agenda(kept.Namespace))
	case kept.Namespace != reconcile.Everywhere:
		return r.Alarm.Advance(limited, r.queue.Agenda(kept.Namespace), kept)
	}
	postponed, err := r.Alarm.Set(limited, r.agenda(kept), kept.Time)
	if postponed {
		// A policy that came after our list may have found the old agenda good enough.
		again := r.queue.Ping(ctx, reconcile.Everywhere)
		<-again.Done
		return errors.Join(err, again.Err)
	}
	return err
}
