package reconcile

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A pass has its worker for one turn at a time. It then records what it did, and queues again with what is left.
const (
	// turnLength is how long a turn starts tasks.
	turnLength = 5 * time.Second
	// turnLimit ends the requests that are still going on. It fits in the 30 s of a pod's shutdown.
	turnLimit = 24 * time.Second
)

// A Pass is one function in one namespace: observe, decide, apply, record.
type Pass struct {
	Env
	// InSweep says that the cluster policies' statuses will take in what this pass finds.
	InSweep bool

	queue  *Queue
	key    string
	ctx    context.Context // for its logger and its trace
	ticket *Ticket         // nil unless it was asked for
	ended  chan struct{}

	// The pass has its work from a sweep or from a snapshot that was read ahead, or else lists for itself.
	work   Work
	ahead  *Ahead
	readAt time.Time
	// began is the same time by the clock that the functions go by.
	began, restsUntil time.Time

	// tasks are those that have not started. mustEnd leaves them to another pass.
	tasks                            []Task
	turns                            int
	deadline                         time.Time // of this turn
	isUrgent, isFollowingUp, mustEnd bool
	hasWritten                       atomic.Bool
	written                          *writtenStatuses

	// parts are a sweep's passes, and total is what follows them.
	parts []*Pass
	total *clusterWork
	// forCluster are its summaries for cluster policies. isWhole says that they tell all there is.
	forCluster []Summary
	isWhole    bool
	panicked   error
	census     []string

	mu              sync.Mutex
	next, nextSweep time.Time
	planned         []Appointment
	err             error
}

// takeTurn reports whether the pass has ended.
func (p *Pass) takeTurn() (hasEnded bool) {
	if p.turns > 1 {
		return p.guard(p.apply)
	}
	if p.ticket != nil {
		p.ctx = p.queue.listener.Began(p.ctx, p.key)
	}
	p.began = p.Now()
	if p.work == nil && p.failure() == nil {
		p.fail(Safely(p.observe))
	}
	if p.isWhole = p.failure() == nil; !p.isWhole || p.work == nil {
		return true
	}
	return p.guard(func(ctx context.Context) bool {
		p.work.Observe(ctx, p)
		p.tasks = p.work.Decide()
		return p.apply(ctx)
	})
}

// observe makes the lists, unless they were read ahead. A sweep then only hands out their parts.
func (p *Pass) observe() (err error) {
	ahead := p.ahead
	if p.ahead = nil; ahead == nil {
		ahead, p.readAt = &Ahead{}, time.Now()
		if ahead.snapshot, err = p.queue.function.Observe(p.ctx, p.Env, p.key); err != nil {
			return err
		}
		ahead.listTime = time.Since(p.readAt)
	}
	p.restsUntil = p.Now().Add(min(restFactor*ahead.listTime, longestRest))
	parts := ahead.snapshot(p.Now())
	if p.key == Everywhere {
		p.queue.handOut(p, parts, ahead.changedIn)
	} else {
		p.work = parts[p.key]
	}
	return nil
}

// guard runs a turn's steps within its limit. A panic for which no one policy is to blame fails all that act in the namespace.
func (p *Pass) guard(steps func(context.Context) (hasEnded bool)) (hasEnded bool) {
	ctx, cancel := context.WithDeadline(p.ctx, p.deadline)
	defer cancel()
	p.panicked = Safely(func() error {
		hasEnded = steps(ctx)
		return nil
	})
	if p.panicked != nil {
		for _, failed := range p.work.Policies() {
			p.Record(ctx, FailedStatus(failed, p.panicked, p.Now()))
		}
	} else if !hasEnded {
		return false
	}
	p.isWhole = p.failure() == nil
	for _, read := range p.work.Policies() {
		p.census = append(p.census, stateOf(p.written.newest(read)))
	}
	p.work, p.tasks, p.written = nil, nil, nil // a sweep keeps its parts until the last has ended
	return true
}

// apply runs the tasks and then the follow-ups, as far as the turn allows, and records what came of them.
func (p *Pass) apply(ctx context.Context) (hasEnded bool) {
	if p.mustEnd && len(p.tasks) > 0 {
		p.Again()
		p.record(ctx, true)
		return true
	}
	hadTasks := len(p.tasks) > 0
	if hadTasks && !p.isFollowingUp {
		p.hasWritten.Store(true)
	}
	p.tasks = p.runUntil(ctx, p.tasks, time.Now().Add(turnLength))
	switch {
	case len(p.tasks) > 0 || p.isFollowingUp:
	case hadTasks && p.queue.function.IsPunctual():
		return false // the other namespaces' tasks come first
	default:
		p.isFollowingUp, p.mustEnd, p.Kube = true, false, p.Kube.NotUrgent()
		p.tasks = p.work.FollowUp()
		return p.apply(ctx)
	}
	hasEnded = len(p.tasks) == 0
	p.record(ctx, hasEnded)
	return hasEnded
}

// record writes the statuses of the namespace's own policies. Those of cluster policies have a key of their own.
func (p *Pass) record(ctx context.Context, isLast bool) {
	var own []Summary
	p.forCluster = nil
	for _, s := range p.work.Summaries() {
		if policy.IsClusterWide(s.Policy()) && p.key != clusterKey {
			p.forCluster = append(p.forCluster, s)
		} else {
			own = append(own, s)
		}
	}
	_ = kube.Each(p.Kube, own, func(s Summary) error {
		p.Record(ctx, s.Status())
		return nil
	})
	if !isLast && len(p.forCluster) > 0 {
		p.queue.recordActions(p.ctx, p.forCluster)
	}
}

// LookAt asks for another pass in this namespace no later than t, unless that is zero.
func (p *Pass) LookAt(t time.Time) {
	if p.key == clusterKey {
		p.SweepAt(t)
	} else {
		p.ask(&p.next, Appointment{Time: t, Namespace: p.key})
	}
}

// SweepAt asks for a sweep in the same way.
func (p *Pass) SweepAt(t time.Time) {
	p.ask(&p.nextSweep, Appointment{Time: t})
}

// Again asks for another pass at once, because work is left.
func (p *Pass) Again() {
	p.LookAt(p.began)
}

func (p *Pass) ask(earliest *time.Time, a Appointment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if storable(a.Time).IsZero() || !earliest.IsZero() && !a.Time.Before(*earliest) {
		return
	}
	*earliest = a.Time
	if !a.Time.After(p.began) {
		a.Time = p.began.Add(time.Second) // work that stays due must not make the process spin
	}
	p.planned = append(p.planned, a)
}

func (p *Pass) takeAppointments() (planned []Appointment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	planned, p.planned = p.planned, nil
	return planned
}

// fail fails the event, unless err is nil.
func (p *Pass) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = cmp.Or(p.err, err)
}

func (p *Pass) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}
