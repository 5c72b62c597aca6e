package event

import (
	"context"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Trace continues the trace in the event's extensions, unless ctx has the one
// of the last hop, which is nearer.
func Trace(ctx context.Context, e *cloudevents.Event) context.Context {
	if trace.SpanContextFromContext(ctx).IsValid() {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": extension(e, "traceparent"), "tracestate": extension(e, "tracestate")})
}
