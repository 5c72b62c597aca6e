package alarm

import (
	"context"
	"sync"
	"time"

	"upkeep.dev/upkeep/internal/reconcile"
)

// longestWait is how often the timer looks at the clock. Go's timers stand still
// while a laptop sleeps, so one long wait could end hours after its due time.
const longestWait = 5 * time.Second

// Timer is the Alarm of a process that stays alive. It rings at the due time itself.
type Timer struct {
	now func() time.Time
	// changed tells Run to work out its wait again.
	changed chan struct{}

	mu     sync.Mutex
	agenda reconcile.Agenda
}

// NewTimer returns a silent timer.
func NewTimer(now func() time.Time) *Timer {
	return &Timer{now: now, changed: make(chan struct{}, 1)}
}

// Agenda implements Alarm. It has nothing for a ping to wait for, since the timer keeps its appointments itself.
func (t *Timer) Agenda(context.Context) (reconcile.Agenda, error) {
	return nil, nil
}

// Set implements Alarm.
func (t *Timer) Set(_ context.Context, agenda reconcile.Agenda, began time.Time) (postponed bool, err error) {
	return t.update(change{op: set, agenda: agenda, kept: reconcile.Appointment{Time: began}}), nil
}

// Advance implements Alarm.
func (t *Timer) Advance(_ context.Context, agenda reconcile.Agenda, kept reconcile.Appointment) error {
	t.update(change{op: advance, agenda: agenda, kept: kept})
	return nil
}

// Repeat implements Alarm. A timer never rings early, so this is the same as Advance.
func (t *Timer) Repeat(ctx context.Context, agenda reconcile.Agenda) error {
	return t.Advance(ctx, agenda, reconcile.Appointment{})
}

func (t *Timer) update(c change) (postponed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.agenda, postponed = c.apply(t.agenda, t.now())
	t.signalChange()
	return postponed
}

func (t *Timer) signalChange() {
	select {
	case t.changed <- struct{}{}:
	default: // Run has yet to see an earlier change, and will see this one with it.
	}
}

// Run calls ring for each appointment at its time, until ctx ends.
func (t *Timer) Run(ctx context.Context, ring func(reconcile.Appointment)) {
	for {
		due, wait := t.takeIfDue()
		if wait <= 0 {
			ring(due)
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-t.changed:
		case <-time.After(wait):
		}
	}
}

// takeIfDue takes the first appointment off if its time has come, and otherwise returns how long to wait before asking again.
func (t *Timer) takeIfDue() (due reconcile.Appointment, wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.agenda) == 0 {
		return due, longestWait
	}
	if untilDue := t.agenda.First().Sub(t.now()); untilDue > 0 {
		return due, min(untilDue, longestWait)
	}
	due = t.agenda[0]
	t.agenda = t.agenda[1:]
	return due, 0
}
