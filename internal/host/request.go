package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/reconcile"
)

// Knative stops a pod that has no request. So an event waits for its pass, and a ping also for those that are near.

const (
	// A ping that is being held looks this often whether it is still needed, and a ring for news in its alarm.
	holdPoll  = 50 * time.Millisecond
	alarmPoll = time.Second
)

// serve answers one event for one function, by the end of ctx.
func (r *runner) serve(ctx context.Context, w event.WakeUp) error {
	asked := r.Env.AtOnce(w.Namespace)
	var stored reconcile.Agenda
	if w.IsRing {
		stored = r.readAlarm(ctx, nil)
	}

	var ticket *reconcile.Ticket
	switch {
	case !w.IsPing():
		var later reconcile.Appointment
		var err error
		if ticket, later, err = r.queue.Change(ctx, w.Change); err != nil {
			return errors.Join(err, r.ringAgain(ctx))
		}
		if !later.Time.IsZero() {
			return r.Alarm.Advance(ctx, r.queue.Agenda(later.Namespace), reconcile.Appointment{})
		}
	case w.IsRing && r.isRungFor(stored.First()):
	case w.IsRing, w.IsHeartbeat: // a ring that the alarm cannot account for starts a sweep
		ticket = r.queue.Add(ctx, reconcile.Everywhere)
	default:
		ticket = r.queue.Ping(ctx, w.Namespace)
	}

	if ticket != nil {
		select {
		case <-ticket.Done:
		case <-ctx.Done():
			asked.Time = asked.Time.Truncate(time.Second).UTC()
			r.follow(asked, func() { <-ticket.Done })
			return r.ringAgain(ctx)
		}
		if ticket.Err != nil {
			return ticket.Err
		}
	}
	if !w.IsPing() {
		return nil
	}
	return r.hold(ctx, w.IsRing, stored)
}

// hold returns when nothing is near or under way. If it cannot stay until then, it asks for another ring.
func (r *runner) hold(ctx context.Context, isRing bool, stored reconcile.Agenda) error {
	for lastRead := time.Now(); ; {
		first := r.agenda(reconcile.Appointment{}).First()
		if !r.isRungFor(first) {
			return nil
		}
		if first.Sub(r.Env.Now()) > alarm.Hold(r.host.lead) { // with a long lead, the alarm rings before it is near
			return r.ringAgain(ctx)
		}
		select {
		case <-ctx.Done():
			return r.ringAgain(ctx)
		case <-r.host.closing:
			return errors.Join(reconcile.ErrClosing, r.ringAgain(ctx))
		case <-time.After(holdPoll):
		}
		if isRing && time.Since(lastRead) >= alarmPoll {
			stored, lastRead = r.readAlarm(ctx, stored), time.Now()
		}
	}
}

// readAlarm plans those of the alarm's appointments that are news, and returns all that have been seen.
// If the alarm cannot be read, it rings again.
func (r *runner) readAlarm(ctx context.Context, seen reconcile.Agenda) reconcile.Agenda {
	ctx, cancel := context.WithTimeout(ctx, alarmLimit)
	defer cancel()
	underWay := r.appointmentsUnderWay()
	stored, _ := r.Alarm.Agenda(ctx)
	underWay = append(underWay, r.appointmentsUnderWay()...)
	for _, a := range stored {
		isUnderWay := slices.ContainsFunc(underWay, func(other reconcile.Appointment) bool {
			return a.WasDoneBy(other) && !other.Time.After(r.Env.Now())
		})
		if !isUnderWay && !slices.Contains(seen, a) {
			r.queue.Plan(a)
		}
	}
	return append(stored, seen...)
}

// isRungFor reports whether the alarm may have rung for that time already.
func (r *runner) isRungFor(t time.Time) bool {
	return !t.IsZero() && t.Sub(r.Env.Now()) <= max(alarm.Hold(r.host.lead), r.host.lead)
}

// ringAgain hands all that is left to the alarm, because this request cannot stay for it.
func (r *runner) ringAgain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), alarmLimit)
	defer cancel()
	return r.Alarm.Repeat(ctx, r.agenda(reconcile.Appointment{}))
}
