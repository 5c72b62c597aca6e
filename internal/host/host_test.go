package host

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

type function func(context.Context, reconcile.Scope) (time.Time, error)

func (f function) Run(ctx context.Context, s reconcile.Scope) (time.Time, error) { return f(ctx, s) }

func hosting(f function) (*Host, *alarm.Timer) {
	timer := alarm.NewTimer(time.Now)
	return New(time.Now, 10*time.Second, Chore{Name: "scale", Function: f, Alarm: timer}), timer
}

var quiet = logging.WithLogger(context.Background(), zap.NewNop().Sugar())

func job(name string) event.WakeUp {
	return event.WakeUp{Scope: reconcile.Scope{Kind: kube.Jobs.GroupKind(), Namespace: "shop", Name: name}}
}

func TestOnlyAPingWaitsAndOnlyForANearTime(t *testing.T) {
	for name, c := range map[string]struct {
		wakeUp event.WakeUp
		due    time.Duration
		want   []time.Duration
	}{
		"a ping":           {event.WakeUp{}, 9 * time.Second, []time.Duration{0, 9 * time.Second}},
		"a far time":       {event.WakeUp{}, time.Minute, []time.Duration{0}},
		"an object":        {job("report"), 9 * time.Second, []time.Duration{0}},
		"another function": {event.WakeUp{Function: "backup"}, time.Second, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var runs []time.Duration
			h, _ := hosting(func(context.Context, reconcile.Scope) (time.Time, error) {
				if runs = append(runs, time.Since(start)); time.Since(start) >= c.due {
					return time.Time{}, nil
				}
				return start.Add(c.due), nil
			})
			if err := h.Handle(quiet, c.wakeUp); err != nil || !slices.Equal(slices.Compact(runs), c.want) {
				t.Errorf("%s: ran at %v with error %v; want %v", name, runs, err, c.want)
			}
		})
	}
}

func TestARequestEndsInTimeAndLeavesTheRestToTheAlarm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, timer := hosting(func(ctx context.Context, _ reconcile.Scope) (time.Time, error) {
			<-ctx.Done()
			return time.Now(), nil
		})
		start := time.Now()
		if err := h.Handle(quiet, event.WakeUp{}); err != nil || time.Since(start) >= 25*time.Second {
			t.Errorf("took %v, with error %v", time.Since(start), err)
		}
		if set, _ := timer.Set(quiet, nil, time.Time{}); !set {
			t.Error("no alarm was set")
		}
		h.Close()
	})
}

func TestAFloodCoalesces(t *testing.T) {
	for scopes, most := range map[int]int64{1: 2, 5000: 2*maxScopes + 2} {
		synctest.Test(t, func(t *testing.T) {
			var runs atomic.Int64
			h, _ := hosting(func(context.Context, reconcile.Scope) (time.Time, error) {
				runs.Add(1)
				time.Sleep(time.Second)
				return time.Time{}, nil
			})
			var all sync.WaitGroup
			for i := range 5000 {
				all.Go(func() { _ = h.Handle(quiet, job(fmt.Sprint(i%scopes))) })
			}
			all.Wait()
			if n := runs.Load(); n < 2 || n > most {
				t.Errorf("events for %d scopes caused %d passes; want 2 to %d", scopes, n, most)
			}
		})
	}
}

func TestShutdownFinishesAPassAndReleasesAWaitingPing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var finished atomic.Bool
		h, _ := hosting(func(ctx context.Context, _ reconcile.Scope) (time.Time, error) {
			time.Sleep(time.Second)
			finished.Store(ctx.Err() == nil)
			return time.Now().Add(9 * time.Second), nil
		})
		reply := make(chan error, 1)
		go func() { reply <- h.Handle(quiet, event.WakeUp{}) }()
		synctest.Wait()
		h.Close()
		if err := <-reply; !finished.Load() || !errors.Is(err, ErrClosing) {
			t.Errorf("finished: %v, reply: %v", finished.Load(), err)
		}
		if err := h.Handle(quiet, event.WakeUp{}); !errors.Is(err, ErrClosing) || h.Ready() {
			t.Errorf("after Close: %v", err)
		}
	})
}

