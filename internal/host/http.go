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
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/reconcile"
)

// MaxEventSize is the largest request body that is read.
const MaxEventSize = 4 << 20

const (
	// readLimit is how long a request may wait to be read, and then how long its body may take to arrive.
	readLimit = 10 * time.Second
	// smallEvent is the size above which only a few events are read at once, so that a flood of them cannot fill the memory.
	smallEvent = 32 << 10
)

var errTooManyLargeEvents = errors.New("too many large events at once; send it again")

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
			http.Error(w, reconcile.ErrClosing.Error(), http.StatusServiceUnavailable)
		}
	})
	return mux
}

func (h *Host) receive(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	e, err := h.readEvent(w, r)
	if err != nil {
		refuseEvent(w, err)
		return
	}
	if wakeUp, known := event.Read(e); known {
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx = event.Trace(ctx, e)
		if err := h.handle(ctx, wakeUp, arrived); err != nil {
			// The cause is only in the log, because the sender may not be entitled to the names in it.
			logging.FromContext(ctx).Warnw("an event has to be sent again", "error", err)
			http.Error(w, "the work could not be done now; send the event again", http.StatusServiceUnavailable)
			return
		}
	}
	// The reply has no body, because a Broker would take one for a malformed reply event.
	w.WriteHeader(http.StatusAccepted)
}

// refuseEvent answers a request from which no event could be read.
func refuseEvent(w http.ResponseWriter, err error) {
	var tooLarge *http.MaxBytesError
	switch {
	case errors.As(err, &tooLarge):
		http.Error(w, "the event is over 4 MiB", http.StatusRequestEntityTooLarge)
	case errors.Is(err, errTooManyLargeEvents):
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		http.Error(w, "not a CloudEvent: "+err.Error(), http.StatusBadRequest)
	}
}

func (h *Host) readEvent(w http.ResponseWriter, r *http.Request) (*cloudevents.Event, error) {
	if r.ContentLength > MaxEventSize {
		return nil, &http.MaxBytesError{Limit: MaxEventSize}
	}
	sizeIsUnknown := r.ContentLength < 0
	if sizeIsUnknown || r.ContentLength > smallEvent {
		select {
		case h.large <- struct{}{}:
			defer func() { <-h.large }()
		case <-time.After(readLimit):
			return nil, errTooManyLargeEvents
		}
	}
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	buffered := &http.Request{Header: r.Header, Body: io.NopCloser(bytes.NewReader(body))}
	e, err := cehttp.NewEventFromHTTPRequest(buffered)
	if err != nil {
		return nil, err
	}
	return e, e.Validate()
}

// readBody reads a request's body within the limits on its size and its time.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(readLimit))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxEventSize))
	if err != nil {
		return nil, err
	}
	// If the deadline stayed, it would cancel the request of a ping that is being held for its due time.
	_ = connection.SetReadDeadline(time.Time{})
	return body, nil
}
