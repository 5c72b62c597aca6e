package harness

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/testbed"
)

// Home is the home namespace.
const Home = "upkeep-system"

// Day returns a time such as "Mon 20:00" or "Tue 08:00:01", in a week that lies after every object's creation.
func Day(text string) time.Time {
	day, clock, _ := strings.Cut(text, " ")
	if strings.Count(clock, ":") == 1 {
		clock += ":00"
	}
	monday, err := time.Parse(time.DateTime, "2101-01-03 "+clock)
	if err != nil {
		panic(err)
	}
	return monday.AddDate(0, 0, slices.Index([]string{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}, day))
}

// Rig drives a function in process, on the real API server, by a clock that the test sets.
type Rig struct {
	*Bed
	Proxy *testbed.Proxy

	// Agenda is what the last pass has planned.
	Agenda reconcile.Agenda

	env   reconcile.Env
	build func() reconcile.Function

	mu       sync.Mutex
	now      time.Time
	outcomes []reconcile.Outcome
}

// NewRig builds a function that acts with the credentials in config. Until At is called, its clock is the real one.
func NewRig(b *Bed, config *rest.Config, build func() reconcile.Function) *Rig {
	b.Helper()
	r := &Rig{Bed: b, Proxy: b.Proxy(config), build: build}
	c, err := kube.New(r.Proxy.Config, kube.Options{})
	b.Must(err)
	r.env = reconcile.Env{Kube: c, Now: r.clock, Home: Home, Reporter: r}
	return r
}

func (r *Rig) clock() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.now.IsZero() {
		return time.Now().UTC()
	}
	return r.now
}

// Report implements reconcile.Reporter.
func (r *Rig) Report(_ context.Context, _ reconcile.Object, o reconcile.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o.ForTeam == "" { // the tests of the real binary look at those
		r.outcomes = append(r.outcomes, o)
	}
}

// Census implements reconcile.Reporter.
func (r *Rig) Census(context.Context, map[string]int) {}

// Reported returns the outcomes since the last call, a line each.
func (r *Rig) Reported() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lines []string
	for _, o := range r.outcomes {
		lines = append(lines, o.Name+": "+o.Message)
	}
	r.outcomes = nil
	return strings.Join(lines, "\n")
}

// At sets the clock to Day(text).
func (r *Rig) At(text string) *Rig { return r.AtTime(Day(text)) }

// AtTime sets the clock.
func (r *Rig) AtTime(now time.Time) *Rig {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now = now
	return r
}

// Began implements reconcile.Listener.
func (r *Rig) Began(ctx context.Context, _ string) context.Context { return ctx }

// Ended implements reconcile.Listener.
func (r *Rig) Ended(context.Context, reconcile.Result) error { return nil }

// Queue starts the function, as a process of its own would. The caller must close it.
func (r *Rig) Queue() *reconcile.Queue {
	return reconcile.NewQueue(r.env, r.build(), r)
}

func (r *Rig) await(q *reconcile.Queue, ticket *reconcile.Ticket) (time.Time, error) {
	<-ticket.Done
	agenda := q.Agenda(reconcile.Everywhere)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Agenda = agenda
	return ticket.Next, ticket.Err
}

// TryPass runs a pass that may fail. Each has a queue of its own, so that those which overlap are as two copies.
func (r *Rig) TryPass(namespace string) (time.Time, error) {
	q := r.Queue()
	defer q.Close()
	return r.await(q, q.Ping(r.Ctx, namespace))
}

// Pass runs the function in a namespace, and returns when it wants to look again.
func (r *Rig) Pass(namespace string) time.Time {
	r.Helper()
	next, err := r.TryPass(namespace)
	r.Must(err)
	return next
}

// Ping runs the function in the test's namespace.
func (r *Rig) Ping() time.Time {
	r.Helper()
	return r.Pass(r.NS)
}

// Sweep runs the function in all namespaces.
func (r *Rig) Sweep() time.Time {
	r.Helper()
	return r.Pass(reconcile.Everywhere)
}

// Event runs the function for a change to one object.
func (r *Rig) Event(resource kube.Resource, name string) time.Time {
	r.Helper()
	return r.Change(reconcile.Change{Kind: resource.GroupKind(), Namespace: r.Ref(resource, name).Namespace, Name: name})
}

// Change is Event for any change.
func (r *Rig) Change(c reconcile.Change) time.Time {
	r.Helper()
	q := r.Queue()
	defer q.Close()
	ticket, later, err := q.Change(r.Ctx, c)
	r.Must(err)
	if ticket == nil {
		return later.Time
	}
	next, err := r.await(q, ticket)
	r.Must(err)
	return next
}

// Writes returns the writes that do causes.
func (r *Rig) Writes(do func()) []string {
	r.Proxy.Take()
	do()
	_, writes := r.Proxy.Take()
	return writes
}

// AtRest checks that another ping writes and reports nothing.
func (r *Rig) AtRest() {
	r.Helper()
	r.Reported()
	r.Equal("writes on a repeated ping", r.Writes(func() { r.Ping() }), "[]")
	r.Equal("reports on a repeated ping", r.Reported(), "")
}

// Before runs do once, just before the first request with that method whose path holds part.
func (r *Rig) Before(method, part string, do func()) {
	var done atomic.Bool
	r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if request.Method == method && strings.Contains(request.URL.Path, part) && !done.Swap(true) {
			do()
		}
		server.ServeHTTP(w, request)
	})
}

// Refuse forbids every request with that method whose path holds part, until the hook is replaced.
func (r *Rig) Refuse(method, part string) {
	r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if request.Method == method && strings.Contains(request.URL.Path, part) {
			testbed.Refuse(w, http.StatusForbidden, metav1.StatusReasonForbidden)
			return
		}
		server.ServeHTTP(w, request)
	})
}

// Crash runs a pass in the test's namespace that loses the API server after that many writes, and reports whether it got that far.
func (r *Rig) Crash(writes int) (crashed bool) {
	var seen atomic.Int64
	r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if testbed.IsWrite(request) && seen.Add(1) > int64(writes) {
			testbed.Refuse(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
			return
		}
		server.ServeHTTP(w, request)
	})
	defer r.Proxy.SetHook(nil)
	_, _ = r.TryPass(r.NS)
	return seen.Load() > int64(writes)
}
