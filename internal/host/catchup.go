package host

import (
	"context"
	"time"

	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/reconcile"
)

const (
	// pingWait is how soon after its start a process gets the ping that it was started for, if there is one.
	pingWait = 2 * time.Second
	// catchUpPeriod is the time between sweeps while events may be getting lost.
	catchUpPeriod = 10 * time.Second
)

// An Install is the objects around a process, which may be as new as the process is.
type Install interface {
	// IsSettling reports whether events may be getting lost.
	IsSettling(ctx context.Context) bool
}

// CatchUp covers the start of a process, and of an install, when the events for new policies may never come.
// It sweeps unless a heartbeat or an alarm has started the process, and goes on sweeping for as long as the install is settling.
// It returns when that has ended, or the host is closed.
func (h *Host) CatchUp(ctx context.Context, install Install) {
	if !h.enter() {
		return
	}
	defer h.busy.Done()
	if !h.sleep(pingWait) {
		return
	}
	if h.wasPinged.Load() && !install.IsSettling(ctx) {
		return
	}
	for h.Ready() {
		// This is a request's sweep, which stays for work that is about to be due.
		// If it fails, it has logged why and set the alarm.
		_ = h.Handle(ctx, event.WakeUp{})
		if !install.IsSettling(ctx) {
			return
		}
		h.sleep(catchUpPeriod)
	}
	h.handOver(ctx)
}

// handOver has the alarms start another process, since Knative scales this one to zero while it gets no requests.
func (h *Host) handOver(ctx context.Context) {
	for _, r := range h.runners {
		r.queue.Plan(reconcile.Appointment{Time: r.Env.Now().Add(catchUpPeriod)})
		if err := r.ringAgain(ctx); err != nil {
			logging.FromContext(ctx).Warnw("new policies may have to wait for the heartbeat", "error", err)
		}
	}
}
