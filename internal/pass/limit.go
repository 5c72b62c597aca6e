package pass

import (
	"context"
	"sync"
	"time"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A pass that is getting through a large slot goes on past its time limit. Another would have to read everything again.
const (
	// extendEvery is how often it gets its whole time again, and checks that its policies are unchanged.
	extendEvery = 15 * time.Second
	// gettingOn is how many tasks must have succeeded in that time. With fewer, something hangs.
	gettingOn = 500
	// mostExtensions keep what the pass has read from getting more than some five minutes old.
	mostExtensions = 20
)

// A timeLimit is a deadline that can be put off.
type timeLimit struct {
	length    time.Duration
	mayExtend func() bool
	timer     *time.Timer

	mu  sync.Mutex
	end time.Time
}

type timeLimitKey struct{}

// WithTimeLimit returns a context that ends after length. A pass under it may start that time again while mayExtend is true.
func WithTimeLimit(ctx context.Context, length time.Duration, mayExtend func() bool) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	limit := &timeLimit{length: length, mayExtend: mayExtend, timer: time.AfterFunc(length, cancel), end: time.Now().Add(length)}
	return context.WithValue(ctx, timeLimitKey{}, limit), func() {
		limit.timer.Stop()
		cancel()
	}
}

// deadlineOf returns the earlier of the context's own deadline and the end of its time limit.
func deadlineOf(ctx context.Context) (time.Time, bool) {
	deadline, hasDeadline := ctx.Deadline()
	limit, hasLimit := ctx.Value(timeLimitKey{}).(*timeLimit)
	if !hasLimit {
		return deadline, hasDeadline
	}
	limit.mu.Lock()
	defer limit.mu.Unlock()
	return instant.Earliest(deadline, limit.end), true
}

func (l *timeLimit) moveTo(end time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end = end
	l.timer.Reset(time.Until(l.end))
}

// extendWhileGettingOn looks after the pass's time limit, until stop is called.
func (p *Pass) extendWhileGettingOn(ctx context.Context, work Work) (stop func()) {
	limit, hasLimit := ctx.Value(timeLimitKey{}).(*timeLimit)
	if !hasLimit || work.IsCurrent == nil {
		return func() {}
	}
	ctx, stop = context.WithCancel(ctx)
	go p.extend(ctx, limit, work.IsCurrent)
	return stop
}

// extend does not wait for its checks: on a busy server, thousands of policies take longer to list than a pass has.
func (p *Pass) extend(ctx context.Context, limit *timeLimit, isCurrent func(context.Context) bool) {
	refusals, succeeded := p.loop.refusals.Load(), p.succeeded.Load()
	var checked chan bool // nil unless a check is under way
	for extensions := 0; extensions < mostExtensions; {
		end, _ := deadlineOf(ctx)
		select {
		case <-ctx.Done():
			return
		case stillCurrent := <-checked:
			if !stillCurrent {
				limit.moveTo(instant.Earliest(time.Now().Add(stopStarting), end))
				return
			}
			checked = nil
			continue
		case <-time.After(time.Until(end) - (limit.length - extendEvery)):
		}

		before := succeeded
		succeeded = p.succeeded.Load()
		isGettingOn := succeeded-before >= gettingOn
		// A later pass has seen something newer, such as an awake-until, and is waiting to act on it.
		isInTheWay := p.loop.refusals.Load() != refusals
		if !isGettingOn || isInTheWay || !limit.mayExtend() || OutOfTime(ctx) {
			return
		}
		limit.moveTo(time.Now().Add(limit.length))
		extensions++
		if checked == nil {
			checked = make(chan bool, 1)
			go func(result chan<- bool) { result <- isCurrent(ctx) }(checked)
		}
	}
}
