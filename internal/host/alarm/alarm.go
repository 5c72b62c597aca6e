// Package alarm makes sure that a function is woken when its next work is due.
package alarm

import (
	"context"
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/reconcile"
)

// Alarm wakes one function for the first appointment of its agenda.
type Alarm interface {
	// Agenda returns what the alarm is set for.
	Agenda(ctx context.Context) (reconcile.Agenda, error)
	// Set follows a sweep that began at that time: it replaces the agenda, and is silent if the new one is empty.
	// It reports whether that postponed an appointment. If so, the caller must sweep again,
	// because a policy that was created after the sweep read its list may be counting on that one.
	Set(ctx context.Context, agenda reconcile.Agenda, began time.Time) (postponed bool, err error)
	// Advance follows a pass that saw only one namespace, so it adds to the agenda.
	// It takes off only the appointments that the pass has kept, unless kept is zero.
	Advance(ctx context.Context, agenda reconcile.Agenda, kept reconcile.Appointment) error
	// Repeat is like Advance, for a caller that cannot wait for those appointments: it asks for
	// another ring even if the alarm has already rung for them.
	Repeat(ctx context.Context, agenda reconcile.Agenda) error
}

// None is the Alarm of a process that stays alive, and so needs none.
type None struct{}

// Agenda implements Alarm.
func (None) Agenda(context.Context) (reconcile.Agenda, error) { return nil, nil }

// Set implements Alarm.
func (None) Set(context.Context, reconcile.Agenda, time.Time) (bool, error) { return false, nil }

// Advance implements Alarm.
func (None) Advance(context.Context, reconcile.Agenda, reconcile.Appointment) error { return nil }

// Repeat implements Alarm.
func (None) Repeat(context.Context, reconcile.Agenda) error { return nil }

// A change is a call of one of Alarm's methods.
type change struct {
	op     operation
	agenda reconcile.Agenda
	kept   reconcile.Appointment
}

// apply returns the agenda after the change, and whether that lacks an appointment that someone may be counting on.
func (c change) apply(old reconcile.Agenda, now time.Time) (_ reconcile.Agenda, postponed bool) {
	if c.op != set {
		return old.Without(c.kept).With(now, c.agenda...), false
	}
	postponed = slices.ContainsFunc(old, func(a reconcile.Appointment) bool {
		return !a.WasDoneBy(c.kept) && !slices.ContainsFunc(c.agenda, a.IsCoveredBy)
	})
	return c.agenda, postponed
}

// An operation says which of Alarm's methods was called.
type operation int

const (
	set operation = iota
	advance
	repeat
)

const (
	// notice is how long Knative needs to put a changed schedule into effect.
	notice = 5 * time.Second
	// roundingRoom allows for the due time and the ring each being rounded to a whole second.
	roundingRoom = 2 * time.Second
	// longestHold leaves time in a request for the passes before and after the wait.
	longestHold = 20 * time.Second
)

// Hold is the longest that a ping is held for a due time, given how early alarms ring.
func Hold(lead time.Duration) time.Duration {
	needed := max(lead, notice) + roundingRoom
	return min(needed, longestHold)
}
