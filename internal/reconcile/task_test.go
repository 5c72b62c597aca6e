package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A scripted namespace has tasks that make no requests, and no policies.
type scripted struct {
	name  string
	tasks []Task
	next  time.Time

	ended []error
}

func script(name string, count int, apply func(context.Context) error) *scripted {
	s := &scripted{name: name}
	for i := range count {
		done := func(err error) { s.ended = append(s.ended, err) }
		s.tasks = append(s.tasks, Task{Key: fmt.Sprint(name, i), Apply: apply, Done: done})
	}
	return s
}

func (s *scripted) Name() string                               { return s.name }
func (s *scripted) Observe(context.Context)                    {}
func (s *scripted) Decide(context.Context) ([]Task, time.Time) { return s.tasks, s.next }
func (s *scripted) Policies() []policy.Policy                  { return nil }
func (s *scripted) Statuses(context.Context) []Status          { return nil }

func (s *scripted) count(want error) int {
	return len(slices.DeleteFunc(slices.Clone(s.ended), func(err error) bool { return !errors.Is(err, want) }))
}

// loopOver returns a loop whose passes have the namespaces that *current holds at the time.
func loopOver(current *[]Namespace) *Loop {
	env := Env{Kube: &kube.Client{Options: kube.Options{Concurrency: 2}}, Now: time.Now}
	return NewLoop(env, func(context.Context, *Pass) (Work, error) { return Work{Namespaces: *current}, nil })
}

var somePing = Scope{Name: "p"}

func takes(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func TestRunningOutOfTime(t *testing.T) {
	for _, c := range []struct {
		name            string
		each            time.Duration // of 10 tasks, two at once, in a pass of 24 s
		done, postponed int
		took            time.Duration
	}{
		{"all fit", 3 * time.Second, 10, 0, 15 * time.Second},
		{"none starts in the last 4 s", 7 * time.Second, 6, 4, 21 * time.Second},
		{"those that hang are cut off 2 s before the end", time.Hour, 0, 10, 22 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			slow, quick := script("slow", 10, takes(c.each)), script("quick", 10, takes(time.Millisecond))
			ctx, cancel := context.WithTimeout(t.Context(), 24*time.Second)
			defer cancel()
			start := time.Now()
			next, err := loopOver(&[]Namespace{slow, quick}).Run(ctx, somePing)
			if err != nil || time.Since(start) != c.took {
				t.Errorf("%s: it took %v, with error %v; want %v", c.name, time.Since(start), err, c.took)
			}
			if slow.count(nil) != c.done || slow.count(ErrPostponed) != c.postponed || quick.count(nil) != 10 {
				t.Errorf("%s: the tasks ended with %v and %v", c.name, slow.ended, quick.ended)
			}
			if asksForMore := !next.IsZero() && !next.After(time.Now()); asksForMore != (c.postponed > 0) {
				t.Errorf("%s: the next pass is at %v", c.name, next)
			}
		})
	}
}

func TestWhatAnErrorLeadsTo(t *testing.T) {
	refused := errors.New("refused")
	for _, c := range []struct {
		name       string
		errs       []error // of the attempts, after which the task works
		hasRefresh bool
		attempts   int
		want       error
	}{
		{"a conflict is decided again", []error{kube.ErrChanged, kube.ErrChanged}, true, 3, nil},
		{"but not for ever", slices.Repeat([]error{kube.ErrChanged}, 9), true, 5, ErrPostponed},
		{"or by the next pass", []error{kube.ErrChanged}, false, 1, ErrPostponed},
		{"a refusal is the object's own fault", []error{refused}, true, 1, refused},
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts, refreshes := 0, 0
			n := script("shop", 1, func(context.Context) error {
				attempts++
				if attempts > len(c.errs) {
					return nil
				}
				return c.errs[attempts-1]
			})
			if c.hasRefresh {
				n.tasks[0].Refresh = func(context.Context) error {
					refreshes++
					return nil
				}
			}
			if _, err := loopOver(&[]Namespace{n}).Run(t.Context(), somePing); err != nil {
				t.Errorf("%s: the event failed: %v", c.name, err)
			}
			if !errors.Is(n.ended[0], c.want) || attempts != c.attempts || refreshes != attempts-1 {
				t.Errorf("%s: %v after %d attempts and %d refreshes", c.name, n.ended[0], attempts, refreshes)
			}
		})
	}
}

func TestPassesThatOverlapDoNotRepeatEachOthersWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		namespaces := []Namespace{script("stuck", 4, takes(time.Minute))}
		loop := loopOver(&namespaces)
		var first sync.WaitGroup
		first.Go(func() { _, _ = loop.Run(t.Context(), somePing) })
		synctest.Wait()

		again := script("stuck", 5, takes(0))
		namespaces = []Namespace{again}
		next, _ := loop.Run(t.Context(), somePing)
		if again.count(ErrBusy) != 4 || again.count(nil) != 1 || time.Until(next) != busyRecheck {
			t.Errorf("the second pass's tasks ended with %v, and it looks again in %v", again.ended, time.Until(next))
		}

		first.Wait()
		later := script("stuck", 4, takes(0))
		namespaces = []Namespace{later}
		if _, _ = loop.Run(t.Context(), somePing); later.count(nil) != 4 {
			t.Errorf("after the first pass, the tasks ended with %v", later.ended)
		}
	})
}

func TestAShare(t *testing.T) {
	for _, c := range []struct {
		name  string
		step  func()
		steps int // that it lets through, of 100
		want  string
	}{
		{"quick steps", func() { time.Sleep(time.Millisecond) }, 100, ""},
		{"slow steps", func() { time.Sleep(50 * time.Millisecond) }, 20, reasonTooCostly},
		{"a long wait is charged only in part", func() { time.Sleep(time.Minute) }, 10, reasonTooCostly},
		{"a panic", func() { panic("a bug") }, 0, reasonInternalError},
	} {
		synctest.Test(t, func(t *testing.T) {
			var share Share
			steps := 0
			for steps < 100 && share.Spend(c.step) {
				steps++
			}
			var reason string
			if share.Err() != nil {
				reason = Invalid(share.Err()).Reason
			}
			if steps != c.steps || reason != c.want {
				t.Errorf("%s: %d steps and reason %q, want %d and %q", c.name, steps, reason, c.steps, c.want)
			}
		})
	}
}
