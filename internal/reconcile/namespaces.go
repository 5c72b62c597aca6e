package reconcile

import (
	"context"
	"sync"
	"time"

	"upkeep.dev/upkeep/internal/kube"
)

// This file takes each namespace through its three steps: decide, apply, record.

// Namespaces decide a few at a time. So those with nothing to do have ended, and freed their memory, before the rest start.
const (
	mostStarting = 16
	// longestStart keeps those that have to wait for something from holding up the rest.
	longestStart = 20 * time.Millisecond
	// longestWaitToDecide keeps passes from piling up behind a namespace that takes long to decide for.
	longestWaitToDecide = 3 * time.Second
)

func (p *Pass) runNamespaces(ctx context.Context, namespaces []Namespace) {
	applying := p.newLine(ctx, notStarted, len(namespaces), mostAtWork)
	recording := p.newLine(ctx, notUrgent, len(namespaces), mostRecording)
	var deciding sync.WaitGroup
	starting := make(chan struct{}, mostStarting)
	for _, n := range namespaces {
		starting <- struct{}{}
		makeRoom := soonOrAfter(longestStart, func() { <-starting })
		steps := &namespaceSteps{pass: p, namespace: n, applying: applying, recording: recording}
		deciding.Go(func() {
			defer makeRoom()
			p.isolate(ctx, n, func() { steps.decide(ctx) })
		})
	}
	deciding.Wait()
	applying.end()
	recording.end()
}

// namespaceSteps are those of one namespace. Each puts the next in its line.
type namespaceSteps struct {
	pass                *Pass
	namespace           Namespace
	applying, recording *line
}

func (s *namespaceSteps) decide(ctx context.Context) {
	p := s.pass
	tasks, next, err := p.observeAndDecide(ctx, s.namespace)
	if err != nil {
		p.recheck(s.namespace.Name())
		return
	}
	p.progress.Due(Appointment{Time: storable(next), Scope: Scope{Namespace: s.namespace.Name()}})
	if len(tasks) == 0 {
		s.join(ctx, s.recording, func() { s.record(ctx) })
		return
	}
	reserved := p.reserve(tasks)
	s.join(ctx, s.applying, func() { s.apply(ctx, reserved) })
}

func (s *namespaceSteps) apply(ctx context.Context, tasks reservation) {
	p := s.pass
	release := p.do(ctx, s.namespace.Name(), p.turnOf(ctx, s.namespace.Name()), tasks)
	s.join(ctx, s.recording, func() {
		defer release()
		s.record(ctx)
	})
}

func (s *namespaceSteps) record(ctx context.Context) {
	p := s.pass
	if tidier, ok := s.namespace.(Tidier); ok {
		ctx := kube.NotUrgent(ctx)
		release := p.do(ctx, s.namespace.Name(), p.turnOf(ctx, notUrgent), p.reserve(tidier.TidyUp()))
		defer release()
	}
	p.recordAll(ctx, s.namespace.Statuses(ctx))
}

func (s *namespaceSteps) join(ctx context.Context, l *line, step func()) {
	l.join(func() { s.pass.isolate(ctx, s.namespace, step) })
}

// observeAndDecide fails only if other passes keep it from having its turn.
func (p *Pass) observeAndDecide(ctx context.Context, n Namespace) ([]Task, time.Time, error) {
	n.Observe(ctx)
	waiting, cancel := context.WithTimeout(ctx, longestWaitToDecide)
	defer cancel()
	endTurn, err := p.loop.deciding.Acquire(waiting, n.Name())
	if err != nil {
		return nil, time.Time{}, err
	}
	defer endTurn()
	tasks, next := n.Decide(ctx)
	return tasks, next, nil
}
