// Package host runs functions: it receives events, coalesces them into passes,
// sets the alarms, and holds a ping until the instant that it rang for.
package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/host/event"
)

// The time limits keep a request under 25 s, and a pass, which may outlive it, under the 30 s of a pod's shutdown.
const (
	passLimit  = 24 * time.Second
	alarmLimit = 2 * time.Second
	waitLimit  = 22500 * time.Millisecond
	// retryDelay is how soon the alarm repeats a pass that failed, in case the event's sender does not.
	retryDelay = 5 * time.Second
)

// maxWaiting is how many requests may wait for their passes. Further ones are answered at once, and their passes run all the same.
const maxWaiting = 512

// ErrClosing is the answer to events that meet a shutdown.
var ErrClosing = errors.New("the process is shutting down")

// Chore is a function with its name and its alarm.
type Chore struct {
	Name     string
	Function chore.Function
	Alarm    alarm.Alarm
}

// Host runs chores when events wake them.
type Host struct {
	now           func() time.Time
	lead          time.Duration
	runners       []*runner
	rings, events atomic.Int64  // those that wait
	large         chan struct{} // turns at reading large events

	mu      sync.Mutex
	closing chan struct{}
	busy    sync.WaitGroup
}

// New returns a host whose alarms ring lead before their time.
func New(now func() time.Time, lead time.Duration, chores ...Chore) *Host {
	h := &Host{now: now, lead: lead, closing: make(chan struct{}), large: make(chan struct{}, 2)}
	for _, c := range chores {
		h.runners = append(h.runners, &runner{Chore: c, now: now, busy: &h.busy, open: h.Ready, lanes: map[chore.Scope]*lane{}})
	}
	return h
}

// Handle does what is due for an event. A ping also waits for work that is about to be due.
func (h *Host) Handle(ctx context.Context, w event.WakeUp) error {
	return h.dispatch(ctx, w, w.Scope.Ping(), time.Now())
}

// Wake is Handle without the wait, for sources that keep time themselves.
func (h *Host) Wake(ctx context.Context, w event.WakeUp) error {
	return h.dispatch(ctx, w, false, time.Now())
}

func (h *Host) dispatch(ctx context.Context, w event.WakeUp, mayWait bool, arrived time.Time) error {
	if !h.enter() {
		return ErrClosing
	}
	defer h.busy.Done()
	waiting := &h.events
	if mayWait && w.Scope.Sweep() && w.Function != "" {
		waiting = &h.rings // counted apart, since an alarm's ring must not be turned away by other events
	}
	defer waiting.Add(-1)
	crowded := waiting.Add(1) > maxWaiting
	var all sync.WaitGroup
	errs := make([]error, len(h.runners))
	for i, r := range h.runners {
		switch {
		case w.Function != "" && w.Function != r.Name:
		case crowded:
			if r.join(ctx, w.Scope, time.Now()); r.failing.Load() {
				errs[i] = fmt.Errorf("%s: its passes are failing", r.Name)
			}
		default:
			all.Go(func() {
				if err := h.attend(ctx, r, w.Scope, mayWait, arrived.Add(waitLimit)); err != nil {
					errs[i] = fmt.Errorf("%s: %w", r.Name, err)
				}
			})
		}
	}
	all.Wait()
	return errors.Join(errs...)
}

// attend runs one function for one event: now, and again at each due time that is near enough to wait for.
func (h *Host) attend(ctx context.Context, r *runner, scope chore.Scope, mayWait bool, deadline time.Time) error {
	since := time.Now()
	for {
		p := r.join(ctx, scope, since)
		select {
		case <-p.done:
		case <-time.After(time.Until(deadline)):
			return r.repeat(ctx, h.now())
		}
		if p.err != nil || !mayWait || p.next.IsZero() {
			return p.err
		}
		wait := max(p.next.Sub(h.now()), 0)
		since = time.Now().Add(wait)
		switch {
		case wait > max(h.lead, alarm.Hold(h.lead)):
			return nil
		case wait > alarm.Hold(h.lead), since.After(deadline.Add(-time.Second)):
			return r.repeat(ctx, p.next)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return errors.Join(ctx.Err(), r.repeat(ctx, p.next))
		case <-h.closing:
			return errors.Join(ErrClosing, r.repeat(ctx, p.next))
		}
	}
}

func (h *Host) enter() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.Ready() {
		return false
	}
	h.busy.Add(1)
	return true
}

// Ready reports whether the host still takes events.
func (h *Host) Ready() bool {
	select {
	case <-h.closing:
		return false
	default:
		return true
	}
}

// Close refuses new events, hands waiting pings back to their alarms, and returns when the running passes have ended.
func (h *Host) Close() {
	h.mu.Lock()
	if h.Ready() {
		close(h.closing)
	}
	h.mu.Unlock()
	h.busy.Wait()
}
