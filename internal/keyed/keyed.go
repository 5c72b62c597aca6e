// Package keyed limits how many goroutines may work on the same thing at once, such as one namespace.
package keyed

import (
	"context"
	"sync"
)

// Limiter has the same number of places for each key. It remembers a key only while that is in use.
type Limiter[K comparable] struct {
	places int

	mu   sync.Mutex
	keys map[K]*entry
}

type entry struct {
	taken chan struct{}
	users int // those who have a place, or wait for one
}

// NewLimiter returns a limiter with that many places for each key.
func NewLimiter[K comparable](places int) *Limiter[K] {
	return &Limiter[K]{places: places, keys: map[K]*entry{}}
}

// Acquire waits for a place; those who wait are served in order. The caller must call release once.
func (l *Limiter[K]) Acquire(ctx context.Context, key K) (release func(), err error) {
	e := l.join(key)
	select {
	case e.taken <- struct{}{}:
		return func() {
			<-e.taken
			l.leave(key, e)
		}, nil
	case <-ctx.Done():
		l.leave(key, e)
		return nil, ctx.Err()
	}
}

func (l *Limiter[K]) join(key K) *entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.keys[key]
	if e == nil {
		e = &entry{taken: make(chan struct{}, l.places)}
		l.keys[key] = e
	}
	e.users++
	return e
}

func (l *Limiter[K]) leave(key K, e *entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.users--
	if e.users == 0 {
		delete(l.keys, key)
	}
}
