// Package host runs functions: it receives events, coalesces them into passes,
// sets the alarms, and holds a ping until the instant that it rang for.
package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

const (
	// requestLimit keeps a request under 25 s, including the time to set the alarm at its end.
	requestLimit = 22500 * time.Millisecond
	// maxWaiting is how many requests may wait for their passes.
	// Further ones are answered at once, and their passes run all the same.
	maxWaiting = 512
	// maxLargeEvents is how many may be read at once.
	maxLargeEvents = 2
)

// ErrClosing is the answer to events that meet a shutdown.
var ErrClosing = errors.New("the process is shutting down")

// Chore is a function with its name and its alarm.
type Chore struct {
	Name     string
	Function reconcile.Function
	Alarm    alarm.Alarm
	// ReadsAheadWith, unless nil, is the client of a function whose lists may be made before their time, and watched.
	ReadsAheadWith *kube.Client
}

// Host runs chores when events wake them.
type Host struct {
	now     func() time.Time
	lead    time.Duration
	runners []*runner
	// The requests that wait. An alarm's rings are counted apart, so that other events cannot turn them away.
	waitingRings, waitingEvents atomic.Int64
	wasPinged                   atomic.Bool
	// large holds a turn for each large event that is being read.
	large chan struct{}

	mu      sync.Mutex
	closing chan struct{}
	// busy counts the requests and the passes that a shutdown waits for.
	busy sync.WaitGroup
}

// New returns a host whose alarms ring lead before their time.
func New(now func() time.Time, lead time.Duration, chores ...Chore) *Host {
	h := &Host{now: now, lead: lead, closing: make(chan struct{}), large: make(chan struct{}, maxLargeEvents)}
	for _, c := range chores {
		h.runners = append(h.runners, &runner{
			Chore: c, host: h, queues: map[reconcile.Scope]*queue{}, visits: map[reconcile.Appointment]*visit{},
		})
	}
	return h
}

// Handle does what is due for an event. A ping also waits for work that is about to be due.
func (h *Host) Handle(ctx context.Context, w event.WakeUp) error {
	return h.handle(ctx, w, time.Now())
}

// Wake starts the passes for an event from a source that keeps time itself. It waits for them only while they
// are quick, so that one tenant's slow pass holds up no other's events. A pass that fails sets the alarm.
func (h *Host) Wake(ctx context.Context, w event.WakeUp) {
	if !h.enter() {
		return
	}
	defer h.busy.Done()
	var started []*run
	for _, r := range h.runnersFor(w) {
		started = append(started, r.join(ctx, w.Scope, time.Now()))
	}
	isSlow := time.After(slowPass)
	for _, p := range started {
		select {
		case <-p.done:
		case <-isSlow:
			return
		}
	}
}

// Keep starts the pass for an appointment of a function's, whose time has come by a timer.
func (h *Host) Keep(ctx context.Context, function string, a reconcile.Appointment) {
	if !h.enter() {
		return
	}
	defer h.busy.Done()
	for _, r := range h.runnersFor(event.WakeUp{Function: function}) {
		r.joinPlanned(ctx, a, nil)
	}
}

func (h *Host) runnersFor(w event.WakeUp) []*runner {
	if w.Function == "" {
		return h.runners
	}
	return slices.DeleteFunc(slices.Clone(h.runners), func(r *runner) bool { return r.Name != w.Function })
}

func (h *Host) handle(ctx context.Context, w event.WakeUp, arrived time.Time) error {
	if !h.enter() {
		return ErrClosing
	}
	defer h.busy.Done()
	if w.Scope.IsSweep() {
		h.wasPinged.Store(true)
	}

	waiting := &h.waitingEvents
	if w.IsRing {
		waiting = &h.waitingRings
	}
	tooManyWait := waiting.Add(1) > maxWaiting
	defer waiting.Add(-1)

	runners := h.runnersFor(w)
	errs := make([]error, len(runners))
	var functions sync.WaitGroup
	for i, r := range runners {
		if tooManyWait {
			errs[i] = r.startWithoutWaiting(ctx, w.Scope)
			continue
		}
		functions.Go(func() {
			request := &request{
				runner: r, scope: w.Scope, isRing: w.IsRing, isHeartbeat: w.IsHeartbeat, deadline: arrived.Add(requestLimit),
			}
			if err := request.serve(ctx); err != nil {
				errs[i] = fmt.Errorf("%s: %w", r.Name, err)
			}
		})
	}
	functions.Wait()
	return errors.Join(errs...)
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

// Close refuses new events, hands waiting pings back to their alarms, and returns when the running passes have ended.
func (h *Host) Close() {
	h.mu.Lock()
	if h.Ready() {
		close(h.closing)
	}
	h.mu.Unlock()
	h.busy.Wait()
}
