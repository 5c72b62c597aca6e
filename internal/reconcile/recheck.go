package reconcile

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A delete's preconditions cover only the object. This file is for all else that a deletion depends on, such as its policy.

const (
	// recheckEvery is how long one read serves the deletions that follow it.
	recheckEvery = time.Second
	// oldestRecheck leaves a deletion 200 ms to reach the server, if none is to start over 2 s after a change.
	oldestRecheck = 1800 * time.Millisecond
	// writeAttempts bounds how often a deletion is checked again because it could not be sent in time.
	writeAttempts = 10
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

// WriteIfUnchanged makes a write that cannot be undone, if each of the checks has just found no change. Otherwise it returns
// kube.ErrChanged. The write is left to the next pass if the server is too slow for it to follow the checks in time.
func WriteIfUnchanged(ctx context.Context, c *kube.Client, checks []Check, write func(*kube.Client) error) error {
	for range writeAttempts {
		oldest := time.Now()
		for _, check := range checks {
			isUnchanged, readAt, err := check(ctx)
			if err != nil {
				return err
			}
			if !isUnchanged {
				return kube.ErrChanged
			}
			oldest = instant.Earliest(oldest, readAt)
		}
		err := write(c.StartingBy(oldest.Add(oldestRecheck)))
		if seconds, mustWait := apierrors.SuggestsClientDelay(err); mustWait && apierrors.IsTooManyRequests(err) {
			select {
			case <-time.After(time.Duration(seconds) * time.Second):
			case <-ctx.Done():
			}
		} else if !errors.Is(err, kube.ErrTooLate) {
			return err
		}
	}
	return ErrPostponed
}
