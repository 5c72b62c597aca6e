package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/reconcile"
)

// Measure returns f with each pass timed and traced.
func (t *Telemetry) Measure(function string, f reconcile.Function) reconcile.Function {
	return measuredFunction{telemetry: t, name: function, function: f}
}

type measuredFunction struct {
	telemetry *Telemetry
	name      string
	function  reconcile.Function
}

func (m measuredFunction) Run(ctx context.Context, scope reconcile.Scope) (time.Time, error) {
	functionLabel := attribute.String("function", m.name)
	scopeLabel := attribute.String("scope", "narrow")
	if scope.IsSweep() {
		scopeLabel = attribute.String("scope", "sweep")
	}
	ctx, span := m.telemetry.tracer.Start(ctx, m.name+" pass", trace.WithAttributes(functionLabel, scopeLabel))
	defer span.End()
	if traceID := span.SpanContext().TraceID(); traceID.IsValid() {
		log := logging.FromContext(ctx).With("traceID", traceID.String())
		ctx = logging.WithLogger(ctx, log)
	}

	start := time.Now()
	next, err := m.function.Run(ctx, scope)
	elapsed := time.Since(start)

	resultLabel := attribute.String("result", "ok")
	if err != nil {
		resultLabel = attribute.String("result", "error")
		span.SetStatus(codes.Error, err.Error())
	}
	labels := metric.WithAttributes(functionLabel, scopeLabel, resultLabel)
	m.telemetry.passDuration.Record(ctx, elapsed.Seconds(), labels)
	return next, err
}
