package host

import (
	"context"
	"slices"
	"sync"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A run is one pass, from when it is asked for. It implements reconcile.Progress.
type run struct {
	// ctx is that of the first event, for its logger and its trace. It does not end with
	// that event's request, because other requests may be counting on the pass.
	ctx     context.Context
	scope   reconcile.Scope
	started time.Time
	// began is the same time by the host's clock.
	began time.Time
	// watched, unless nil, are the lists that were read ahead for it.
	watched      *kube.Watched
	hasReadAhead bool

	// observed is closed when the shared reads are done.
	observed      chan struct{}
	closeObserved func()
	// hasNews is closed when the pass, a slow one, first announces an appointment.
	hasNews chan struct{}
	// done is closed when agenda, reads and err are set.
	done   chan struct{}
	agenda reconcile.Agenda
	// reads are its lists, if a pass that is soon to come may use them.
	reads *kube.Reads
	err   error

	mu          sync.Mutex
	lastSuccess time.Time
	// planned is what it will ask for at its end. due has that, and what its namespaces have found before their tasks.
	planned, due reconcile.Agenda
	announced    []reconcile.Appointment
}

func newRun(ctx context.Context, scope reconcile.Scope) *run {
	p := &run{
		ctx:      context.WithoutCancel(ctx),
		scope:    scope,
		observed: make(chan struct{}),
		hasNews:  make(chan struct{}),
		done:     make(chan struct{}),
	}
	p.closeObserved = sync.OnceFunc(func() { close(p.observed) })
	return p
}

// endedRun stands for a pass that never started.
func endedRun(err error) *run {
	p := newRun(context.Background(), reconcile.Scope{})
	p.err = err
	close(p.done)
	return p
}

// kept is the appointment that the pass has kept, with all earlier ones of its scope.
func (p *run) kept() reconcile.Appointment {
	return reconcile.Appointment{Time: p.began, Scope: p.scope}
}

func (p *run) Plan(a reconcile.Appointment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.due = p.due.With(time.Time{}, a)
	p.planned = p.planned.With(time.Time{}, a)
}

// takeAgenda returns what has been planned by a pass that began then, and that has said to look again at next.
func (p *run) takeAgenda(began, next time.Time) reconcile.Agenda {
	p.mu.Lock()
	defer p.mu.Unlock()
	planned := p.planned
	p.planned = nil
	if len(planned) == 0 {
		planned = reconcile.SweepAt(next)
	}
	for i, a := range planned {
		if !a.Time.After(began) {
			planned[i].Time = began.Add(time.Second) // work that stays due must not make the process spin
		}
	}
	return reconcile.Agenda{}.With(began, planned...)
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

func (p *run) Due(a reconcile.Appointment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.due = p.due.With(time.Time{}, a)
}

func (p *run) dueSoFar() reconcile.Agenda {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.due
}

func (p *run) addAnnounced(news reconcile.Agenda) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.announced) == 0 {
		close(p.hasNews)
	}
	p.announced = slices.Concat(p.announced, news)
}

func (p *run) announcedSoFar() []reconcile.Appointment {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.announced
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
