package keyed

import "context"

// FairLimiter has a number of places that all keys share. When they are scarce, the keys take
// turns, however many goroutines wait under each.
type FairLimiter[K comparable] struct {
	taken chan struct{}
	// first lets one goroutine of each key into the line for a place.
	first *Limiter[K]
}

// NewFairLimiter returns a limiter with that many places in all.
func NewFairLimiter[K comparable](places int) *FairLimiter[K] {
	return &FairLimiter[K]{taken: make(chan struct{}, places), first: NewLimiter[K](1)}
}

// Acquire waits for a place. The caller must call release once.
func (l *FairLimiter[K]) Acquire(ctx context.Context, key K) (release func(), err error) {
	leaveLine, err := l.first.Acquire(ctx, key)
	if err != nil {
		return nil, err
	}
	defer leaveLine()
	select {
	case l.taken <- struct{}{}:
		return func() { <-l.taken }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
