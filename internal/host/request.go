package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/reconcile"
)

// agendaPoll is how often a ping that is being held looks for new appointments, from slow passes and in the alarm.
const agendaPoll = time.Second

// A request is one event, as it waits for one function.
type request struct {
	*runner
	scope reconcile.Scope
	// isRing says that the event is from the function's alarm, and isHeartbeat that it is from the heartbeat.
	isRing, isHeartbeat bool
	deadline            time.Time

	// known are the appointments that the request has heard of, and kept those for which it has seen a pass end.
	known, kept reconcile.Agenda
	// awaited are the appointments that it is waiting for.
	awaited map[reconcile.Appointment]*visit
	// news gets each of those visits when its pass first announces an appointment, and when it has ended.
	news chan *visit
}

// serve runs a pass now, or for a ring, those that the alarm has rung for. A ping then
// stays for each further appointment that is near enough to hold the request for.
func (r *request) serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outOfTime := time.After(time.Until(r.deadline))
	if !r.scope.IsPing() {
		return r.serveChange(ctx, outOfTime)
	}

	r.awaited = map[reconcile.Appointment]*visit{}
	r.news = make(chan *visit)
	if r.isRing {
		r.readAlarm(ctx)
	}
	switch {
	case r.isHeartbeat:
		r.await(ctx, r.visitForHeartbeat(ctx))
	case !r.isRing || !r.isRungFor(r.agenda().First()): // a ring that the alarm cannot account for starts a sweep
		r.await(ctx, r.visitNow(ctx, r.scope))
	}
	var last *run
	for {
		r.awaitNear(ctx, last)
		last = nil
		if len(r.awaited) == 0 {
			return r.leave(ctx)
		}
		select {
		case v := <-r.news:
			if last = r.takeNews(v); last != nil && last.err != nil {
				return errors.Join(last.err, r.leave(ctx))
			}
		case <-time.After(agendaPoll):
		case <-outOfTime:
			return r.leave(ctx)
		case <-ctx.Done():
			return errors.Join(ctx.Err(), r.leave(ctx))
		}
		for _, v := range r.awaited {
			r.learn(v.announced()...)
		}
		if r.isRing {
			r.readAlarm(ctx)
		}
	}
}

// serveChange answers an event for an object, which waits for nothing but its own pass.
func (r *request) serveChange(ctx context.Context, outOfTime <-chan time.Time) error {
	p := r.join(ctx, r.scope, time.Now())
	select {
	case <-p.done:
		return p.err
	case <-outOfTime:
		return r.ringAgain(ctx, reconcile.SweepAt(r.host.now()))
	}
}

// readAlarm adds the alarm's appointments to those that are known. If it cannot, the alarm rings again.
func (r *request) readAlarm(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, alarmLimit)
	defer cancel()
	stored, _ := r.Alarm.Agenda(ctx)
	r.learn(stored...)
}

func (r *request) learn(appointments ...reconcile.Appointment) {
	for _, a := range appointments {
		if !r.scope.IsSweep() {
			a.Scope = r.scope // a narrow ping does no work but its own
		}
		if !slices.Contains(r.known, a) {
			r.known = append(r.known, a)
		}
	}
}

// agenda returns the known appointments that have yet to be kept.
func (r *request) agenda() reconcile.Agenda {
	for _, past := range r.kept {
		r.known = r.known.Without(past)
	}
	return reconcile.Agenda{}.With(r.host.now(), r.known...)
}

// isNear reports whether a ping may be held for that time.
func (r *request) isNear(t time.Time) bool {
	return !t.IsZero() && t.Sub(r.host.now()) <= alarm.Hold(r.host.lead)
}

// isRungFor reports whether the alarm may have rung for that time. With a long lead, that is before it is near.
func (r *request) isRungFor(t time.Time) bool {
	return r.isNear(t) || !t.IsZero() && t.Sub(r.host.now()) <= r.host.lead
}

// awaitNear starts to wait for each appointment that is near. One that comes after the request's end is kept
// all the same, for as long as the process lives. last, unless nil, has just ended.
func (r *request) awaitNear(ctx context.Context, last *run) {
	for _, a := range r.agenda() {
		if r.isNear(a.Time) && !r.isAwaiting(a) {
			r.await(ctx, r.visitAt(ctx, a, last))
		}
	}
}

// isAwaiting reports whether a visit that the request is waiting for will keep the appointment.
func (r *request) isAwaiting(a reconcile.Appointment) bool {
	now := r.host.now()
	for other := range r.awaited {
		if other == a || a.WasDoneBy(other) && !other.Time.After(now) {
			return true
		}
	}
	return false
}

func (r *request) await(ctx context.Context, v *visit) {
	r.awaited[v.Appointment] = v
	go func() {
		for _, step := range []<-chan struct{}{v.hasNews, v.done} {
			select {
			case <-step:
			case <-ctx.Done():
				return
			}
			select {
			case r.news <- v:
			case <-ctx.Done():
				return
			}
		}
	}()
}

// takeNews returns the visit's pass if that has ended.
func (r *request) takeNews(v *visit) *run {
	if r.awaited[v.Appointment] != v {
		return nil
	}
	select {
	case <-v.done:
	default:
		return nil
	}
	delete(r.awaited, v.Appointment)
	if errors.Is(v.pass.err, ErrClosing) {
		return v.pass
	}
	r.kept = append(r.kept, v.pass.kept())
	r.learn(v.pass.agenda...)
	return v.pass
}

// leave asks for another ring if the request cannot stay for work that the alarm may have rung for already.
func (r *request) leave(ctx context.Context) error {
	left := r.agenda()
	for a := range r.awaited {
		left = left.With(r.host.now(), a)
	}
	if !r.isRungFor(left.First()) {
		return nil
	}
	return r.ringAgain(ctx, left)
}
