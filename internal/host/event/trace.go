package event

import (
	"context"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Trace continues the trace that the event's extensions name. If ctx already has
// a trace, it came from the last hop's headers, and is kept as the nearer parent.
func Trace(ctx context.Context, e *cloudevents.Event) context.Context {
	if trace.SpanContextFromContext(ctx).IsValid() {
		return ctx
	}
	extensions := propagation.MapCarrier{
		"traceparent": extension(e, "traceparent"),
		"tracestate":  extension(e, "tracestate"),
	}
	return propagation.TraceContext{}.Extract(ctx, extensions)
}
