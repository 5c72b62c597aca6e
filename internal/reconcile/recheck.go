package reconcile

import (
	"context"
	"sync"
	"time"

	"upkeep.dev/upkeep/internal/kube"
)

// A delete's preconditions cover only the object. This file is for all else that a deletion depends on, such as its policy.

const (
	// recheckEvery is how long one read serves the deletions that follow it.
	recheckEvery = time.Second
	// oldestRecheck leaves a deletion half a second to be sent, if none is to start over 2 s after a change.
	oldestRecheck = 1500 * time.Millisecond
)

// A Recheck reads something again just before a deletion, and at most once a second.
type Recheck[T any] struct {
	read func(context.Context) (T, error)

	mu     sync.Mutex
	value  T
	readAt time.Time // when the read began
}

// NewRecheck has read nothing yet. So its first answer is newer than all that the pass has observed.
func NewRecheck[T any](read func(context.Context) (T, error)) *Recheck[T] {
	return &Recheck[T]{read: read}
}

// Get returns what was read, and when that read began.
func (r *Recheck[T]) Get(ctx context.Context) (value T, readAt time.Time, err error) {
	asked := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if asked.Sub(r.readAt) > recheckEvery {
		began := time.Now()
		if value, err = r.read(ctx); err != nil {
			return value, began, err
		}
		r.value, r.readAt = value, began
	}
	return r.value, r.readAt, nil
}

// A Check says whether something is as the pass has read it, and how old that answer is. A Recheck's Get can be one.
type Check func(context.Context) (isUnchanged bool, readAt time.Time, err error)

// RequireUnchanged returns nil if each of the checks has just found no change.
// Otherwise the deletion is left to the next pass, as it is if the server answers too slowly to tell.
func RequireUnchanged(ctx context.Context, checks ...Check) error {
	const attempts = 3
	for range attempts {
		oldest := time.Now()
		for _, check := range checks {
			isUnchanged, readAt, err := check(ctx)
			if err != nil {
				return err
			}
			if !isUnchanged {
				return kube.ErrChanged
			}
			if readAt.Before(oldest) {
				oldest = readAt
			}
		}
		if time.Since(oldest) < oldestRecheck {
			return nil
		}
	}
	return ErrPostponed
}
