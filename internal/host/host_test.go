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
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

var quiet = logging.WithLogger(context.Background(), zap.NewNop().Sugar())

// A stage is a host with a function and an alarm that a test makes up. It notes the passes.
type stage struct {
	*Host
	alarm.None
	// list, unless nil, takes the place of a pass's lists. task takes that of the work in namespace "shop".
	list func(namespace string) error
	task func(ctx context.Context, p *reconcile.Pass)

	start  time.Time
	mu     sync.Mutex
	passes []string
	stored reconcile.Agenda
}

func (s *stage) run(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s.start = time.Now()
		env := reconcile.Env{Kube: &kube.Client{Options: kube.Options{Concurrency: 1}}, Now: time.Now, Reporter: s}
		s.Host = New(quiet, 10*time.Second, Chore{Name: "scale", Function: s, Env: env, Alarm: s, Meter: s})
		defer s.Close()
		test(t)
	})
}

func (s *stage) Watches() []reconcile.Watch                                  { return nil }
func (s *stage) IsPunctual() bool                                            { return false }
func (s *stage) Began(ctx context.Context, _ string) context.Context         { return ctx }
func (s *stage) Ended(context.Context, reconcile.Result) error               { return nil }
func (s *stage) Report(context.Context, reconcile.Object, reconcile.Outcome) {}
func (s *stage) Census(context.Context, map[string]int)                      {}

func (s *stage) Route(_ context.Context, env reconcile.Env, c reconcile.Change) (reconcile.Appointment, error) {
	return env.AtOnce(c.Namespace), nil
}

func (s *stage) Observe(_ context.Context, _ reconcile.Env, namespace string) (_ reconcile.Snapshot, err error) {
	s.mu.Lock()
	s.passes = append(s.passes, strings.TrimSpace(fmt.Sprint(time.Since(s.start), " ", namespace)))
	s.mu.Unlock()
	if s.list != nil {
		err = s.list(namespace)
	}
	return func(time.Time) map[string]reconcile.Work {
		return map[string]reconcile.Work{"shop": &shop{task: s.task}}
	}, err
}

func (s *stage) passesSoFar() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.passes, ", ")
}

func (s *stage) Agenda(context.Context) (reconcile.Agenda, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.stored), nil
}

func (s *stage) Advance(_ context.Context, agenda reconcile.Agenda, kept reconcile.Appointment) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored = s.stored.Without(kept).With(time.Now(), agenda...)
	return nil
}

func (s *stage) Set(ctx context.Context, agenda reconcile.Agenda, began time.Time) (bool, error) {
	return false, s.Advance(ctx, agenda, reconcile.Appointment{Time: began.Add(time.Hour)})
}

func (s *stage) Repeat(ctx context.Context, agenda reconcile.Agenda) error {
	return s.Advance(ctx, agenda, reconcile.Appointment{})
}

type shop struct {
	reconcile.NoWork
	pass *reconcile.Pass
	task func(ctx context.Context, p *reconcile.Pass)
}

func (s *shop) Observe(_ context.Context, p *reconcile.Pass) { s.pass = p }

func (s *shop) Decide() []reconcile.Task {
	return []reconcile.Task{{Apply: func(ctx context.Context) error {
		if s.task != nil {
			s.task(ctx, s.pass)
		}
		return nil
	}}}
}

func jobIn(namespace string) event.WakeUp {
	return event.WakeUp{Change: reconcile.Change{Kind: kube.Jobs.GroupKind(), Namespace: namespace, Name: "report"}}
}

var ring = event.WakeUp{Function: "scale", IsRing: true}

func TestOnlyAPingWaitsAndOnlyForANearTimeButTheProcessKeepsThemAll(t *testing.T) {
	for name, c := range map[string]struct {
		wakeUp         event.WakeUp
		due, repliesBy time.Duration
		want           string
	}{
		"a ping":           {event.WakeUp{}, 9 * time.Second, 9 * time.Second, "0s, 9s shop"},
		"a far time":       {event.WakeUp{}, time.Minute, 0, "0s, 1m0s shop"},
		"an object":        {jobIn("shop"), 9 * time.Second, 0, "0s shop, 9s shop"},
		"another function": {event.WakeUp{Function: "backup"}, time.Second, 0, ""},
	} {
		s := &stage{}
		s.task = func(_ context.Context, p *reconcile.Pass) {
			if time.Since(s.start) < c.due {
				p.LookAt(s.start.Add(c.due))
			}
		}
		s.run(t, func(t *testing.T) {
			err := s.Handle(quiet, c.wakeUp)
			took := time.Since(s.start).Truncate(time.Second)
			time.Sleep(time.Hour)
			if err != nil || took != c.repliesBy || s.passesSoFar() != c.want {
				t.Errorf("%s: replied %v after %v; the passes were %s", name, err, took, s.passesSoFar())
			}
		})
	}
}

