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

const name = "upkeep"

// Telemetry is the instruments of one process.
type Telemetry struct {
	// Handler serves the metrics to Prometheus.
	Handler http.Handler

	tracer           trace.Tracer
	actions          metric.Int64Counter
	lateness, passes metric.Float64Histogram
	policies         metric.Int64Gauge
	providers        []provider
}

type provider interface{ Shutdown(context.Context) error }

type meterProvider interface {
	metric.MeterProvider
	provider
}

// New sets up the instruments. With an empty endpoint, nothing is sent anywhere.
func New(ctx context.Context, otlpEndpoint, otlpProtocol string) (*Telemetry, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reader, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(semconv.ServiceName(name)), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	options := []sdkmetric.Option{sdkmetric.WithReader(reader), sdkmetric.WithResource(service)}
	endpoint := func(signal string) string {
		if otlpProtocol == metrics.ProtocolGRPC {
			return otlpEndpoint
		}
		return strings.TrimSuffix(otlpEndpoint, "/") + "/v1/" + signal
	}
	var meters meterProvider
	traces := tracing.DefaultConfig()
	if otlpEndpoint == "" {
		meters = sdkmetric.NewMeterProvider(options...)
	} else {
		traces = tracing.Config{Protocol: otlpProtocol, Endpoint: endpoint("traces"), SamplingRate: 1}
		if meters, err = metrics.NewMeterProvider(ctx, metrics.Config{Protocol: otlpProtocol, Endpoint: endpoint("metrics")}, options...); err != nil {
			return nil, fmt.Errorf("setting up OTLP export: %w", err)
		}
	}
	tracers, err := tracing.NewTracerProvider(ctx, traces, sdktrace.WithResource(service))
	if err != nil {
		return nil, fmt.Errorf("setting up OTLP export: %w", err)
	}
	t := &Telemetry{Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), tracer: tracers.Tracer(name), providers: []provider{tracers, meters}}
	return t, t.makeInstruments(meters.Meter(name))
}

// Close exports what is left.
func (t *Telemetry) Close(ctx context.Context) (err error) {
	for _, p := range t.providers {
		err = errors.Join(err, p.Shutdown(ctx))
	}
	return err
}
