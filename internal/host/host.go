// Package host runs functions: it receives events, adds them to the functions' queues,
// keeps their appointments, and sets the alarms that start a process for those.
package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/reconcile"
)

const (
	// requestLimit keeps a request under 25 s, including the time to set the alarm at its end.
	requestLimit = 22 * time.Second
	// maxWaiting is how many requests may wait, and how many passes they may have asked for.
	// Further ones share a sweep, and are answered at once.
	maxWaiting = 512
	// maxLargeEvents is how many may be read at once.
	maxLargeEvents = 2
)

// Chore is a function with all that it takes to run it.
type Chore struct {
	Name     string
	Function reconcile.Function
	Env      reconcile.Env
	Alarm    alarm.Alarm
	// Meter times and traces the passes.
	Meter reconcile.Listener
}

// Host runs chores when events wake them.
type Host struct {
	lead    time.Duration
	runners []*runner

	// waiting counts the requests, but for an alarm's rings, which other events must not turn away.
	waiting   atomic.Int64
	wasPinged atomic.Bool
	// large holds a place for each large event that is being read.
	large chan struct{}

	mu      sync.Mutex
	closing chan struct{}
	// busy counts the requests and the appointments that a shutdown waits for.
	busy sync.WaitGroup
}

// New returns a host whose alarms ring lead before their time. Close ends it. ctx is only for its logger.
func New(ctx context.Context, lead time.Duration, chores ...Chore) *Host {
	h := &Host{lead: lead, closing: make(chan struct{}), large: make(chan struct{}, maxLargeEvents)}
	for _, c := range chores {
		r := &runner{Chore: c, host: h, underWay: sets.New[reconcile.Appointment]()}
		r.queue = reconcile.NewQueue(c.Env, c.Function, r)
		h.runners = append(h.runners, r)
		h.busy.Go(func() { r.keepTime(context.WithoutCancel(ctx)) })
	}
	return h
}

// Handle does what is due for an event. A ping also waits for work that is about to be due.
func (h *Host) Handle(ctx context.Context, w event.WakeUp) error {
	return h.handle(ctx, w, time.Now())
}

func (h *Host) handle(ctx context.Context, w event.WakeUp, arrived time.Time) error {
	if !h.enter() {
		return reconcile.ErrClosing
	}
	defer h.busy.Done()
	if w.IsPing() && w.Namespace == reconcile.Everywhere {
		h.wasPinged.Store(true)
	}
	waiting := int(h.waiting.Add(1))
	defer h.waiting.Add(-1)

	ctx, cancel := context.WithDeadline(ctx, arrived.Add(requestLimit))
	defer cancel()
	runners := h.runnersFor(w)
	errs := make([]error, len(runners))
	var functions sync.WaitGroup
	for i, r := range runners {
		if !w.IsRing && max(waiting, r.queue.Asked()) > maxWaiting { // a pass outlives a sender that has hung up
			r.queue.Add(ctx, reconcile.Everywhere)
			continue
		}
		functions.Go(func() {
			if err := r.serve(ctx, w); err != nil {
				errs[i] = fmt.Errorf("%s: %w", r.Name, err)
			}
		})
	}
	functions.Wait()
	return errors.Join(errs...)
}

// Wake queues the passes for an event of the process's own sources, and does not wait for them.
func (h *Host) Wake(ctx context.Context, w event.WakeUp) {
	if !h.enter() {
		return
	}
	defer h.busy.Done()
	for _, r := range h.runnersFor(w) {
		if w.IsPing() {
			r.queue.Add(ctx, w.Namespace)
		} else {
			_, _, _ = r.queue.Change(ctx, w.Change) // after an error, the queue has planned a pass
		}
	}
}

func (h *Host) runnersFor(w event.WakeUp) []*runner {
	return slices.DeleteFunc(slices.Clone(h.runners), func(r *runner) bool { return w.Function != "" && r.Name != w.Function })
}

// enter reports whether the host still takes events. If so, the caller must call h.busy.Done.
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

// sleep reports false if the host is closed before the time has passed.
func (h *Host) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-h.closing:
		return false
	}
}

// Close refuses new events, hands waiting pings back to their alarms, and returns when the running passes have ended.
func (h *Host) Close() {
	h.mu.Lock()
	if h.Ready() {
		close(h.closing)
	}
	h.mu.Unlock()
	for _, r := range h.runners {
		r.queue.Drain()
	}
	h.busy.Wait()
	for _, r := range h.runners {
		r.queue.Close()
	}
}
