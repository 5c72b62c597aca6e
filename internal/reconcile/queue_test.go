package reconcile

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

func await(ticket *Ticket) Result {
	<-ticket.Done
	return ticket.Result
}

func (s *script) expect(t *testing.T, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, s.log); diff != "" {
		t.Errorf("what happened (-want +got):\n%s", diff)
	}
}

func onlyShop(work func() *scripted) func() map[string]*scripted {
	return func() map[string]*scripted { return map[string]*scripted{"shop": work()} }
}

func TestANamespaceNeverHasTwoPassesAtOnceAndEveryRequestGetsALaterOne(t *testing.T) {
	for seed := range uint64(20) {
		var busy [4]atomic.Bool
		var lastRun [4]atomic.Int64
		s := &script{punctual: seed%2 == 0, listTime: 30 * time.Millisecond}
		s.work = func() map[string]*scripted {
			parts := map[string]*scripted{}
			for i := range busy {
				begin := Task{Apply: func(context.Context) error {
					if busy[i].Swap(true) {
						t.Errorf("seed %d: two passes overlap", seed)
					}
					lastRun[i].Store(time.Now().UnixNano())
					time.Sleep(time.Duration(i) * time.Second)
					return nil
				}}
				parts[fmt.Sprint(i)] = &scripted{tasks: []Task{begin}, recorded: func() { busy[i].Store(false) }}
			}
			return parts
		}
		s.run(t, func(t *testing.T, q *Queue) {
			random := rand.New(rand.NewPCG(seed, 0))
			var requests sync.WaitGroup
			for range 100 {
				time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
				i, asked := random.IntN(len(busy)), time.Now()
				ask := []func(context.Context, string) *Ticket{q.Add, q.Ping}[random.IntN(2)]
				if random.IntN(4) == 0 {
					ask(t.Context(), Everywhere)
				}
				ticket := ask(t.Context(), fmt.Sprint(i))
				requests.Go(func() {
					if await(ticket); lastRun[i].Load() < asked.UnixNano() {
						t.Errorf("seed %d: a request was answered by an earlier pass", seed)
					}
				})
			}
			requests.Wait()
		})
	}
}

func TestASweepListsOnceAndAllTasksComeBeforeAnyFollowUp(t *testing.T) {
	const namespaces = 5 * workers
	var tasks atomic.Int64
	s := &script{punctual: true}
	s.work = func() map[string]*scripted {
		followUp := taskOf(0, func() {
			if done := tasks.Load(); done < namespaces-workers {
				t.Errorf("a follow-up came after only %d tasks", done)
			}
		})
		parts := map[string]*scripted{}
		for i := range namespaces {
			parts[fmt.Sprint(i)] = &scripted{tasks: []Task{taskOf(time.Second, func() { tasks.Add(1) })}, followUps: []Task{followUp}}
		}
		return parts
	}
	s.run(t, func(t *testing.T, q *Queue) { await(q.Ping(t.Context(), Everywhere)) })
	if s.expect(t, "0s list "); tasks.Load() != namespaces {
		t.Errorf("%d tasks were done", tasks.Load())
	}
}

func TestASlotGoesAheadOfALargeSweep(t *testing.T) {
	s := &script{punctual: true}
	s.work = func() map[string]*scripted {
		parts := map[string]*scripted{}
		for i := range 30 * workers {
			parts[fmt.Sprint(i)] = &scripted{tasks: []Task{taskOf(time.Second, nothing)}}
		}
		parts["zoo"] = &scripted{tasks: []Task{taskOf(0, func() { s.note("zoo") })}}
		return parts
	}
	s.run(t, func(t *testing.T, q *Queue) {
		q.Ping(t.Context(), Everywhere)
		time.Sleep(2500 * time.Millisecond)
		q.Ping(t.Context(), "zoo")
	})
	// The first is its part of the sweep, which was the last in the queue.
	s.expect(t, "0s list ", "3s zoo", "3s list zoo", "3s zoo")
}

func TestAPassRecordsAfterEachTurnAndGoesOnWithoutListing(t *testing.T) {
	s := &script{}
	s.work = onlyShop(func() *scripted {
		return &scripted{tasks: slices.Repeat([]Task{taskOf(2*time.Second, nothing)}, 14), recorded: func() { s.note("record") }}
	})
	s.run(t, func(t *testing.T, q *Queue) {
		if result := await(q.Ping(t.Context(), "shop")); !result.Next.IsZero() {
			t.Errorf("it wants to look again at %v", result.Next)
		}
	})
	s.expect(t, "0s list shop", "6s record", "12s record", "14s record")
}

