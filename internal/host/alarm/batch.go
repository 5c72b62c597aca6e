package alarm

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A batcher lets one caller write an alarm at a time, or each write would make all the others start again.
// That caller also writes the changes of those who are waiting, so a thousand passes that end together take a few writes.
type batcher struct {
	writing *semaphore.Weighted

	mu      sync.Mutex
	waiting []*call
}

// A call is a change and its result. Only the caller who is writing touches the result.
type call struct {
	change
	isWritten, postponed bool
}

// A writeFunc makes changes in their order, and reports whether any of them postponed an appointment.
type writeFunc func(context.Context, []change) (postponed bool, err error)

func newBatcher() *batcher {
	return &batcher{writing: semaphore.NewWeighted(1)}
}

// do returns when the change is written. If a write fails, only the caller who made it fails, and the others try for themselves.
func (b *batcher) do(ctx context.Context, c change, write writeFunc) (postponed bool, err error) {
	own := &call{change: c}
	b.mu.Lock()
	b.waiting = append(b.waiting, own)
	b.mu.Unlock()
	defer b.remove(func(other *call) bool { return other == own })

	if err := b.writing.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer b.writing.Release(1)
	if own.isWritten {
		return own.postponed, nil
	}

	b.mu.Lock()
	batch := slices.Clone(b.waiting)
	b.mu.Unlock()
	var changes []change
	for _, one := range batch {
		changes = append(changes, one.change)
	}
	if postponed, err = write(ctx, changes); err != nil {
		return false, err
	}
	for _, one := range batch {
		one.isWritten, one.postponed = true, postponed
	}
	b.remove(func(other *call) bool { return other.isWritten })
	return postponed, nil
}

func (b *batcher) remove(isOver func(*call) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = slices.DeleteFunc(b.waiting, isOver)
}
