package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"knative.dev/pkg/logging"
)

// gcPercent is well below Go's default of 100. A pass mostly waits for the API server, so it has more time to spare than memory.
const gcPercent = 30

// Serve receives events until ctx ends, then shuts down in order.
func (a *App) Serve(ctx context.Context) error {
	ctx, stop := context.WithCancel(logging.WithLogger(ctx, a.Log))
	defer stop()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.settings.ListenAddress)
	if err != nil {
		return fmt.Errorf("%w; choose another LISTEN_ADDRESS", err)
	}
	server := &http.Server{
		Handler:           a.Handler(),
		BaseContext:       func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	a.Log.Infow("listening", "address", listener.Addr().String(), "functions", a.settings.Functions)

	metricsServer := a.serveMetrics()
	defer metricsServer.Close()

	var sources sync.WaitGroup
	if a.settings.Embedded {
		a.startSources(ctx, &sources)
	} else {
		sources.Go(func() { a.CatchUp(ctx) })
	}
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	a.Log.Info("shutting down")
	stop()
	// The port stays open while the running passes end, so that new events get a 503 and are sent again.
	a.Close()
	sources.Wait()
	// Every event has its answer by now, so only idle connections can be left.
	shutdownCtx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = server.Shutdown(shutdownCtx)
	return err
}

// serveMetrics starts the metrics server. If that fails it only warns, because the chores can go on without it.
func (a *App) serveMetrics() *http.Server {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", a.telemetry.Handler)
	server := &http.Server{Addr: a.settings.MetricsAddress, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
			a.Log.Warnw("metrics are not served; choose another UPKEEP_METRICS_ADDRESS", "error", err)
		}
	}()
	return server
}