func TestARingDoesWhatItsAlarmIsSetFor(t *testing.T) {
	for name, c := range map[string]struct {
		seconds map[string]int
		want    string
	}{
		"two namespaces":             {map[string]int{"shop": 5, "mail": 7, "far": 600}, "5s shop, 7s mail"},
		"a sweep":                    {map[string]int{"": 5}, "5s"},
		"one that was missed":        {map[string]int{"shop": -60}, "0s shop"},
		"nothing that is near":       {map[string]int{"far": 600}, "0s"},
		"a slow namespace":           {map[string]int{"slow": 2, "shop": 3}, "2s slow, 3s shop"},
		"one past the request's end": {map[string]int{"slow": 10, "shop": 25}, "10s slow, 25s shop"},
		"an alarm that is gone":      {nil, "0s"},
	} {
		s := &stage{list: func(namespace string) error {
			if namespace == "slow" {
				time.Sleep(20 * time.Second)
			}
			return nil
		}}
		s.run(t, func(t *testing.T) {
			for namespace, seconds := range c.seconds {
				_ = s.Repeat(quiet, reconcile.Agenda{{Time: s.start.Add(time.Duration(seconds) * time.Second), Namespace: namespace}})
			}
			_ = s.Handle(quiet, ring)
			if time.Sleep(time.Minute); s.passesSoFar() != c.want {
				t.Errorf("%s: the passes were %s; want %s", name, s.passesSoFar(), c.want)
			}
		})
	}
}

func TestALongPassIsLeftToTheAlarmWhoseRingsDoNotRepeatIt(t *testing.T) {
	s := &stage{list: func(string) error {
		time.Sleep(time.Minute)
		return nil
	}}
	s.run(t, func(t *testing.T) {
		for w := jobIn("shop"); time.Since(s.start) < time.Minute; w = ring {
			sent := time.Now()
			err := s.Handle(quiet, w)
			stored, _ := s.Agenda(quiet)
			if isLeft := time.Since(s.start) < time.Minute; err != nil || time.Since(sent) >= 25*time.Second || isLeft != (len(stored) == 1) {
				t.Errorf("a request took %v, with error %v, and left the alarm at %v", time.Since(sent), err, stored)
			}
		}
		if s.passesSoFar() != "0s shop" {
			t.Errorf("the passes were %s", s.passesSoFar())
		}
	})
}

func TestAHeartbeatWaitsForTheRestAfterALargeSweep(t *testing.T) {
	s := &stage{list: func(string) error {
		time.Sleep(time.Second)
		return nil
	}}
	s.run(t, func(t *testing.T) {
		_ = s.Handle(quiet, event.WakeUp{})
		if _ = s.Handle(quiet, event.WakeUp{IsHeartbeat: true}); s.passesSoFar() != "0s, 11s" {
			t.Errorf("the passes were %s", s.passesSoFar())
		}
	})
}

func TestAFloodCoalesces(t *testing.T) {
	for namespaces, most := range map[int]int{1: 4, 5000: maxWaiting + 2} {
		s := &stage{list: func(string) error {
			time.Sleep(time.Second)
			return nil
		}}
		s.run(t, func(t *testing.T) {
			var all sync.WaitGroup
			for i := range 5000 {
				all.Go(func() { _ = s.Handle(quiet, jobIn(fmt.Sprint(i%namespaces))) })
			}
			all.Wait()
			if n := strings.Count(s.passesSoFar(), ",") + 1; n < 2 || n > most {
				t.Errorf("events for %d namespaces caused %d passes; want 2 to %d", namespaces, n, most)
			}
		})
	}
}

func TestSendersThatHangUpLeaveNoMorePassesThanThoseThatWait(t *testing.T) {
	s := &stage{list: func(string) error {
		time.Sleep(time.Second)
		return nil
	}}
	s.run(t, func(t *testing.T) {
		hungUp, cancel := context.WithCancel(quiet)
		cancel()
		for i := range 2000 {
			_ = s.Handle(hungUp, event.WakeUp{Change: reconcile.Change{Namespace: fmt.Sprint(i)}})
		}
		if asked := s.runners[0].queue.Asked(); asked > maxWaiting+2 {
			t.Errorf("%d passes are waiting", asked)
		}
	})
}

func TestShutdownFinishesAPassAndReleasesAWaitingPing(t *testing.T) {
	var finished bool
	s := &stage{task: func(ctx context.Context, p *reconcile.Pass) {
		time.Sleep(time.Second)
		finished = ctx.Err() == nil
		p.LookAt(time.Now().Add(9 * time.Second))
	}}
	s.run(t, func(t *testing.T) {
		reply := make(chan error, 1)
		go func() { reply <- s.Handle(quiet, event.WakeUp{Change: reconcile.Change{Namespace: "shop"}}) }()
		synctest.Wait()
		s.Close()
		if err := <-reply; !finished || !errors.Is(err, reconcile.ErrClosing) || len(s.stored) != 1 {
			t.Errorf("finished: %v, reply: %v, alarm: %v", finished, err, s.stored)
		}
		if err := s.Handle(quiet, event.WakeUp{}); !errors.Is(err, reconcile.ErrClosing) || s.Ready() {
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
		"a failure":    {binary(ping), `{"namespace":"fail"}`, 503, 1},
		"a panic":      {binary(ping), `{"namespace":"panic"}`, 503, 1},
	} {
		s := &stage{list: func(namespace string) error {
			switch namespace {
			case "fail":
				return kube.ErrUnavailable
			case "panic":
				panic("a bug")
			}
			return nil
		}}
		request, reply := httptest.NewRequestWithContext(quiet, http.MethodPost, "/", strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header, request.ContentLength = c.header, -1
		s.run(t, func(*testing.T) { s.Handler().ServeHTTP(reply, request) })
		runs := len(s.passes)
		if reply.Code != c.status || runs != c.runs || (reply.Body.Len() == 0) != (c.status == 202) {
			t.Errorf("%s: %d %q after %d passes", name, reply.Code, reply.Body, runs)
		}
	}
}
