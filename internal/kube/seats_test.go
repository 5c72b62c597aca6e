package kube

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// occupy starts that many requests, each of which takes that long once it is sent. It counts those in flight.
func occupy(ctx context.Context, s *requestSeats, r route, isNotUrgent bool, requests int, each time.Duration) *atomic.Int64 {
	var inFlight atomic.Int64
	for range requests {
		go func() {
			release, err := s.acquire(ctx, r, isNotUrgent)
			if err != nil {
				return
			}
			inFlight.Add(1)
			select {
			case <-time.After(each):
			case <-ctx.Done():
			}
			inFlight.Add(-1)
			release()
		}()
	}
	synctest.Wait()
	return &inFlight
}

func TestHowLongAnotherRequestWaitsForASeat(t *testing.T) {
	busy := route{namespace: "busy", verb: http.MethodPatch}
	other := route{namespace: "other", verb: http.MethodPatch}
	for _, c := range []struct {
		name    string
		each    time.Duration // of the 1,000 requests that are there first
		arrives route
		longest time.Duration
	}{
		{"behind a long queue of quick writes", 10 * time.Millisecond, other, 10 * time.Millisecond},
		{"behind writes that hang", time.Hour, other, slowRequest},
		{"a read in the namespace whose writes hang", time.Hour, route{namespace: "busy", verb: http.MethodGet}, slowRequest},
	} {
		synctest.Test(t, func(t *testing.T) {
			seats := newRequestSeats(32)
			occupy(t.Context(), seats, busy, false, 1000, c.each)
			start := time.Now()
			release, err := seats.acquire(t.Context(), c.arrives, false)
			if err != nil {
				t.Fatal(err)
			}
			release()
			if waited := time.Since(start); waited > c.longest {
				t.Errorf("%s: it waited %v, want at most %v", c.name, waited, c.longest)
			}
		})
	}
}

func TestWritesThatHangDoNotPileUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inFlight := occupy(t.Context(), newRequestSeats(32), route{namespace: "busy"}, false, 1000, time.Hour)
		time.Sleep(time.Minute)
		if got := inFlight.Load(); got != 32 {
			t.Errorf("%d are in flight, want 32", got)
		}
	})
}

func TestRequestsThatAreNotUrgentShareOneTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seats := newRequestSeats(1)
		for i := range 100 {
			occupy(t.Context(), seats, route{namespace: fmt.Sprint(i)}, true, 1, time.Millisecond)
		}
		start := time.Now()
		release, err := seats.acquire(t.Context(), route{namespace: "urgent"}, false)
		if err != nil {
			t.Fatal(err)
		}
		release()
		if waited := time.Since(start); waited > 2*time.Millisecond {
			t.Errorf("it waited %v: for more than the one in flight and one more", waited)
		}
	})
}
