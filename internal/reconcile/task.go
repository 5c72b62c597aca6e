package reconcile

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"upkeep.dev/upkeep/internal/kube"
)

// timeToRecord is how long before their context's deadline tasks are cut off, so that what they did can be written down.
const timeToRecord = 2 * time.Second

// ErrPostponed is how a task ends that is neither a success nor a fault: it ran out of time, its object
// kept changing, or the API server is unavailable. It gets another turn, or is left to another pass.
var ErrPostponed = errors.New("it is left to the next pass")

// A Task is the writes for one object.
type Task struct {
	// Apply makes the writes. It is repeated after a conflict, and after an error that may be a hiccup.
	Apply func(ctx context.Context) error
	// Refresh reads the object again, and decides for it again, before Apply is repeated.
	// Without it, a conflict is left to the next pass.
	Refresh func(ctx context.Context) error
	// Done, unless nil, is told how the task ended: nil, ErrPostponed, or else the object's own fault.
	// It is called at the end of each turn up to the one in which the task runs, one task at a time.
	Done func(err error)
}

// IsFault reports whether the error that a task ended with is the object's own.
func IsFault(err error) bool {
	return err != nil && !errors.Is(err, ErrPostponed)
}

// Do runs further tasks side by side, from within a task.
func (p *Pass) Do(ctx context.Context, tasks ...Task) {
	deadline, _ := ctx.Deadline()
	if left := p.runUntil(ctx, tasks, deadline.Add(-timeToRecord)); len(left) > 0 {
		p.Again()
	}
}

// runUntil starts tasks in their order until that time, and returns those that are left.
func (p *Pass) runUntil(ctx context.Context, tasks []Task, end time.Time) (left []Task) {
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(-timeToRecord))
	defer cancel()
	errs := kube.Map(p.Kube, tasks, func(t Task) error {
		if time.Now().After(end) {
			return errNotStarted
		}
		return p.run(ctx, t)
	})
	for i, t := range tasks {
		if errors.Is(errs[i], errNotStarted) {
			left, errs[i] = append(left, t), ErrPostponed
		}
		if t.Done != nil {
			t.Done(errs[i])
		}
	}
	return left
}

var errNotStarted = errors.New("the turn was over")

// run attempts a task as often as that may help, and returns what Done is told.
func (p *Pass) run(ctx context.Context, t Task) error {
	var isRepeat, isOutage bool
	mayHelp := func(err error) bool {
		if kube.IsStale(err) {
			return t.Refresh != nil
		}
		// A request that has timed out is not worth the same wait again.
		isHiccup := kube.IsUnavailable(err) && !errors.Is(err, context.DeadlineExceeded)
		return isHiccup && !isOutage && ctx.Err() == nil
	}
	err := Repeat(mayHelp, func() error {
		err := Safely(func() error {
			if isRepeat && t.Refresh != nil {
				if err := t.Refresh(ctx); err != nil {
					return err
				}
			}
			return t.Apply(ctx)
		})
		isRepeat, isOutage = true, p.isOutage(ctx, err)
		return err
	})
	switch {
	case err == nil:
		return nil
	case isOutage:
		return ErrPostponed // the event fails, and is sent again
	case ctx.Err() != nil, kube.IsStale(err), errors.Is(err, ErrPostponed):
		p.Again()
		return ErrPostponed
	}
	return err
}

// isOutage reports whether err comes from an API server that is really unavailable, and if so fails the event.
func (p *Pass) isOutage(ctx context.Context, err error) bool {
	if !kube.IsUnavailable(err) || p.failure() == nil && p.Kube.IsServing(ctx) || ctx.Err() != nil {
		return false
	}
	p.fail(err)
	return true
}

// Repeat calls try up to five times, for as long as it fails in a way that another attempt may help.
// The waits in between have jitter, so that copies which have had a conflict do not meet again.
func Repeat(mayHelp func(error) bool, try func() error) error {
	waits := wait.Backoff{Steps: 5, Duration: 5 * time.Millisecond, Factor: 2, Jitter: 1}
	var last error
	_ = retry.OnError(waits, mayHelp, func() error { // its own result would drop a context's error
		last = try()
		return last
	})
	return last
}
