package host

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/reconcile"
)

// storedAlarm is set for an agenda, as a PingSource is when it starts a process.
type storedAlarm struct {
	alarm.Alarm
	agenda reconcile.Agenda
}

func (a storedAlarm) Agenda(context.Context) (reconcile.Agenda, error) {
	return a.agenda, nil
}

func TestARingDoesWhatItsAlarmIsSetFor(t *testing.T) {
	type entry struct {
		second    int
		namespace string
	}
	for name, c := range map[string]struct {
		agenda []entry
		want   string
	}{
		"two namespaces":             {[]entry{{5, "shop"}, {7, "mail"}, {600, "far"}}, "[5s shop 7s mail]"},
		"a sweep":                    {[]entry{{5, ""}}, "[5s ]"},
		"one that was missed":        {[]entry{{-60, "shop"}}, "[0s shop]"},
		"nothing that is near":       {[]entry{{600, "far"}}, "[0s ]"},
		"a slow namespace":           {[]entry{{2, "slow"}, {3, "shop"}}, "[2s slow 3s shop]"},
		"one past the request's end": {[]entry{{10, "stuck"}, {25, "shop"}}, "[10s stuck 25s shop]"},
		"an alarm that is gone":      {nil, "[0s ]"},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var agenda reconcile.Agenda
			for _, e := range c.agenda {
				at := start.Add(time.Duration(e.second) * time.Second)
				agenda = agenda.With(start, reconcile.Appointment{Time: at, Scope: reconcile.Scope{Namespace: e.namespace}})
			}
			var mu sync.Mutex
			var passes []string
			f := function(func(_ context.Context, s reconcile.Scope) (time.Time, error) {
				mu.Lock()
				passes = append(passes, fmt.Sprint(time.Since(start), " ", s.Namespace))
				mu.Unlock()
				if s.Namespace == "slow" {
					time.Sleep(8 * time.Second)
				}
				if s.Namespace == "stuck" {
					time.Sleep(20 * time.Second)
				}
				return time.Time{}, nil
			})
			h := New(time.Now, 10*time.Second, Chore{Name: "scale", Function: f, Alarm: storedAlarm{alarm.NewTimer(time.Now), agenda}})
			// Knative may deliver a ring twice.
			var rings sync.WaitGroup
			for range 2 {
				rings.Go(func() { _ = h.Handle(quiet, event.WakeUp{Function: "scale", IsRing: true}) })
			}
			rings.Wait()
			h.busy.Wait()
			if got := fmt.Sprint(slices.Compact(passes)); got != c.want {
				t.Errorf("%s: the passes were %s; want %s", name, got, c.want)
			}
		})
	}
}

// manyTasks is a namespace whose tasks take that long each.
type manyTasks struct {
	oneTask
	count int
	each  time.Duration
	done  *atomic.Int64
}

func (m manyTasks) Decide(context.Context) ([]reconcile.Task, time.Time) {
	task := reconcile.Task{Done: func(error) {}, Apply: func(context.Context) error {
		time.Sleep(m.each)
		m.done.Add(1)
		return nil
	}}
	return slices.Repeat([]reconcile.Task{task}, m.count), time.Time{}
}

func TestAPassGoesOnOnlyWhileItIsGettingOnUnderTheSamePolicies(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		each, editedAt, closedAt, endsBy, checking time.Duration
		finishes                                   bool
	}{
		"a large slot": {each: 10 * time.Millisecond, editedAt: never, closedAt: never, endsBy: 61 * time.Second, finishes: true},
		"a slow check": {
			each: 10 * time.Millisecond, checking: 40 * time.Second, editedAt: never, closedAt: never, endsBy: 61 * time.Second, finishes: true,
		},
		"a slow webhook":   {each: time.Second, editedAt: never, closedAt: never, endsBy: passLimit},
		"an edited policy": {each: 10 * time.Millisecond, editedAt: 16 * time.Second, closedAt: never, endsBy: 16*time.Second + passLimit},
		"a shutdown":       {each: 10 * time.Millisecond, editedAt: never, closedAt: 16 * time.Second, endsBy: 16*time.Second + passLimit},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			tasks := manyTasks{count: 6000, each: c.each, done: new(atomic.Int64)}
			h, _ := hosting(loopOf(func(context.Context, *reconcile.Pass) (reconcile.Work, error) {
				isCurrent := func(context.Context) bool {
					time.Sleep(c.checking)
					return time.Since(start) < c.editedAt
				}
				return reconcile.Work{Namespaces: []reconcile.Namespace{tasks}, IsCurrent: isCurrent}, nil
			}).Run)
			defer time.AfterFunc(c.closedAt, h.Close).Stop()
			<-h.runners[0].join(quiet, reconcile.Scope{}, start).done
			hasFinished := int(tasks.done.Load()) == tasks.count
			if hasFinished != c.finishes || time.Since(start) > c.endsBy {
				t.Errorf("%s: %d tasks were done, and the pass ended after %v", name, tasks.done.Load(), time.Since(start))
			}
			h.Close()
			time.Sleep(c.checking) // a check may still be under way
		})
	}
}

func TestWhenTheNextSweepStartsBesideASlowOne(t *testing.T) {
	const quick, hanging = 10 * time.Millisecond, 20 * time.Second
	for name, c := range map[string]struct {
		listing, each, dueAt, want time.Duration
	}{
		"its lists are cheap":           {listing: time.Second, each: quick, want: time.Second + slowPass},
		"they are costly":               {listing: 5 * time.Second, each: quick, want: 15 * time.Second},
		"they are costly, and it hangs": {listing: 5 * time.Second, each: hanging, want: 5*time.Second + slowPass},
		"it could go on for minutes":    {listing: 5 * time.Second, each: 2 * quick, want: 20*time.Second + 2*quick},
		"something falls due":           {listing: 5 * time.Second, each: quick, dueAt: 8 * time.Second, want: 8 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var passes atomic.Int64
			var secondStart time.Duration
			h, _ := hosting(loopOf(func(_ context.Context, p *reconcile.Pass) (reconcile.Work, error) {
				if passes.Add(1) > 1 {
					secondStart = time.Since(start)
					return reconcile.Work{}, nil
				}
				time.Sleep(c.listing)
				if c.dueAt > 0 {
					p.WakeAt(start.Add(c.dueAt))
				}
				return reconcile.Work{Namespaces: []reconcile.Namespace{manyTasks{count: 1000, each: c.each, done: new(atomic.Int64)}}}, nil
			}).Run)
			first := h.runners[0].join(quiet, reconcile.Scope{}, start)
			synctest.Wait()
			<-h.runners[0].join(quiet, reconcile.Scope{}, time.Now()).done
			<-first.done
			if secondStart != c.want {
				t.Errorf("%s: the next started after %v; want %v", name, secondStart, c.want)
			}
			h.Close()
		})
	}
}
