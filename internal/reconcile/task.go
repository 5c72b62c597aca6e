package reconcile

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"upkeep.dev/upkeep/internal/kube"
)

// busyRecheck is when to look again at work that another pass has taken on.
const busyRecheck = 5 * time.Second

const (
	// longestTurn is how long a task keeps its turn, so that those which hang hold up no others.
	longestTurn = 400 * time.Millisecond
	// notUrgent takes turns for all the work that need not be on time. No namespace can have this name.
	notUrgent = "not urgent"
	// notStarted takes turns for the namespaces that wait to start their tasks.
	notStarted = "not started"
)

// The ways in which a task can end that are neither a success nor a fault. The loop has asked for another pass.
var (
	// ErrPostponed means that the pass ran out of time, the object kept changing, or the API server is unavailable.
	ErrPostponed = errors.New("it is left to the next pass")
	// ErrBusy means that an earlier pass in this process is still working on the same object, and will record it.
	ErrBusy = fmt.Errorf("an earlier pass is still working on it; %w", ErrPostponed)
)

// A Task is the writes for one object.
type Task struct {
	// Key, unless empty, names the object. Overlapping passes do not take on the same one twice.
	Key string
	// Apply makes the writes. It is repeated after a conflict, and after an error that may be a hiccup.
	Apply func(ctx context.Context) error
	// Refresh reads the object again, and decides again, before Apply is repeated.
	// Without it, a conflict is left to the next pass.
	Refresh func(ctx context.Context) error
	// Done is told how the task ended: nil, ErrPostponed, ErrBusy, or else the object's own fault.
	// It is called when all of the namespace's tasks have ended, one task at a time.
	Done func(err error)
	// WritesStatus lets the task use the time that is kept back for that.
	WritesStatus bool
}

// IsFault reports whether the error that a task ended with is the object's own.
func IsFault(err error) bool {
	return err != nil && !errors.Is(err, ErrPostponed)
}

// Do runs one namespace's tasks side by side, in order of their starts. It takes over the slice.
//
// The caller calls release when it has recorded the failures. Until then no other pass
// tries those tasks, since it would not know that it should back off.
func (p *Pass) Do(ctx context.Context, namespace string, tasks []Task) (release func()) {
	return p.do(ctx, namespace, nil, p.reserve(tasks))
}

// soonOrAfter returns a function that calls do, which is called after that time in any case, but only once.
func soonOrAfter(limit time.Duration, do func()) func() {
	do = sync.OnceFunc(do)
	timer := time.AfterFunc(limit, do)
	return func() {
		timer.Stop()
		do()
	}
}

// turnOf makes tasks wait before they start, rather than with their requests. One that has started takes far more memory.
func (p *Pass) turnOf(ctx context.Context, who string) kube.Turn {
	return func() (end func()) {
		endTurn, err := p.loop.turns.Acquire(ctx, who)
		if err != nil {
			return func() {} // the task finds that it is out of time
		}
		return soonOrAfter(longestTurn, endTurn)
	}
}

func (p *Pass) do(ctx context.Context, namespace string, turn kube.Turn, tasks reservation) (release func()) {
	free, busy := tasks.free, tasks.busy
	errs := kube.MapInTurn(p.Kube, free, turn, func(t Task) error {
		err := p.run(ctx, t)
		if err == nil {
			p.loop.reserved.Free(t.Key)
		}
		return err
	})
	for i, t := range free {
		tell(t, errs[i])
	}
	if len(busy) > 0 {
		p.recheck(namespace)
	}
	for _, t := range busy {
		tell(t, ErrBusy)
	}
	return func() {
		for i, t := range free {
			if errs[i] != nil {
				p.loop.reserved.Free(t.Key)
			}
		}
	}
}

// recheck asks for another look at a namespace in which an earlier pass was in the way.
func (p *Pass) recheck(namespace string) {
	scope := Scope{Namespace: namespace}
	if p.sumsUpNamespaces {
		scope = Scope{}
	}
	p.LookAt(scope, p.Now().Truncate(time.Second).Add(busyRecheck)) // many namespaces in one second share a sweep
}

// tell calls Done. A panic there is only logged, since it must not leave the other tasks reserved for good.
func tell(t Task, err error) {
	_ = Safely(func() error {
		t.Done(err)
		return nil
	})
}

// IsTaken reports whether an earlier pass is working on the task with that key, and so will see it through.
func (p *Pass) IsTaken(key string) bool {
	return p.loop.reserved.Has(key)
}

// A reservation is the tasks that a pass has taken on, and those that it has found another to have.
type reservation struct{ free, busy []Task }

// reserve takes on the tasks that no other pass has.
func (p *Pass) reserve(tasks []Task) reservation {
	var busy []Task
	free := tasks[:0] // there may be tens of thousands
	for _, t := range tasks {
		if t.Key == "" || p.loop.reserved.Take(t.Key) {
			free = append(free, t)
		} else {
			busy = append(busy, t)
			p.loop.refusals.Add(1)
		}
	}
	return reservation{free: free, busy: busy}
}

func (p *Pass) run(ctx context.Context, t Task) error {
	if OutOfTime(ctx) {
		p.Again()
		return ErrPostponed
	}
	if !t.WritesStatus {
		var cancel context.CancelFunc
		ctx, cancel = leavingTimeToRecord(ctx)
		defer cancel()
	}
	return p.runToTheEnd(ctx, t)
}

// runToTheEnd attempts a task as often as that may help, and returns what Done is told.
func (p *Pass) runToTheEnd(ctx context.Context, t Task) error {
	var outage bool
	mayHelp := func(err error) bool {
		if kube.IsStale(err) {
			return t.Refresh != nil
		}
		// A request that has timed out is not worth the same wait again.
		isHiccup := kube.IsUnavailable(err) && !errors.Is(err, context.DeadlineExceeded)
		return isHiccup && !outage && ctx.Err() == nil
	}
	attempts := 0
	err := Repeat(mayHelp, func() error {
		attempts++
		err := Safely(func() error { return attempt(ctx, t, attempts > 1) })
		outage = p.isOutage(ctx, err)
		return err
	})

	switch {
	case err == nil:
		p.succeeded.Add(1)
		p.progress.Succeeded()
		return nil
	case outage:
		return ErrPostponed // the event fails, and is sent again
	case ctx.Err() != nil, kube.IsStale(err), errors.Is(err, ErrPostponed):
		p.Again()
		return ErrPostponed
	}
	return err
}

func attempt(ctx context.Context, t Task, isRepeat bool) error {
	if isRepeat && t.Refresh != nil {
		if err := t.Refresh(ctx); err != nil {
			return err
		}
	}
	return t.Apply(ctx)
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
