// Package telemetry holds Upkeep's metrics and traces, and exports them: to
// Prometheus always, and over OTLP where an endpoint is set.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"knative.dev/pkg/observability/metrics"
	"knative.dev/pkg/observability/semconv"
	"knative.dev/pkg/observability/tracing"
)

const serviceName = "upkeep"

// Telemetry is the instruments of one process.
type Telemetry struct {
	// Handler serves the metrics to Prometheus.
	Handler http.Handler

	tracer       trace.Tracer
	actions      metric.Int64Counter
	policies     metric.Int64Gauge
	lateness     metric.Float64Histogram
	passDuration metric.Float64Histogram

	tracers *tracing.TracerProvider
	meters  meterProvider
}

// meterProvider is what OpenTelemetry's provider and Knative's have in common.
type meterProvider interface {
	metric.MeterProvider
	Shutdown(context.Context) error
}

// New sets up the instruments. With an empty endpoint, nothing is sent anywhere.
func New(ctx context.Context, otlpEndpoint, otlpProtocol string) (*Telemetry, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector())
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reader, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(semconv.ServiceName(serviceName)), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}

	otlp := otlpCollector{endpoint: otlpEndpoint, protocol: otlpProtocol}
	meters, err := otlp.newMeterProvider(ctx, sdkmetric.WithReader(reader), sdkmetric.WithResource(service))
	if err != nil {
		return nil, fmt.Errorf("setting up OTLP export: %w", err)
	}
	tracers, err := tracing.NewTracerProvider(ctx, otlp.tracingConfig(), sdktrace.WithResource(service))
	if err != nil {
		return nil, fmt.Errorf("setting up OTLP export: %w", err)
	}

	t := &Telemetry{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		tracer:  tracers.Tracer(serviceName),
		tracers: tracers,
		meters:  meters,
	}
	return t, t.makeInstruments(meters.Meter(serviceName))
}

// Close exports what is left.
func (t *Telemetry) Close(ctx context.Context) error {
	tracesErr := t.tracers.Shutdown(ctx)
	metricsErr := t.meters.Shutdown(ctx)
	return errors.Join(tracesErr, metricsErr)
}

// An otlpCollector is where traces and metrics are sent. With an empty endpoint, there is none.
type otlpCollector struct{ endpoint, protocol string }

// url returns where "traces" or "metrics" go. Over HTTP each has its own path.
func (c otlpCollector) url(signal string) string {
	if c.protocol == metrics.ProtocolGRPC {
		return c.endpoint
	}
	return strings.TrimSuffix(c.endpoint, "/") + "/v1/" + signal
}

func (c otlpCollector) newMeterProvider(ctx context.Context, options ...sdkmetric.Option) (meterProvider, error) {
	if c.endpoint == "" {
		return sdkmetric.NewMeterProvider(options...), nil
	}
	config := metrics.Config{Protocol: c.protocol, Endpoint: c.url("metrics")}
	return metrics.NewMeterProvider(ctx, config, options...)
}

func (c otlpCollector) tracingConfig() tracing.Config {
	if c.endpoint == "" {
		return tracing.DefaultConfig()
	}
	return tracing.Config{Protocol: c.protocol, Endpoint: c.url("traces"), SamplingRate: 1}
}