func TestWhatIsLeftOfAPassGoesToAnother(t *testing.T) {
	for name, c := range map[string]struct {
		interrupt func(q *Queue)
		endsAfter time.Duration
	}{
		"when its lists are old":  {func(*Queue) {}, 66 * time.Second},
		"when another is waiting": {func(q *Queue) { q.Ping(context.Background(), "shop") }, 6 * time.Second},
		"at a shutdown":           {(*Queue).Drain, 6 * time.Second},
	} {
		s := &script{work: onlyShop(func() *scripted {
			return &scripted{tasks: slices.Repeat([]Task{taskOf(2*time.Second, nothing)}, 1000)}
		})}
		s.run(t, func(t *testing.T, q *Queue) {
			ticket := q.Ping(t.Context(), "shop")
			time.Sleep(time.Second)
			c.interrupt(q)
			if result := await(ticket); result.Took != c.endsAfter || !result.Next.Equal(s.start) {
				t.Errorf("%s: it ended with %+v", name, result)
			}
		})
	}
}

func TestANamespaceThatHangsHoldsUpNoLaterSweep(t *testing.T) {
	s := &script{punctual: true}
	s.work = func() map[string]*scripted {
		return map[string]*scripted{
			"stuck": {tasks: []Task{taskOf(time.Hour, nothing)}},
			"shop":  {tasks: []Task{taskOf(0, func() { s.note("shop") })}},
		}
	}
	s.run(t, func(t *testing.T, q *Queue) {
		for range 3 {
			q.Ping(t.Context(), Everywhere)
			time.Sleep(time.Second)
		}
	})
	// The third sweep's part has taken the place of the second's, and lists again since the first has written.
	s.expect(t, "0s list ", "0s shop", "1s list ", "1s shop", "2s list ", "2s shop", "22s list stuck")
}

func TestEventsWaitTenTimesAsLongAsTheListsTookButAPingDoesNot(t *testing.T) {
	for listTime, second := range map[time.Duration]string{100 * time.Millisecond: "1.1s", 5 * time.Second: "35s"} {
		s := &script{listTime: listTime, work: onlyShop(func() *scripted { return &scripted{} })}
		s.run(t, func(t *testing.T, q *Queue) {
			await(q.Add(t.Context(), "shop"))
			for range 1000 {
				q.Add(t.Context(), "shop")
			}
			await(q.Add(t.Context(), "shop"))
			s.expect(t, "0s list shop", second+" list shop")
			if await(q.Ping(t.Context(), "shop")); len(s.log) != 3 || time.Since(s.start) > 45*time.Second {
				t.Errorf("a ping had to wait: %v", s.log)
			}
		})
	}
}

func TestOnlyAPunctualFunctionsAppointmentCutsARestShort(t *testing.T) {
	for punctual, want := range map[bool]time.Duration{true: 3 * time.Second, false: 22 * time.Second} {
		s := &script{punctual: punctual, listTime: 2 * time.Second}
		s.work = onlyShop(func() *scripted { return &scripted{next: s.start.Add(3 * time.Second)} })
		s.run(t, func(t *testing.T, q *Queue) {
			await(q.Ping(t.Context(), "shop"))
			if got := q.Agenda(Everywhere); len(got) != 1 || got[0].Namespace != "shop" || got.First().Sub(s.start) != want {
				t.Errorf("punctual: %v; the agenda is %v", punctual, got)
			}
		})
	}
}

func TestAnOverrideDoesNotWaitForARest(t *testing.T) {
	for kind, want := range map[kube.Resource]string{policy.Overrides: "1s list shop", policy.ScaleSchedules: "11s list shop"} {
		s := &script{listTime: time.Second, work: onlyShop(func() *scripted { return &scripted{} })}
		s.run(t, func(t *testing.T, q *Queue) {
			await(q.Add(t.Context(), "shop"))
			ticket, _, _ := q.Change(t.Context(), Change{Kind: kind.GroupKind(), Namespace: "shop", Name: "x"})
			await(ticket)
			s.expect(t, "0s list shop", want)
		})
	}
}

