package host

import (
	"context"
	"errors"
	"time"

	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/pass"
)

// A request is one event, as it waits for one function.
type request struct {
	*runner
	scope    pass.Scope
	deadline time.Time
}

// serve runs a pass now. For a ping, it runs another at each due time that is near enough to hold the request for.
func (r request) serve(ctx context.Context) error {
	notBefore := time.Now()
	for {
		p := r.join(ctx, r.scope, notBefore)
		switch r.await(p) {
		case requestIsOutOfTime:
			return r.ringAgain(ctx, r.host.now())
		case otherWorkIsDue:
			notBefore = time.Now()
			continue
		}
		if p.err != nil || !r.scope.IsPing() || p.next.IsZero() {
			return p.err
		}

		wait := max(p.next.Sub(r.host.now()), 0)
		notBefore = time.Now().Add(wait)
		longestHold := alarm.Hold(r.host.lead)
		if wait > max(r.host.lead, longestHold) {
			return nil // the alarm has yet to ring for that time
		}
		if wait > longestHold || notBefore.After(r.deadline.Add(-time.Second)) {
			return r.ringAgain(ctx, p.next)
		}
		if err := r.hold(ctx, wait); err != nil {
			return errors.Join(err, r.ringAgain(ctx, p.next))
		}
	}
}

func (r request) hold(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-r.host.closing:
		return ErrClosing
	}
}

// A waitEnd says why a request has stopped waiting for a pass.
type waitEnd int

const (
	passHasEnded waitEnd = iota
	requestIsOutOfTime
	// otherWorkIsDue means that the pass is still waiting for some namespace, while another has a new slot.
	otherWorkIsDue
)

func (r request) await(p *run) waitEnd {
	outOfTime := time.After(time.Until(r.deadline))
	var overtaken <-chan struct{}
	if r.scope.IsPing() {
		overtaken = p.overtaken
	}
	select {
	case <-p.done:
		return passHasEnded
	case <-outOfTime:
		return requestIsOutOfTime
	case <-overtaken:
		return otherWorkIsDue
	}
}
