package host

import (
	"context"
	"sync"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	// slowPass is how long a pass may wait for its slowest namespace before the others stop waiting for the pass.
	slowPass = 500 * time.Millisecond
	// slowPassPoll is how often a slow pass is asked what it has found to be due.
	slowPassPoll = 100 * time.Millisecond
	// costlyLists is the time from which a sweep's lists are too much work to be made again beside it without need.
	costlyLists = 2 * time.Second
	// stalled is how long a pass may go without a success, and still be getting on.
	stalled = 2 * time.Second
)

// A run is one pass, from when it is asked for. It implements pass.Progress.
type run struct {
	// ctx is that of the first event, for its logger and its trace. It does not end with
	// that event's request, because other requests may be counting on the pass.
	ctx     context.Context
	scope   pass.Scope
	started time.Time
	// began is the same time by the host's clock.
	began time.Time
	// watched, unless nil, are the lists that were read ahead for it.
	watched      *kube.Watched
	hasReadAhead bool

	// observed is closed when the shared reads are done.
	observed      chan struct{}
	closeObserved func()
	// overtaken is closed when something falls due while the pass, a slow one, is still running.
	overtaken chan struct{}
	// done is closed when agenda, reads and err are set.
	done   chan struct{}
	agenda pass.Agenda
	// reads are its lists, if a pass that is soon to come may use them.
	reads *kube.Reads
	err   error

	mu          sync.Mutex
	lastSuccess time.Time
	firstDue    time.Time
	planned     pass.Agenda
}

func newRun(ctx context.Context, scope pass.Scope) *run {
	p := &run{
		ctx:       context.WithoutCancel(ctx),
		scope:     scope,
		observed:  make(chan struct{}),
		overtaken: make(chan struct{}),
		done:      make(chan struct{}),
	}
	p.closeObserved = sync.OnceFunc(func() { close(p.observed) })
	return p
}

// endedRun stands for a pass that never started.
func endedRun(err error) *run {
	p := newRun(context.Background(), pass.Scope{})
	p.err = err
	close(p.done)
	return p
}

// kept is the appointment that the pass has kept, with all earlier ones of its scope.
func (p *run) kept() pass.Appointment {
	return pass.Appointment{Time: p.began, Scope: p.scope}
}

func (p *run) Plan(a pass.Appointment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.firstDue = instant.Earliest(p.firstDue, a.Time)
	p.planned = p.planned.With(time.Time{}, a)
}

// takeAgenda returns what has been planned by a pass that began then, and that has said to look again at next.
func (p *run) takeAgenda(began, next time.Time) pass.Agenda {
	p.mu.Lock()
	defer p.mu.Unlock()
	planned := p.planned
	p.planned = nil
	if len(planned) == 0 {
		planned = pass.SweepAt(next)
	}
	for i, a := range planned {
		if !a.Time.After(began) {
			planned[i].Time = began.Add(time.Second) // work that stays due must not make the process spin
		}
	}
	return pass.Agenda{}.With(began, planned...)
}

func (p *run) Observed() {
	p.closeObserved()
}

func (p *run) Succeeded() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastSuccess = time.Now()
}

func (p *run) isGettingOn() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.lastSuccess) < stalled
}

func (p *run) Due(t time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.firstDue = instant.Earliest(p.firstDue, t)
}

func (p *run) dueSoFar() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.firstDue
}

// endsWithin waits for the pass, but no longer than that.
func (p *run) endsWithin(wait time.Duration) bool {
	select {
	case <-p.done:
		return true
	case <-time.After(wait):
		return false
	}
}

// watchForSlowness keeps the other namespaces on time while one keeps a pass from ending, as when
// its webhook hangs. The alarm is then set without waiting for the end, and the next sweep may start
// beside this one. That one leaves alone whatever this one is still working on.
//
// In a large cluster, the lists of the next sweep would take the API server's time from the writes of this one, and
// be out of date when they ended. So there the next waits while this one is getting on, unless something falls due.
func (r *runner) watchForSlowness(p *run) {
	select {
	case <-p.done:
		return
	case <-p.observed:
	}
	if p.scope.IsSweep() && !p.hasReadAhead {
		r.hasCostlyLists.Store(time.Since(p.started) > costlyLists)
	}
	wasCostly := r.hasCostlyLists.Load()
	if p.endsWithin(slowPass) {
		return
	}

	var alarmed time.Time
	for {
		due := p.dueSoFar()
		wait := due.Sub(r.host.now())
		isOvertaken := !due.IsZero() && wait <= 0
		isWorthWaitingFor := wasCostly && p.isGettingOn() && !isOvertaken
		if p.scope.IsSweep() && !isWorthWaitingFor {
			r.makeWay(p)
		}
		// For a later time, the end of the pass is soon enough to set the alarm.
		isNear := !due.IsZero() && wait < passLimit+alarmLimit+r.host.lead
		if isNear && !due.Equal(alarmed) {
			r.advanceAlarm(p, due)
			alarmed = due
			continue // that has taken time
		}
		if isOvertaken {
			break
		}
		if !isNear || wait > slowPassPoll {
			wait = slowPassPoll
		}
		if p.endsWithin(wait) {
			return
		}
	}
	close(p.overtaken)
}

func (r *runner) advanceAlarm(p *run, due time.Time) {
	ctx, cancel := context.WithTimeout(p.ctx, alarmLimit)
	defer cancel()
	_ = r.Alarm.Advance(ctx, pass.SweepAt(due), pass.Appointment{}) // if this fails, the end of the pass tries again, and fails the event
}