func TestASweepForgetsTheAppointmentsOfNamespacesThatHaveNoWork(t *testing.T) {
	s := &script{work: func() map[string]*scripted { return nil }}
	s.run(t, func(t *testing.T, q *Queue) {
		q.Plan(Appointment{Time: time.Now().Add(time.Hour), Namespace: "gone"})
		time.Sleep(time.Second)
		if await(q.Ping(t.Context(), Everywhere)); len(q.Agenda(Everywhere)) > 0 {
			t.Errorf("the agenda is %v", q.Agenda(Everywhere))
		}
	})
}

func TestAShutdownEndsAPassThatIsStillResting(t *testing.T) {
	s := &script{listTime: time.Second, work: onlyShop(func() *scripted { return &scripted{} })}
	s.run(t, func(t *testing.T, q *Queue) {
		await(q.Add(t.Context(), "shop"))
		resting := q.Add(t.Context(), "shop")
		synctest.Wait()
		q.Drain()
		if err := await(resting).Err; !errors.Is(err, ErrClosing) || time.Since(s.start) != time.Second {
			t.Errorf("it ended after %v, with %v", time.Since(s.start), err)
		}
	})
}

func TestASweepKeepsAnAppointmentThatIsNewerThanItsLists(t *testing.T) {
	for _, parts := range []map[string]*scripted{{}, {"shop": {}}} {
		s := &script{listTime: 2 * time.Second, work: func() map[string]*scripted { return parts }}
		s.run(t, func(t *testing.T, q *Queue) {
			sweep := q.Ping(t.Context(), Everywhere)
			time.Sleep(time.Second)
			expiry := Appointment{Time: time.Now().Add(time.Hour).UTC(), Namespace: "shop"}
			q.Plan(expiry)
			await(sweep)
			if diff := cmp.Diff(Agenda{expiry}, q.Agenda(Everywhere)); diff != "" {
				t.Errorf("the agenda (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAPartListsAgainAfterAWriteUnlessItNeedsTheSweep(t *testing.T) {
	for needsSweep, want := range map[bool][]string{
		false: {"0s list shop", "1s list ", "3s list shop"},
		true:  {"0s list shop", "1s list "},
	} {
		s := &script{listTime: 2 * time.Second}
		s.work = onlyShop(func() *scripted { return &scripted{tasks: []Task{taskOf(0, nothing)}, needsSweep: needsSweep} })
		s.run(t, func(t *testing.T, q *Queue) {
			q.Ping(t.Context(), "shop")
			time.Sleep(time.Second)
			await(q.Ping(t.Context(), Everywhere))
			s.expect(t, want...)
		})
	}
}

func TestAnEventGoesAheadOfALargeSweepThatHasItsNamespace(t *testing.T) {
	s := &script{}
	s.work = func() map[string]*scripted {
		parts := map[string]*scripted{"shop": {}}
		for i := range 20 * workers {
			parts[fmt.Sprint(i)] = &scripted{tasks: []Task{taskOf(time.Second, nothing)}}
		}
		return parts
	}
	s.run(t, func(t *testing.T, q *Queue) {
		q.Ping(t.Context(), Everywhere)
		time.Sleep(1500 * time.Millisecond)
		await(q.Add(t.Context(), "shop"))
		if took := time.Since(s.start); took > 3*time.Second {
			t.Errorf("the event's pass ended after %s", took)
		}
	})
}

func TestListsThatKeepFailingAreRepeatedEverMoreSlowly(t *testing.T) {
	s := &script{listErr: errors.New("forbidden")}
	s.run(t, func(t *testing.T, q *Queue) {
		var delays []string
		for range 6 {
			await(q.Ping(t.Context(), "shop"))
			delays = append(delays, time.Until(q.Agenda("shop").First()).String())
		}
		if diff := cmp.Diff([]string{"5s", "10s", "20s", "40s", "1m0s", "1m0s"}, delays); diff != "" {
			t.Errorf("the delays (-want +got):\n%s", diff)
		}
	})
}

func TestAShutdownEndsAPassThatHangsWithinOneTurnsLimit(t *testing.T) {
	hangs := []Task{taskOf(time.Hour, nothing)}
	s := &script{punctual: true, work: onlyShop(func() *scripted { return &scripted{tasks: hangs, followUps: hangs} })}
	s.run(t, func(t *testing.T, q *Queue) {
		ticket := q.Ping(t.Context(), "shop")
		synctest.Wait()
		q.Drain()
		await(ticket)
		if took := time.Since(s.start); took > turnLimit {
			t.Errorf("it ended after %s", took)
		}
	})
}
