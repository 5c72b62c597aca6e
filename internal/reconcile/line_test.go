package reconcile

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func crowdOf(namespaces, tasksEach int, apply func(context.Context) error) (crowd []Namespace) {
	for i := range namespaces {
		crowd = append(crowd, script(fmt.Sprint("team-", i, "/"), tasksEach, apply))
	}
	return crowd
}

func TestThousandsOfNamespacesWaitWithoutAGoroutineEach(t *testing.T) {
	const namespaces, tasksEach = 3000, 5
	for name, c := range map[string]struct {
		limit   time.Duration
		allDone bool
	}{
		"in time":     {limit: time.Hour, allDone: true},
		"out of time": {limit: 10 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			before, most := runtime.NumGoroutine(), 0
			crowd := crowdOf(namespaces, tasksEach, func(ctx context.Context) error {
				err := takes(10 * time.Millisecond)(ctx)
				mu.Lock()
				defer mu.Unlock()
				most = max(most, runtime.NumGoroutine()-before)
				return err
			})
			ctx, cancel := context.WithTimeout(t.Context(), c.limit)
			defer cancel()
			next, err := loopOver(&crowd).Run(ctx, somePing)
			if err != nil || next.IsZero() != c.allDone || most > 3*mostAtWork {
				t.Errorf("%s: %d goroutines at once, the next pass at %v, and error %v", name, most, next, err)
			}
			for _, n := range crowd {
				if s := n.(*scripted); s.count(nil)+s.count(ErrPostponed) != tasksEach || c.allDone && s.count(nil) != tasksEach {
					t.Fatalf("%s: the tasks of %s ended with %v", name, s.name, s.ended)
				}
			}
		})
	}
}

func TestALineOfNamespacesThatHangStillMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const hanging, turns = 2 * mostAtWork, 4
		start := time.Now()
		var waited time.Duration
		crowd := append(crowdOf(hanging, 1, takes(time.Hour)), script("last", 1, func(context.Context) error {
			waited = time.Since(start)
			return nil
		}))
		if _, err := loopOver(&crowd).Run(t.Context(), somePing); err != nil {
			t.Fatal(err)
		}
		if allTurns := (hanging/turns + 1) * longestTurn; waited > allTurns {
			t.Errorf("the last namespace waited %v; a turn for each of the others takes %v", waited, allTurns)
		}
	})
}

func TestTasksThatStandInLineAreTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crowd := crowdOf(2*mostAtWork, 1, takes(100*time.Millisecond))
		loop := loopOver(&crowd)
		var first sync.WaitGroup
		first.Go(func() { _, _ = loop.Run(t.Context(), somePing) })
		synctest.Wait()

		crowd = crowdOf(2*mostAtWork, 1, takes(0))
		_, _ = loop.Run(t.Context(), somePing)
		first.Wait()
		for _, n := range crowd {
			if s := n.(*scripted); s.count(ErrBusy) != 1 {
				t.Fatalf("the second pass's task in %s ended with %v", s.name, s.ended)
			}
		}
	})
}
