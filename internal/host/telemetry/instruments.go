package telemetry

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"upkeep.dev/upkeep/internal/reconcile"
)

func (t *Telemetry) makeInstruments(meter metric.Meter) error {
	var err error
	t.actions, err = meter.Int64Counter("upkeep.actions",
		metric.WithDescription("Objects acted on, and failures, by outcome."))
	if err != nil {
		return err
	}
	t.policies, err = meter.Int64Gauge("upkeep.policies",
		metric.WithDescription("Policies by state, as of the last sweep."))
	if err != nil {
		return err
	}
	t.lateness, err = meter.Float64Histogram("upkeep.lateness",
		metric.WithDescription("Time from a slot to its action."),
		metric.WithUnit("s"),
		metric.WithExplicitBucketBoundaries(.01, .025, .05, .1, .25, 1, 5, 30, 60, 600, 3600))
	if err != nil {
		return err
	}
	t.passDuration, err = meter.Float64Histogram("upkeep.pass.duration",
		metric.WithDescription("Time that a pass took."),
		metric.WithUnit("s"),
		metric.WithExplicitBucketBoundaries(.005, .025, .1, .25, 1, 2.5, 5, 10, 20))
	return err
}

// Count records an outcome and, if it is the action for a slot, how late it was.
func (t *Telemetry) Count(ctx context.Context, function string, o reconcile.Outcome) {
	functionLabel := attribute.String("function", function)
	outcomeLabel := attribute.String("outcome", strings.ToLower(o.Name))
	t.actions.Add(ctx, int64(o.Count), metric.WithAttributes(functionLabel, outcomeLabel))
	if !o.Done.IsZero() {
		lateness := o.Done.Sub(o.Slot)
		t.lateness.Record(ctx, lateness.Seconds(), metric.WithAttributes(functionLabel))
	}
}

// Census records how many policies are in each state.
func (t *Telemetry) Census(ctx context.Context, function string, states map[string]int) {
	functionLabel := attribute.String("function", function)
	for state, count := range states {
		stateLabel := attribute.String("state", state)
		t.policies.Record(ctx, int64(count), metric.WithAttributes(functionLabel, stateLabel))
	}
}
