package alarm

import (
	"context"
	"sync"
	"time"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

// longestNap bounds the error after a laptop's sleep, during which timers stand still.
const longestNap = 5 * time.Second

// Timer is the Alarm of a process that stays alive. It rings at the due time itself.
type Timer struct {
	now     func() time.Time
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
	t.change(func(old time.Time) time.Time {
		postponed = !instant.Earliest(old, due).Equal(due)
		return due
	})
	return postponed, nil
}

// Advance implements Alarm.
func (t *Timer) Advance(_ context.Context, due time.Time) error {
	t.change(func(old time.Time) time.Time { return instant.Earliest(old, due) })
	return nil
}

// Repeat implements Alarm.
func (t *Timer) Repeat(ctx context.Context, due time.Time) error { return t.Advance(ctx, due) }

func (t *Timer) change(to func(old time.Time) time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.due = to(t.due)
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// Run calls ring at each due time, until ctx ends.
func (t *Timer) Run(ctx context.Context, ring func()) {
	for {
		nap := t.take()
		if nap <= 0 {
			ring()
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-t.changed:
		case <-time.After(nap):
		}
	}
}

// take returns how long to wait, and silences the timer if that is no time at all.
func (t *Timer) take() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.due.IsZero() {
		return longestNap
	}
	left := t.due.Sub(t.now())
	if left <= 0 {
		t.due = time.Time{}
	}
	return min(left, longestNap)
}
