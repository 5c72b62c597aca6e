package report

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"upkeep.dev/upkeep/internal/reconcile"
)

// A receiver gives its replies in turn, and then accepts everything.
type receiver struct {
	mu       sync.Mutex
	replies  []int
	requests int
	accepted []string
}

// hangUp stands among the replies for a connection that is closed without one.
const hangUp = 0

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests++
	if r.requests > len(r.replies) {
		r.accepted = append(r.accepted, string(body))
		return
	}
	reply := r.replies[r.requests-1]
	if reply == hangUp {
		panic(http.ErrAbortHandler)
	}
	if reply == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(reply)
}

// reportAndShutDown returns how many of that number of failures have been accepted exactly once.
func (r *receiver) reportAndShutDown(t *testing.T, open func(url string) *queue, failures int) (arrived int) {
	server := httptest.NewServer(r)
	q := open(server.URL)
	for i := range failures {
		q.add(t.Context(), &record{Outcome: reconcile.Failed(fmt.Sprintf("(%d)", i)), id: fmt.Sprint(i), function: "backup"})
	}
	q.close(t.Context())
	server.Close()
	for i := range failures {
		if strings.Count(strings.Join(r.accepted, ""), fmt.Sprintf("(%d)", i)) == 1 {
			arrived++
		}
	}
	return arrived
}

func openChat(url string) *queue { return newQueue(chat{url: url}.destination()) }

func openSink(url string) *queue {
	return newQueue(sink{url: url, client: http.DefaultClient}.destination())
}

func TestAPassingRefusalLosesNoReport(t *testing.T) {
	for destination, open := range map[string]func(string) *queue{"chat": openChat, "sink": openSink} {
		for _, reply := range []int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable, hangUp} {
			t.Run(fmt.Sprint(destination, reply), func(t *testing.T) {
				r := &receiver{replies: []int{reply, reply}}
				if arrived := r.reportAndShutDown(t, open, 60); arrived != 60 {
					t.Errorf("%d of 60 have arrived", arrived)
				}
				if destination == "chat" && len(r.accepted) > 7 {
					t.Errorf("they came in %d messages; want them joined", len(r.accepted))
				}
			})
		}
	}
}

func TestAReportThatIsRefusedForItselfIsGivenUp(t *testing.T) {
	for reply, want := range map[int]int{http.StatusBadRequest: 1, http.StatusInternalServerError: 3} {
		r := &receiver{replies: []int{reply, reply, reply, reply}}
		if r.reportAndShutDown(t, openSink, 1); r.requests != want {
			t.Errorf("after %d: got %d requests, want %d", reply, r.requests, want)
		}
	}
}