func TestReplies(t *testing.T) {
	binary := func(kind string) http.Header {
		return http.Header{"Ce-Specversion": {"1.0"}, "Ce-Id": {"1"}, "Ce-Source": {"test"}, "Ce-Type": {kind}}
	}
	structured := http.Header{"Content-Type": {"application/cloudevents+json"}}
	const ping = "dev.knative.sources.ping"
	for name, c := range map[string]struct {
		header       http.Header
		body         string
		status, runs int
	}{
		"binary":       {binary(ping), "", 202, 1},
		"structured":   {structured, `{"specversion":"1.0","id":"1","source":"test","type":"` + ping + `"}`, 202, 1},
		"unknown type": {binary("com.example.other"), "", 202, 0},
		"plain HTTP":   {http.Header{}, "hello", 400, 0},
		"no id":        {structured, `{"specversion":"1.0","source":"test","type":"` + ping + `"}`, 400, 0},
		"broken JSON":  {structured, `{"specversion":`, 400, 0},
		"too large":    {binary(ping), strings.Repeat("x", MaxEventSize+1), 413, 0},
		"a failure":    {binary(ping), `{"name":"fail"}`, 503, 1},
		"a panic":      {binary(ping), `{"name":"panic"}`, 503, 1},
	} {
		runs := 0
		h, _ := hosting(func(_ context.Context, s reconcile.Scope) (time.Time, error) {
			switch runs++; s.Name {
			case "fail":
				return time.Time{}, kube.ErrUnavailable
			case "panic":
				panic("a bug")
			}
			return time.Time{}, nil
		})
		request, reply := httptest.NewRequestWithContext(quiet, http.MethodPost, "/", strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header, request.ContentLength = c.header, -1
		h.Handler().ServeHTTP(reply, request)
		if reply.Code != c.status || runs != c.runs || (reply.Body.Len() == 0) != (c.status == 202) {
			t.Errorf("%s: %d %q after %d passes", name, reply.Code, reply.Body, runs)
		}
	}
}

// stuckLoop is a function in which one namespace never gets done, while another has slots at those times.
func stuckLoop(slots ...time.Time) (f reconcile.Function, applied *[]time.Time) {
	applied = new([]time.Time)
	hang := reconcile.Task{Key: "stuck", Done: func(error) {}, Apply: func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}}
	var mu sync.Mutex
	return loopOf(func(_ context.Context, p *reconcile.Pass) (reconcile.Work, error) {
		mu.Lock()
		defer mu.Unlock()
		if left := slots[len(*applied):]; len(left) > 0 && !left[0].After(time.Now()) {
			*applied = append(*applied, time.Now())
		}
		p.WakeAt(instant.EarliestAfter(time.Now(), slots...))
		return reconcile.Work{Namespaces: []reconcile.Namespace{oneTask{hang}}}, nil
	}), applied
}

type oneTask struct{ task reconcile.Task }

func (oneTask) Name() string            { return "stuck" }
func (oneTask) Observe(context.Context) {}
func (o oneTask) Decide(context.Context) ([]reconcile.Task, time.Time) {
	return []reconcile.Task{o.task}, time.Time{}
}
func (oneTask) Policies() []policy.Policy                   { return nil }
func (oneTask) Statuses(context.Context) []reconcile.Status { return nil }

type silent struct{}

func (silent) Report(context.Context, reconcile.Object, reconcile.Outcome) {}
func (silent) Census(context.Context, map[string]int)                      {}

func TestASweepThatIsStuckDelaysNoOtherSlot(t *testing.T) {
	for name, wake := range map[string]func(context.Context, *Host, *alarm.Timer){
		"a held ping": func(ctx context.Context, h *Host, _ *alarm.Timer) { _ = h.Handle(ctx, event.WakeUp{}) },
		"a timer": func(ctx context.Context, h *Host, timer *alarm.Timer) {
			h.Wake(ctx, event.WakeUp{})
			timer.Run(ctx, func(a reconcile.Appointment) { h.Keep(ctx, "scale", a) })
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			slots := []time.Time{start.Add(time.Second), start.Add(2 * time.Second), start.Add(19 * time.Second)}
			f, applied := stuckLoop(slots...)
			h, timer := hosting(f.Run)
			ctx, cancel := context.WithTimeout(quiet, 20*time.Second)
			defer cancel()
			wake(ctx, h, timer)
			h.Close()
			if !slices.EqualFunc(*applied, slots, time.Time.Equal) {
				t.Errorf("%s: the slots %v were applied at %v", name, slots, *applied)
			}
		})
	}
}
