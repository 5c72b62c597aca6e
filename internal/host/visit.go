package host

import (
	"context"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

const (
	// shortestReadAhead is the least time before an appointment in which it is worth reading ahead.
	shortestReadAhead = 400 * time.Millisecond
	// sameInstant is how far apart a heartbeat and a sweep may be, and still have been meant for the same second.
	sameInstant = 2 * time.Second
)

// A visit is the wait for one appointment, and its pass. All the pings that stay for the appointment share it.
type visit struct {
	reconcile.Appointment
	// hasNews is closed when the pass, a slow one, has announced an appointment, or else at the end. pass is set by then.
	hasNews chan struct{}
	// done is closed when the pass has ended.
	done chan struct{}
	pass *run
}

// announced returns the appointments that the pass has announced so far.
func (v *visit) announced() []reconcile.Appointment {
	select {
	case <-v.hasNews:
		return v.pass.announcedSoFar()
	default:
		return nil
	}
}

// visitForHeartbeat shares the sweep of a slot that falls on a heartbeat, as most do.
// A second sweep would list everything again, and keep the first from having the time that it needs.
func (r *runner) visitForHeartbeat(ctx context.Context) *visit {
	if v := r.sweepAround(r.host.now()); v != nil {
		return v
	}
	return r.visitNow(ctx, reconcile.Scope{})
}

func (r *runner) sweepAround(t time.Time) *visit {
	r.mu.Lock()
	defer r.mu.Unlock()
	for a, v := range r.visits {
		if a.Scope.IsSweep() && a.Time.Sub(t).Abs() <= sameInstant {
			return v
		}
	}
	return nil
}

// visitNow starts a visit for an event that asks for a pass at once.
func (r *runner) visitNow(ctx context.Context, scope reconcile.Scope) *visit {
	a := reconcile.Appointment{Time: r.host.now().UTC().Round(0), Scope: scope}
	p := r.join(ctx, scope, time.Now())
	return r.startVisit(a, func() *run { return p })
}

// visitAt returns the visit for an appointment, which it starts if need be. last, unless nil, is a pass that has just ended.
func (r *runner) visitAt(ctx context.Context, a reconcile.Appointment, last *run) *visit {
	ctx = context.WithoutCancel(ctx)
	return r.startVisit(a, func() *run {
		watched := r.readAhead(ctx, a, last)
		last = nil // or lists that turn out to be stale would stay in memory beside the new ones
		if !r.host.sleep(a.Time.Sub(r.host.now())) {
			watched.End()
			return endedRun(ErrClosing)
		}
		return r.joinPlanned(ctx, a, watched)
	})
}

func (r *runner) startVisit(a reconcile.Appointment, startPass func() *run) *visit {
	r.mu.Lock()
	defer r.mu.Unlock()
	if v := r.visits[a]; v != nil {
		return v
	}
	v := &visit{Appointment: a, hasNews: make(chan struct{}), done: make(chan struct{})}
	r.visits[a] = v
	r.host.busy.Go(func() {
		v.pass = startPass()
		select {
		case <-v.pass.hasNews:
			close(v.hasNews)
			<-v.pass.done
		case <-v.pass.done:
			defer close(v.hasNews)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.visits, a)
		close(v.done)
	})
	return v
}

// readAhead has a pass make the lists for an appointment, and watches them. It returns nil if there is no time for that.
func (r *runner) readAhead(ctx context.Context, a reconcile.Appointment, last *run) *kube.Watched {
	wait := a.Time.Sub(r.host.now())
	if r.ReadsAheadWith == nil || wait < shortestReadAhead {
		return nil
	}
	if last == nil || last.scope != a.Scope || last.hasReadAhead {
		last = r.joinPlanned(ctx, a, nil)
	}
	if !last.endsWithin(wait) || last.reads == nil {
		return nil
	}
	return last.reads.Watch(ctx, r.ReadsAheadWith)
}
