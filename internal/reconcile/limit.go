package reconcile

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A pass that is getting through a large slot goes on past its time limit. Another would have to read everything again.
const (
	// extendEvery is how often it gets its whole time again, and checks that its policies are unchanged.
	extendEvery = 15 * time.Second
	// briskPace is how many tasks must have succeeded in that time. With fewer, something hangs.
	briskPace = 500
	// mostExtensions keep what the pass has read from getting more than some five minutes old.
	mostExtensions = 20
)

// A timeLimit is a deadline that can be put off.
type timeLimit struct {
	length    time.Duration
	mayExtend func() bool
	timer     *time.Timer

	mu         sync.Mutex
	end        time.Time
	isCutShort bool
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

// renew starts the time again, and reports whether it could.
func (l *timeLimit) renew() bool {
	if !l.mayExtend() {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isCutShort {
		return false
	}
	l.end = time.Now().Add(l.length)
	l.timer.Reset(l.length)
	return true
}

// cutShort leaves only the time to end the tasks that have started, and to record them.
func (l *timeLimit) cutShort() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isCutShort = true
	l.end = instant.Earliest(l.end, time.Now().Add(stopStarting))
	l.timer.Reset(time.Until(l.end))
}

// awaitRenewal waits until the time is due to be started again. It returns false if the pass ends first.
func (l *timeLimit) awaitRenewal(ctx context.Context) bool {
	end, _ := deadlineOf(ctx)
	start := end.Add(-l.length)
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Until(start.Add(extendEvery))):
		return true
	}
}

// extendWhileBrisk looks after the pass's time limit, until stop is called.
func (p *Pass) extendWhileBrisk(ctx context.Context, work Work) (stop func()) {
	limit, hasLimit := ctx.Value(timeLimitKey{}).(*timeLimit)
	if !hasLimit || work.IsCurrent == nil {
		return func() {}
	}
	ctx, stop = context.WithCancel(ctx)
	go p.extend(ctx, limit, &policyCheck{isCurrent: work.IsCurrent, limit: limit})
	return stop
}

func (p *Pass) extend(ctx context.Context, limit *timeLimit, check *policyCheck) {
	refusals := p.loop.refusals.Load()
	for range mostExtensions {
		before := p.succeeded.Load()
		if !limit.awaitRenewal(ctx) {
			return
		}
		isBrisk := p.succeeded.Load()-before >= briskPace
		// A later pass has seen something newer, such as an awake-until, and is waiting to act on it.
		isInTheWay := p.loop.refusals.Load() != refusals
		if !isBrisk || isInTheWay || OutOfTime(ctx) || !limit.renew() {
			return
		}
		check.start(ctx)
	}
}

// A policyCheck cuts a pass short if its policies have changed.
type policyCheck struct {
	isCurrent  func(context.Context) bool
	limit      *timeLimit
	isUnderWay atomic.Bool
}

// start does not wait for the answer: on a busy server, thousands of policies take longer to list than a pass has.
func (c *policyCheck) start(ctx context.Context) {
	if c.isUnderWay.Swap(true) {
		return
	}
	go func() {
		defer c.isUnderWay.Store(false)
		if !c.isCurrent(ctx) && ctx.Err() == nil {
			c.limit.cutShort()
		}
	}()
}
