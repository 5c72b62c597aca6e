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

// data is the body of an outcome event. docs/events.md promises these fields.
type data struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Namespace  string    `json:"namespace,omitempty"`
	Name       string    `json:"name"`
	Message    string    `json:"message"`
	Warning    bool      `json:"warning"`
	Count      int       `json:"count"`
	Slot       time.Time `json:"slot,omitzero"`
}

// sink is the URL to which outcome events go.
type sink string

func (s sink) send(ctx context.Context, rec *record) error {
	e := cloudevents.New()
	e.SetID(rec.id)
	e.SetType(fmt.Sprintf("dev.upkeep.%s.%s", rec.function, strings.ToLower(rec.Name)))
	e.SetSource("upkeep.dev/" + rec.function)
	e.SetSubject(strings.TrimPrefix(rec.about.Namespace+"/"+rec.about.Name, "/"))
	e.SetTime(instant.Earliest(rec.Done, rec.time))
	about := rec.about
	body := data{about.APIVersion, about.Kind, about.Namespace, about.Name, rec.Message, rec.Warning, rec.Count, rec.Slot.UTC()}
	if err := e.SetData(cloudevents.ApplicationJSON, body); err != nil {
		return err
	}
	request, err := cehttp.NewHTTPRequestFromEvent(ctx, string(s), e)
	if err != nil {
		return err
	}
	tracing.DefaultTextMapPropagator().Inject(ctx, propagation.HeaderCarrier(request.Header))
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, 4096) // so that the connection can be used again
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("it replied %s", reply.Status)
	}
	return nil
}
