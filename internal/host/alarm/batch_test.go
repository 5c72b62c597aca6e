package alarm

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestChangesThatWaitShareAWrite(t *testing.T) {
	for name, firstWrite := range map[string]error{"after one that succeeds": nil, "after one that fails": errors.New("refused")} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const callers = 1000
				var writes, written int
				write := func(_ context.Context, changes []change) (bool, error) { //nolint:unparam // it is the batcher's signature
					time.Sleep(time.Second)
					if writes++; writes == 1 && firstWrite != nil {
						return false, firstWrite
					}
					written += len(changes)
					return false, nil
				}

				b := newBatcher()
				var failed atomic.Int64
				var all sync.WaitGroup
				for range callers {
					all.Go(func() {
						if _, err := b.do(t.Context(), change{op: advance}, write); err != nil {
							failed.Add(1)
						}
					})
				}
				all.Wait()

				if gotFailure := failed.Load() == 1; gotFailure != (firstWrite != nil) || failed.Load() > 1 {
					t.Errorf("%d callers failed", failed.Load())
				}
				// The failed caller's own change may have been taken along by the next.
				if writes > 2 || written < callers-int(failed.Load()) || written > callers {
					t.Errorf("%d writes made %d changes, want at most 2 for all %d", writes, written, callers)
				}
			})
		})
	}
}
