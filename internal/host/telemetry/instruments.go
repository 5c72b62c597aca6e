package telemetry

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/chore"
)

func (t *Telemetry) makeInstruments(m metric.Meter) error {
	seconds := func(name, help string, bounds ...float64) (metric.Float64Histogram, error) {
		return m.Float64Histogram(name, metric.WithUnit("s"), metric.WithDescription(help), metric.WithExplicitBucketBoundaries(bounds...))
	}
	var errs [4]error
	t.actions, errs[0] = m.Int64Counter("upkeep.actions", metric.WithDescription("Objects acted on, and failures, by outcome."))
	t.policies, errs[1] = m.Int64Gauge("upkeep.policies", metric.WithDescription("Policies by state, as of the last sweep."))
	t.lateness, errs[2] = seconds("upkeep.lateness", "Time from a slot to its action.", .01, .025, .05, .1, .25, 1, 5, 30, 60, 600, 3600)
	t.passes, errs[3] = seconds("upkeep.pass.duration", "Time that a pass took.", .005, .025, .1, .25, 1, 2.5, 5, 10, 20)
	return errors.Join(errs[:]...)
}

// Count records an outcome.
func (t *Telemetry) Count(ctx context.Context, function string, o chore.Outcome) {
	by := attribute.String("function", function)
	t.actions.Add(ctx, int64(o.Count), metric.WithAttributes(by, attribute.String("outcome", strings.ToLower(o.Name))))
	if !o.Done.IsZero() {
		t.lateness.Record(ctx, o.Done.Sub(o.Slot).Seconds(), metric.WithAttributes(by))
	}
}

// Census records how many policies are in each state.
func (t *Telemetry) Census(ctx context.Context, function string, states map[string]int) {
	for state, n := range states {
		t.policies.Record(ctx, int64(n), metric.WithAttributes(attribute.String("function", function), attribute.String("state", state)))
	}
}

// Measure returns f with each pass timed and traced.
func (t *Telemetry) Measure(function string, f chore.Function) chore.Function {
	return measured{t, function, f}
}

type measured struct {
	*Telemetry
	name     string
	function chore.Function
}

func (m measured) Run(ctx context.Context, scope chore.Scope) (time.Time, error) {
	width, result := "narrow", "ok"
	if scope.Sweep() {
		width = "sweep"
	}
	by := []attribute.KeyValue{attribute.String("function", m.name), attribute.String("scope", width)}
	ctx, span := m.tracer.Start(ctx, m.name+" pass", trace.WithAttributes(by...))
	defer span.End()
	if id := span.SpanContext().TraceID(); id.IsValid() {
		ctx = logging.WithLogger(ctx, logging.FromContext(ctx).With("traceID", id.String()))
	}
	start := time.Now()
	next, err := m.function.Run(ctx, scope)
	if err != nil {
		result = "error"
		span.SetStatus(codes.Error, err.Error())
	}
	m.passes.Record(ctx, time.Since(start).Seconds(), metric.WithAttributes(append(by, attribute.String("result", result))...))
	return next, err
}
