package report

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"go.opentelemetry.io/otel/propagation"
	"knative.dev/pkg/observability/tracing"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

// eventData is the body of an outcome event. docs/events.md promises these fields.
type eventData struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Namespace  string    `json:"namespace,omitempty"`
	Name       string    `json:"name"`
	Message    string    `json:"message"`
	Warning    bool      `json:"warning"`
	Count      int       `json:"count"`
	Slot       time.Time `json:"slot,omitzero"`
}

// A sink is the receiver of outcome events that K_SINK names.
type sink struct{ url string }

func (s sink) send(ctx context.Context, rec *record) error {
	e, err := newCloudEvent(rec)
	if err != nil {
		return err
	}
	request, err := cehttp.NewHTTPRequestFromEvent(ctx, s.url, e)
	if err != nil {
		return err
	}
	tracing.DefaultTextMapPropagator().Inject(ctx, propagation.HeaderCarrier(request.Header))
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	// The connection can be used again only if the body has been read.
	_, _ = io.CopyN(io.Discard, reply.Body, 4096)
	accepted := reply.StatusCode >= 200 && reply.StatusCode < 300
	if !accepted {
		return fmt.Errorf("it replied %s", reply.Status)
	}
	return nil
}

func newCloudEvent(rec *record) (cloudevents.Event, error) {
	subject := rec.about.Name
	if rec.about.Namespace != "" {
		subject = rec.about.Namespace + "/" + rec.about.Name
	}
	e := cloudevents.New()
	e.SetID(rec.id)
	e.SetType(fmt.Sprintf("dev.upkeep.%s.%s", rec.function, strings.ToLower(rec.Name)))
	e.SetSource("upkeep.dev/" + rec.function)
	e.SetSubject(subject)
	e.SetTime(instant.Earliest(rec.Done, rec.time))
	err := e.SetData(cloudevents.ApplicationJSON, eventData{
		APIVersion: rec.about.APIVersion,
		Kind:       rec.about.Kind,
		Namespace:  rec.about.Namespace,
		Name:       rec.about.Name,
		Message:    rec.Message,
		Warning:    rec.Warning,
		Count:      rec.Count,
		Slot:       rec.Slot.UTC(),
	})
	return e, err
}
