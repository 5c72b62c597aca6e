package host

import (
	"context"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
)

// shortestReadAhead is the least time before an appointment in which it is worth reading ahead.
const shortestReadAhead = 400 * time.Millisecond

// A visit is the wait for one appointment, and its pass. All the pings that stay for the appointment share it.
type visit struct {
	pass.Appointment
	// overtaken is closed when other work falls due while the pass, a slow one, is still running, or else at the end.
	overtaken chan struct{}
	// done is closed when pass is set, and has ended.
	done chan struct{}
	pass *run
}

// visitNow starts a visit for an event that asks for a pass at once.
func (r *runner) visitNow(ctx context.Context, scope pass.Scope) *visit {
	a := pass.Appointment{Time: r.host.now().UTC().Round(0), Scope: scope}
	p := r.join(ctx, scope, time.Now())
	return r.startVisit(a, func() *run { return p })
}

// visitAt returns the visit for an appointment, which it starts if need be. last, unless nil, is a pass that has just ended.
func (r *runner) visitAt(ctx context.Context, a pass.Appointment, last *run) *visit {
	ctx = context.WithoutCancel(ctx)
	return r.startVisit(a, func() *run {
		watched := r.readAhead(ctx, a, last)
		last = nil // or lists that turn out to be stale would stay in memory beside the new ones
		if !r.host.sleep(a.Time.Sub(r.host.now())) {
			watched.End()
			return endedRun(ErrClosing)
		}
		return r.joinPlanned(ctx, a.Scope, watched)
	})
}

func (r *runner) startVisit(a pass.Appointment, startPass func() *run) *visit {
	r.mu.Lock()
	defer r.mu.Unlock()
	if v := r.visits[a]; v != nil {
		return v
	}
	v := &visit{Appointment: a, overtaken: make(chan struct{}), done: make(chan struct{})}
	r.visits[a] = v
	r.host.busy.Go(func() {
		p := startPass()
		select {
		case <-p.overtaken:
			close(v.overtaken)
			<-p.done
		case <-p.done:
			defer close(v.overtaken)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.visits, a)
		v.pass = p
		close(v.done)
	})
	return v
}

// readAhead has a pass make the lists for an appointment, and watches them. It returns nil if there is no time for that.
func (r *runner) readAhead(ctx context.Context, a pass.Appointment, last *run) *kube.Watched {
	wait := a.Time.Sub(r.host.now())
	if r.ReadsAheadWith == nil || wait < shortestReadAhead {
		return nil
	}
	if last == nil || last.scope != a.Scope || last.hasReadAhead {
		last = r.joinPlanned(ctx, a.Scope, nil)
	}
	if !last.endsWithin(wait) || last.reads == nil {
		return nil
	}
	return last.reads.Watch(ctx, r.ReadsAheadWith)
}
