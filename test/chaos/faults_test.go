package chaos

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

// supervise keeps one copy running. The third has a fast clock: the server's Date header, which it must obey, lags behind it.
func (s *storm) supervise(i int) {
	for !s.calm.Load() {
		var ahead time.Duration
		if i == 2 {
			ahead = time.Duration(7+s.intN(10)) * time.Second
			s.count("fault: clock ahead")
		}
		proxy, err := testbed.NewProxy(hub.Config)
		if err != nil {
			s.Error(err)
			return
		}
		var process atomic.Pointer[testbed.Upkeep]
		proxy.SetHook(s.hook(hub, ahead, &process))
		u, err := hub.StartUpkeep(s.Ctx, binary, "serve", proxy.Config)
		if err != nil {
			s.Error(err)
			return
		}
		process.Store(u)
		s.copies[i].Store(u)
		for alive := true; alive && !s.calm.Load(); {
			select {
			case <-u.Exited():
				alive = false
			case <-time.After(100 * time.Millisecond):
			}
		}
		u.Kill()
		proxy.Close()
		if strings.Contains(u.Output(), "panic") {
			s.violate("a copy panicked:\n%s", u.Output())
		}
	}
}

// emit sends an event to any copy: not at all, twice, or late, and so out of order.
func (s *storm) emit(e testbed.Event) {
	times, delay := 1, time.Duration(0)
	switch s.intN(5) {
	case 0:
		times = 0
		s.count("event: dropped")
	case 1:
		times = 2
		s.count("event: repeated")
	case 2:
		delay = time.Duration(s.intN(3000)) * time.Millisecond
		s.count("event: delayed")
	}
	for range times {
		time.AfterFunc(delay, func() {
			if u := s.copies[s.intN(len(s.copies))].Load(); u != nil {
				_, _ = u.Send(s.Ctx, e) // a copy that is dead or says 503 loses it
			}
		})
	}
}

func (s *storm) changed(r kube.Resource, name string) {
	s.emit(testbed.Change("update", r.TypeMeta().APIVersion, chore.Scope{Kind: r.GroupKind(), Namespace: s.NS, Name: name}))
}

func (s *storm) restartServer() {
	s.turn.Lock()
	defer s.turn.Unlock()
	hub.StopServer()
	s.Must(hub.StartServer(s.Ctx))
	s.count("fault: server restarted")
}

// hook harms some of the requests to a cluster, and has the writes that get through judged.
func (s *storm) hook(c *testbed.Cluster, ahead time.Duration, process *atomic.Pointer[testbed.Upkeep]) testbed.Hook {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		s.serving.RLock()
		defer s.serving.RUnlock()
		write, query := testbed.IsWrite(r), r.URL.Query()
		if query.Has("limit") && strings.HasSuffix(r.URL.Path, "/jobs") {
			query.Set("limit", "15") // so that there are tokens to expire
			r.URL.RawQuery = query.Encode()
		}
		// What the server has begun, it finishes, whatever becomes of the client.
		body, _ := io.ReadAll(r.Body)
		forward := func() *httptest.ResponseRecorder { return s.forward(c, r.WithContext(s.Ctx), body, server, ahead) }
		w.Header().Set("Date", time.Now().Add(-ahead).UTC().Format(http.TimeFormat))

		u, fault := process.Load(), s.pick(write, query.Has("continue"))
		if strings.HasPrefix(fault, "killed") && u == nil {
			fault = "reply lost" // a member cannot tell the copies apart
		}
		if fault == "delayed" {
			s.count("request: delayed")
		} else if fault != "" {
			s.count("fault: " + fault)
		}
		switch fault {
		case "409":
			testbed.Refuse(w, http.StatusConflict, metav1.StatusReasonConflict)
		case "429":
			w.Header().Set("Retry-After", fmt.Sprint(s.intN(2)))
			testbed.Refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
		case "500":
			testbed.Refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
		case "expired token":
			testbed.Refuse(w, http.StatusGone, metav1.StatusReasonExpired)
		case "timeout":
			// The write may land all the same; but a create can have no precondition, which docs/performance.md goes into.
			if <-r.Context().Done(); write && r.Method != http.MethodPost {
				forward()
			}
		case "killed before a write":
			u.Kill()
		case "killed after a write":
			forward()
			u.Kill()
		case "reply lost":
			forward()
			panic(http.ErrAbortHandler)
		case "delayed":
			time.Sleep(time.Duration(s.intN(800)) * time.Millisecond)
			fallthrough
		default:
			reply := forward()
			w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
			w.Header().Set("Date", time.Now().Add(-ahead).UTC().Format(http.TimeFormat))
			w.WriteHeader(reply.Code)
			_, _ = reply.Body.WriteTo(w)
		}
	}
}

func (s *storm) pick(write, paged bool) string {
	roll := s.intN(1000)
	for _, f := range []struct {
		name        string
		read, write int // in a thousand
	}{
		{"409", 0, 90}, {"429", 15, 40}, {"500", 8, 15}, {"timeout", 1, 4}, {"delayed", 30, 90},
		{"reply lost", 8, 70}, {"killed before a write", 0, 15}, {"killed after a write", 0, 15},
	} {
		odds := f.read
		if write {
			odds = f.write
		}
		if roll -= odds; roll < 0 && !s.calm.Load() {
			return f.name
		}
	}
	if paged && roll < 100 && !s.calm.Load() {
		return "expired token"
	}
	return ""
}
