package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/reconcile"
)

// Meter returns what times and traces a function's passes.
func (t *Telemetry) Meter(function string) reconcile.Listener {
	return meter{telemetry: t, function: function}
}

type meter struct {
	telemetry *Telemetry
	function  string
}

func (m meter) labels(namespace string) []attribute.KeyValue {
	scope := "narrow"
	if namespace == reconcile.Everywhere {
		scope = "sweep"
	}
	return []attribute.KeyValue{attribute.String("function", m.function), attribute.String("scope", scope)}
}

func (m meter) Began(ctx context.Context, namespace string) context.Context {
	ctx, span := m.telemetry.tracer.Start(ctx, m.function+" pass", trace.WithAttributes(m.labels(namespace)...))
	if traceID := span.SpanContext().TraceID(); traceID.IsValid() {
		ctx = logging.WithLogger(ctx, logging.FromContext(ctx).With("traceID", traceID.String()))
	}
	return ctx
}

func (m meter) Ended(ctx context.Context, r reconcile.Result) error {
	span, result := trace.SpanFromContext(ctx), "ok"
	defer span.End()
	if r.Err != nil {
		result = "error"
		span.SetStatus(codes.Error, r.Err.Error())
	}
	labels := append(m.labels(r.Kept.Namespace), attribute.String("result", result))
	m.telemetry.passDuration.Record(ctx, r.Took.Seconds(), metric.WithAttributes(labels...))
	return nil
}
