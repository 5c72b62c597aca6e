package host

import (
	"context"
	"time"

	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/host/event"
)

const (
	// eventWait is how soon after its start a process gets the event that it was started for, if there is one.
	eventWait = 2 * time.Second
	// catchUpPeriod is the time between sweeps while events may be getting lost.
	catchUpPeriod = 10 * time.Second
)

// CatchUp covers the start of a process, and of an install, when the events for new policies may never come.
// It sweeps unless an event started the process, and goes on sweeping for as long as isSettling says so.
// It returns when the install has settled, or the host is closed.
func (h *Host) CatchUp(ctx context.Context, isSettling func(context.Context) bool) {
	if !h.enter() {
		return
	}
	defer h.busy.Done()
	if !h.sleep(eventWait) {
		return
	}
	// An install, an upgrade or a restart starts a process with no event for it.
	if !isSettling(ctx) && h.hasHadEvent.Load() {
		return
	}
	for {
		// A request's sweep is used, because that stays for work that is about to be due.
		// If it fails, it has logged why and set the alarm.
		_ = h.Handle(ctx, event.WakeUp{})
		if h.Ready() && !isSettling(ctx) {
			return
		}
		if !h.sleep(catchUpPeriod) {
			h.handOver(ctx, isSettling)
			return
		}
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

// handOver has the alarms start another process, since Knative scales this one to zero while it gets no requests.
func (h *Host) handOver(ctx context.Context, isSettling func(context.Context) bool) {
	if !isSettling(ctx) {
		return
	}
	for _, r := range h.runners {
		if err := r.ringAgain(ctx, h.now().Add(catchUpPeriod)); err != nil {
			logging.FromContext(ctx).Warnw("new policies may have to wait for the heartbeat", "error", err)
		}
	}
}
