package chaos

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/test/testbed"
)

// A fault is something that can go wrong with one request to the API server.
type fault string

const (
	noFault           fault = ""
	conflict          fault = "409"
	tooManyRequests   fault = "429"
	internalError     fault = "500"
	timeout           fault = "timeout"
	delayed           fault = "delayed"
	replyLost         fault = "reply lost"
	killedBeforeWrite fault = "killed before a write"
	killedAfterWrite  fault = "killed after a write"
	expiredToken      fault = "expired token"
)

// faultRates says how many of a thousand reads, and of a thousand writes, get each fault.
var faultRates = []struct {
	fault         fault
	reads, writes int
}{
	{conflict, 0, 90},
	{tooManyRequests, 15, 40},
	{internalError, 8, 15},
	{timeout, 1, 4},
	{delayed, 30, 90},
	{replyLost, 8, 70},
	{killedBeforeWrite, 0, 15},
	{killedAfterWrite, 0, 15},
}

// expiredTokenRate says how many of a thousand requests for a later page of a list find their token expired.
const expiredTokenRate = 100

// A faultInjector is the hook of one proxy. It harms some requests, and has the writes that get through judged.
type faultInjector struct {
	*simulation
	cluster *testbed.Cluster
	// clockAhead is how far the client's clock should seem to be ahead of the API server's.
	clockAhead time.Duration
	// client is the copy that uses this proxy. It is nil while that copy
	// starts, and always for a member's proxy, which all copies share.
	client atomic.Pointer[testbed.Upkeep]
}

// serverTime returns the time that the API server has, as far as the client can tell.
func (f *faultInjector) serverTime() time.Time {
	return time.Now().Add(-f.clockAhead)
}

func (f *faultInjector) handle(w http.ResponseWriter, r *http.Request, server http.Handler) {
	f.activeHandlers.RLock()
	defer f.activeHandlers.RUnlock()

	if r.URL.Query().Has("watch") {
		f.handleWatch(w, r, server)
		return
	}
	shrinkJobPages(r)
	// An API server finishes a request that it has begun, even if the client has gone.
	// So the request is passed on with a copy of its body, and without the client's context.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		// The client has gone before it sent all of it. Passed on like that, a delete would have no preconditions.
		testbed.Refuse(w, http.StatusBadRequest, metav1.StatusReasonBadRequest)
		return
	}
	isFrozen := f.isFrozen()
	forward := func() *httptest.ResponseRecorder {
		return f.forward(r.WithContext(f.Ctx), body, server, isFrozen)
	}
	f.setDateHeader(w)

	chosen := f.chooseFault(r)
	if chosen == delayed {
		f.count("request: delayed")
	} else if chosen != noFault {
		f.countFault(string(chosen))
	}

	switch chosen {
	case noFault:
		f.copyReply(w, forward())
	case delayed:
		time.Sleep(time.Duration(f.intN(800)) * time.Millisecond)
		f.copyReply(w, forward())
	case conflict:
		testbed.Refuse(w, http.StatusConflict, metav1.StatusReasonConflict)
	case tooManyRequests:
		w.Header().Set("Retry-After", fmt.Sprint(f.intN(2)))
		testbed.Refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
	case internalError:
		testbed.Refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
	case expiredToken:
		testbed.Refuse(w, http.StatusGone, metav1.StatusReasonExpired)
	case timeout:
		<-r.Context().Done()
		// An update or a delete still lands after the client has given up. A create does not: it can
		// have no precondition, so Upkeep cannot guard against a late one. See docs/testing.md.
		isCreate := r.Method == http.MethodPost
		if testbed.IsWrite(r) && !isCreate {
			forward()
		}
	case killedBeforeWrite:
		f.client.Load().Kill()
	case killedAfterWrite:
		forward()
		f.client.Load().Kill()
	case replyLost:
		forward()
		panic(http.ErrAbortHandler)
	}
}

// handleWatch lets a watch through, unless it refuses it, starts it late, or cuts it off.
func (f *faultInjector) handleWatch(w http.ResponseWriter, r *http.Request, server http.Handler) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	pause := time.Duration(f.intN(800)) * time.Millisecond
	switch f.intN(15) {
	case 0:
		f.countFault("watch refused")
		testbed.Refuse(w, http.StatusGone, metav1.StatusReasonExpired)
		return
	case 1:
		f.countFault("watch cut off")
		time.AfterFunc(pause, cancel)
	case 2:
		f.count("request: delayed")
		time.Sleep(pause)
	}
	server.ServeHTTP(datedWriter{w, f}, r.WithContext(ctx))
}

// A datedWriter gives a reply that is streamed the same clock as the others.
type datedWriter struct {
	http.ResponseWriter
	injector *faultInjector
}

func (w datedWriter) WriteHeader(code int) {
	w.injector.setDateHeader(w)
	w.ResponseWriter.WriteHeader(code)
}

func (w datedWriter) Unwrap() http.ResponseWriter {
	return w.ResponseWriter
}

// shrinkJobPages makes a list of Jobs take several pages, so that there are continue tokens to expire.
func shrinkJobPages(r *http.Request) {
	query := r.URL.Query()
	listsJobs := query.Has("limit") && strings.HasSuffix(r.URL.Path, "/jobs")
	if listsJobs {
		query.Set("limit", "15")
		r.URL.RawQuery = query.Encode()
	}
}

func (f *faultInjector) chooseFault(r *http.Request) fault {
	chosen := f.randomFault(r)
	killsClient := chosen == killedBeforeWrite || chosen == killedAfterWrite
	if killsClient && f.client.Load() == nil {
		// This proxy does not know which copy to kill, so it loses the reply instead.
		return replyLost
	}
	return chosen
}

func (s *simulation) randomFault(r *http.Request) fault {
	roll := s.intN(1000)
	// Work of many steps, such as a drill, can take very long under so many faults. So past the number asked for, they thin out.
	if s.faultsStopped.Load() || s.hasHadItsFaults() && !s.oneIn(10) {
		return noFault
	}
	threshold := 0
	for _, rate := range faultRates {
		if testbed.IsWrite(r) {
			threshold += rate.writes
		} else {
			threshold += rate.reads
		}
		if roll < threshold {
			return rate.fault
		}
	}
	isLaterPage := r.URL.Query().Has("continue")
	if isLaterPage && roll < threshold+expiredTokenRate {
		return expiredToken
	}
	return noFault
}

func (f *faultInjector) setDateHeader(w http.ResponseWriter) {
	w.Header().Set("Date", f.serverTime().UTC().Format(http.TimeFormat))
}

func (f *faultInjector) copyReply(w http.ResponseWriter, reply *httptest.ResponseRecorder) {
	w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
	f.setDateHeader(w)
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}
