package alarm

import (
	"context"
	"sync"
	"time"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

// longestWait is how often the timer looks at the clock. Go's timers stand still
// while a laptop sleeps, so one long wait could end hours after its due time.
const longestWait = 5 * time.Second

// Timer is the Alarm of a process that stays alive. It rings at the due time itself.
type Timer struct {
	now func() time.Time
	// changed tells Run to work out its wait again.
	changed chan struct{}

	mu  sync.Mutex
	due time.Time
}

// NewTimer returns a silent timer.
func NewTimer(now func() time.Time) *Timer {
	return &Timer{now: now, changed: make(chan struct{}, 1)}
}

// Set implements Alarm.
func (t *Timer) Set(_ context.Context, due time.Time) (postponed bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	wasSet := !t.due.IsZero()
	postponed = wasSet && (due.IsZero() || due.After(t.due))
	t.due = due
	t.signalChange()
	return postponed, nil
}

// Advance implements Alarm.
func (t *Timer) Advance(_ context.Context, due time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.due = instant.Earliest(t.due, due)
	t.signalChange()
	return nil
}

// Repeat implements Alarm. A timer never rings early, so this is the same as Advance.
func (t *Timer) Repeat(ctx context.Context, due time.Time) error {
	return t.Advance(ctx, due)
}

func (t *Timer) signalChange() {
	select {
	case t.changed <- struct{}{}:
	default: // Run has yet to see an earlier change, and will see this one with it.
	}
}

// Run calls ring at each due time, until ctx ends.
func (t *Timer) Run(ctx context.Context, ring func()) {
	for {
		wait, isDue := t.silenceIfDue()
		if isDue {
			ring()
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

// silenceIfDue silences the timer if its time has come, and otherwise returns how long to wait before asking again.
func (t *Timer) silenceIfDue() (wait time.Duration, isDue bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.due.IsZero() {
		return longestWait, false
	}
	untilDue := t.due.Sub(t.now())
	if untilDue > 0 {
		return min(untilDue, longestWait), false
	}
	t.due = time.Time{}
	return 0, true
}
