package reconcile

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"upkeep.dev/upkeep/internal/kube"
)

// A script is a function whose work a test makes up. It makes no requests, and notes what it is asked for.
type script struct {
	punctual bool
	listTime time.Duration
	// work returns that of each namespace, for a pass that begins now.
	work func() map[string]*scripted

	// listErr fails the lists.
	listErr error

	start time.Time
	mu    sync.Mutex
	log   []string
}

func (s *script) note(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, fmt.Sprint(time.Since(s.start), " ", what))
}

func (s *script) Watches() []Watch { return nil }
func (s *script) IsPunctual() bool { return s.punctual }

func (s *script) Route(_ context.Context, env Env, c Change) (Appointment, error) {
	return env.AtOnce(c.Namespace), nil
}

func (s *script) Observe(_ context.Context, _ Env, namespace string) (Snapshot, error) {
	s.note("list " + namespace)
	time.Sleep(s.listTime)
	return func(time.Time) map[string]Work {
		parts := map[string]Work{}
		for name, work := range s.work() {
			parts[name] = work
		}
		return parts
	}, s.listErr
}

func (*script) Began(ctx context.Context, _ string) context.Context { return ctx }
func (*script) Ended(context.Context, Result) error                 { return nil }
func (*script) Report(context.Context, Object, Outcome)             {}
func (*script) Census(context.Context, map[string]int)              {}

// run gives a test the script's queue, on a clock of its own. Each namespace runs two tasks at once.
func (s *script) run(t *testing.T, test func(t *testing.T, q *Queue)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s.start = time.Now()
		q := NewQueue(Env{Kube: &kube.Client{Options: kube.Options{Concurrency: 2}}, Now: time.Now, Reporter: s}, s, s)
		defer q.Close()
		test(t, q)
	})
}

// scripted is one namespace's Work.
type scripted struct {
	NoWork
	tasks, followUps []Task
	next             time.Time
	recorded         func()
	needsSweep       bool
}

func (s *scripted) NeedsSweep() bool { return s.needsSweep }

func (s *scripted) Observe(_ context.Context, p *Pass) { p.LookAt(s.next) }
func (s *scripted) Decide() []Task                     { return s.tasks }
func (s *scripted) FollowUp() []Task                   { return s.followUps }

func (s *scripted) Summaries() []Summary {
	if s.recorded != nil {
		s.recorded()
	}
	return nil
}

// taskOf returns a task that takes that long, and then calls done.
func taskOf(d time.Duration, done func()) Task {
	return Task{Apply: func(ctx context.Context) error {
		select {
		case <-time.After(d):
			done()
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
}

func nothing() {}
