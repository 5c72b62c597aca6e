package ui

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A Reader reads one part of the cluster, and warns of what it leaves out.
// A warning that has an error among its arguments is about something that should have been read.
type Reader[T any] func(ctx context.Context, warn func(format string, args ...any)) (T, error)

const (
	// freshFor is the least time for which a reading is shown without another.
	freshFor = 3 * time.Second
	// restFactor keeps the page from reading a large cluster for more than a fifth of the time.
	restFactor = 4
	// longestRest keeps one slow read, as in an outage, from showing its fault for minutes more.
	longestRest = 20 * time.Second
	// longestWait is how long a view waits for a new reading, before it shows the last.
	longestWait = time.Second
)

// A reading is the last value that could be read.
type reading[T any] struct {
	value T
	// at is zero if there has been none.
	at time.Time
	// gaps are the warnings with an error.
	warnings, gaps []string
	// err is that of the last attempt.
	err error
}

// An extent says what finding nothing in a reading means.
type extent struct {
	// isWhole says that no read has failed.
	isWhole bool
	// leftOut is what the user may not see.
	leftOut []string
}

func (r reading[T]) extent() extent {
	return extent{isWhole: !r.at.IsZero() && r.err == nil && len(r.gaps) == 0, leftOut: r.warnings}
}

// A cache lets a view take the same short time however large the cluster is. It reads only while someone looks.
type cache[T any] struct {
	ctx  context.Context
	read Reader[T]

	mu         sync.Mutex
	last       reading[T]
	took       time.Duration
	freshUntil time.Time
	// changed is when a button last changed the cluster.
	changed time.Time
	// underWay is closed when the present read ends. It is nil if there is none.
	underWay chan struct{}
}

func newCache[T any](ctx context.Context, read Reader[T]) *cache[T] {
	return &cache[T]{ctx: ctx, read: read}
}

// refresh starts a read if one is due. It returns a channel to wait on, or nil, and whether the wait is likely to be short.
func (c *cache[T]) refresh() (done <-chan struct{}, isQuick bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.underWay == nil && !time.Now().Before(c.freshUntil) {
		c.underWay = make(chan struct{})
		go c.readOnce()
	}
	return c.underWay, c.took < longestWait
}

func (c *cache[T]) readOnce() {
	start := time.Now()
	warnings, gaps := sets.New[string](), sets.New[string]()
	value, err := c.read(c.ctx, func(format string, args ...any) {
		if slices.ContainsFunc(args, isError) {
			gaps.Insert(fmt.Sprintf(format, args...))
		} else {
			warnings.Insert(fmt.Sprintf(format, args...))
		}
	})

	c.mu.Lock()
	defer c.mu.Unlock()
	c.last.err = err
	if err == nil {
		c.last = reading[T]{value: value, at: start, warnings: sets.List(warnings), gaps: sets.List(gaps)}
		c.took = time.Since(start)
	}
	if start.After(c.changed) {
		c.freshUntil = time.Now().Add(min(max(freshFor, restFactor*c.took), longestRest))
	}
	close(c.underWay)
	c.underWay = nil
}

func isError(value any) bool {
	_, is := value.(error)
	return is
}

func (c *cache[T]) await() {
	if done, _ := c.refresh(); done != nil {
		<-done
	}
}

// get waits for a new reading until ctx ends, if one is due.
func (c *cache[T]) get(ctx context.Context) reading[T] {
	if done, isQuick := c.refresh(); done != nil && isQuick {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last
}

// renew returns when there is a reading that began after the call.
func (c *cache[T]) renew() {
	c.mu.Lock()
	c.changed = time.Now()
	c.freshUntil = time.Time{}
	c.mu.Unlock()
	c.await() // this may be one that was under way
	c.await()
}
