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
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

func loopOf(observe reconcile.Observer) *reconcile.Loop {
	return reconcile.NewLoop(reconcile.Env{Kube: &kube.Client{Options: kube.Options{Concurrency: 1}}, Now: time.Now, Reporter: silent{}}, observe)
}

func TestALargeSlotIsNotListedAgainAndAgain(t *testing.T) {
	for name, c := range map[string]struct {
		atTheInstant event.WakeUp
		sweeps       int64
	}{
		"a heartbeat shares its sweep":       {event.WakeUp{IsHeartbeat: true}, 1},
		"any other ping interrupts it, once": {event.WakeUp{}, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			const tasks = 9000
			slot := time.Now().Add(5 * time.Second)
			var sweeps, done atomic.Int64
			loop := loopOf(func(context.Context, *reconcile.Pass) (reconcile.Work, error) {
				sweeps.Add(1)
				time.Sleep(2 * costlyLists)
				left := manyTasks{count: tasks - int(done.Load()), each: 10 * time.Millisecond, done: &done}
				return reconcile.Work{Namespaces: []reconcile.Namespace{left}, IsCurrent: func(context.Context) bool { return true }}, nil
			})
			ringing := storedAlarm{alarm.NewTimer(time.Now), reconcile.SweepAt(slot)} // it rings for the slot until that is done
			h := New(time.Now, 10*time.Second, Chore{Name: "scale", Function: loop, Alarm: ringing})
			time.AfterFunc(time.Until(slot)+100*time.Millisecond, func() { _ = h.Handle(quiet, c.atTheInstant) })
			for done.Load() < tasks {
				_ = h.Handle(quiet, event.WakeUp{Function: "scale", IsRing: true})
			}
			h.Close()
			if sweeps.Load() != c.sweeps {
				t.Errorf("%s: %d sweeps; want %d", name, sweeps.Load(), c.sweeps)
			}
		})
	}
}

// everySecond is a namespace with a rule for each second, whose write takes longer than that.
type everySecond struct{ oneTask }

func (everySecond) Decide(context.Context) ([]reconcile.Task, time.Time) {
	write := reconcile.Task{Key: "web", Done: func(error) {}, Apply: func(context.Context) error {
		time.Sleep(2500 * time.Millisecond)
		return nil
	}}
	return []reconcile.Task{write}, reconcile.NextMultiple(time.Now(), time.Second)
}

func TestASlowNamespaceThatIsAlwaysDueStartsNoSweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		passes := map[reconcile.Scope]int{}
		own := reconcile.Scope{Namespace: everySecond{}.Name()}
		h, timer := hosting(loopOf(func(_ context.Context, p *reconcile.Pass) (reconcile.Work, error) {
			mu.Lock()
			defer mu.Unlock()
			passes[p.Scope]++
			p.LookAt(own, reconcile.NextMultiple(time.Now(), time.Second))
			return reconcile.Work{Namespaces: []reconcile.Namespace{everySecond{}}}, nil
		}).Run)
		ctx, cancel := context.WithTimeout(quiet, time.Minute)
		defer cancel()
		h.Wake(ctx, event.WakeUp{})
		timer.Run(ctx, func(a reconcile.Appointment) { h.Keep(ctx, "scale", a) })
		h.Close()
		// The first sweep postpones what it had announced, and so is repeated.
		if passes[reconcile.Scope{}] > 2 || passes[own] < 59 {
			t.Errorf("the passes of one minute were %v", passes)
		}
	})
}

func TestASweepThatReadAheadGoesByTheCostOfTheLastLists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var starts []time.Time
		h, _ := hosting(loopOf(func(context.Context, *reconcile.Pass) (reconcile.Work, error) {
			switch starts = append(starts, time.Now()); len(starts) {
			case 1:
				time.Sleep(2 * costlyLists)
			case 2:
				return reconcile.Work{Namespaces: []reconcile.Namespace{manyTasks{count: 1000, each: 10 * time.Millisecond, done: new(atomic.Int64)}}}, nil
			}
			return reconcile.Work{}, nil
		}).Run)
		r := h.runners[0]
		<-r.join(quiet, reconcile.Scope{}, time.Now()).done
		r.joinPlanned(quiet, reconcile.Appointment{Time: time.Now()}, new(kube.Reads).Watch(quiet, nil))
		synctest.Wait()
		<-r.join(quiet, reconcile.Scope{}, time.Now()).done
		if waited := starts[2].Sub(starts[1]); waited != 10*time.Second {
			t.Errorf("the next sweep started after %v; want it to wait for all the tasks", waited)
		}
		h.Close()
	})
}

func TestALongPassGivesWayToOneThatItKeepsFromATask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var done atomic.Int64
		h, _ := hosting(loopOf(func(_ context.Context, p *reconcile.Pass) (reconcile.Work, error) {
			if !p.Scope.IsSweep() {
				return reconcile.Work{Namespaces: []reconcile.Namespace{everySecond{}}}, nil
			}
			hang := reconcile.Task{Key: "web", Done: func(error) {}, Apply: func(ctx context.Context) error {
				<-ctx.Done()
				return ctx.Err()
			}}
			many := manyTasks{count: 6000, each: 10 * time.Millisecond, done: &done}
			return reconcile.Work{Namespaces: []reconcile.Namespace{oneTask{hang}, many}, IsCurrent: func(context.Context) bool { return true }}, nil
		}).Run)
		start := time.Now()
		long := h.runners[0].join(quiet, reconcile.Scope{}, start)
		time.Sleep(time.Second)
		_ = h.Handle(quiet, job("web"))
		<-long.done
		if time.Since(start) > passLimit {
			t.Errorf("it went on for %v, and did %d tasks", time.Since(start), done.Load())
		}
		h.Close()
	})
}

func TestASlowSweepWithMuchToComeAnnouncesOneSweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		h, _ := hosting(loopOf(func(_ context.Context, p *reconcile.Pass) (reconcile.Work, error) {
			for i := range mostAnnounced + 1 {
				p.LookAt(reconcile.Scope{Namespace: fmt.Sprint("team-", i)}, start.Add(time.Duration(5+i)*time.Second))
			}
			return reconcile.Work{Namespaces: []reconcile.Namespace{everySecond{}}}, nil
		}).Run)
		slow := h.runners[0].join(quiet, reconcile.Scope{}, start)
		<-slow.done
		if got, want := slow.announcedSoFar(), reconcile.SweepAt(start.Add(time.Second)); !slices.Equal(got, want) {
			t.Errorf("it announced %v; want %v", got, want)
		}
		h.Close()
	})
}
