package host

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"go.opentelemetry.io/otel/propagation"

	"upkeep.dev/upkeep/internal/host/event"
)

// MaxEventSize is the largest request body that is read.
const MaxEventSize = 4 << 20

const (
	readLimit = 10 * time.Second
	// smallEvent is the size above which events take turns, so that a flood of them cannot fill the memory.
	smallEvent = 32 << 10
)

var errCrowded = errors.New("too many large events at once; send it again")

// Handler serves events on POST /, and the probes.
//
// It uses the CloudEvents SDK to decode only: the SDK's own receiver stops
// answering after a few cancelled requests, and replies to errors with 500,
// which Knative's sources never retry.
func (h *Host) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{$}", h.receive)
	mux.HandleFunc("GET /health/liveness", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /health/readiness", func(w http.ResponseWriter, _ *http.Request) {
		if !h.Ready() {
			http.Error(w, ErrClosing.Error(), http.StatusServiceUnavailable)
		}
	})
	return mux
}

func (h *Host) receive(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	e, err := h.decode(w, r)
	var tooLarge *http.MaxBytesError
	switch {
	case errors.As(err, &tooLarge):
		http.Error(w, "the event is over 4 MiB", http.StatusRequestEntityTooLarge)
		return
	case errors.Is(err, errCrowded):
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	case err != nil:
		http.Error(w, "not a CloudEvent: "+err.Error(), http.StatusBadRequest)
		return
	}
	if wakeUp, known := event.Read(e); known {
		ctx := event.Trace(propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header)), e)
		if err := h.dispatch(ctx, wakeUp, wakeUp.Scope.Ping(), arrived); err != nil {
			// The cause is in the log; the sender may not be entitled to the names in it.
			http.Error(w, "the work could not be done now; send the event again", http.StatusServiceUnavailable)
			return
		}
	}
	w.WriteHeader(http.StatusAccepted) // a Broker takes any body for a malformed reply event
}

func (h *Host) decode(w http.ResponseWriter, r *http.Request) (*cloudevents.Event, error) {
	if r.ContentLength > MaxEventSize {
		return nil, &http.MaxBytesError{Limit: MaxEventSize}
	}
	if r.ContentLength > smallEvent || r.ContentLength < 0 {
		select {
		case h.large <- struct{}{}:
			defer func() { <-h.large }()
		case <-time.After(readLimit):
			return nil, errCrowded
		}
	}
	reading := http.NewResponseController(w)
	_ = reading.SetReadDeadline(time.Now().Add(readLimit))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxEventSize))
	if err != nil {
		return nil, err
	}
	_ = reading.SetReadDeadline(time.Time{}) // or it would cancel a ping that waits
	e, err := cehttp.NewEventFromHTTPRequest(&http.Request{Header: r.Header, Body: io.NopCloser(bytes.NewReader(body))})
	if err != nil {
		return nil, err
	}
	return e, e.Validate()
}
