package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/host/source"
)

// eventsPerWatch is how many changes from one watch are handled at once.
const eventsPerWatch = 4

// Serve receives events until ctx ends, then shuts down in order.
func (a *App) Serve(ctx context.Context) error {
	ctx, stop := context.WithCancel(logging.WithLogger(ctx, a.Log))
	defer stop()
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

	defer a.serveMetrics().Close()

	var sources sync.WaitGroup
	if a.settings.Embedded {
		a.startSources(ctx, &sources)
	}
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	a.Log.Info("shutting down")
	stop()
	a.Close() // the port stays open meanwhile, to answer 503
	sources.Wait()
	last, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = server.Shutdown(last) // all events have their answer; only idle senders can be left
	return err
}

// serveMetrics only warns if it cannot: the chores matter more than their figures.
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

func (a *App) startSources(ctx context.Context, sources *sync.WaitGroup) {
	// A failed pass has been logged, and has set its timer to try again.
	wake := func(function string, scope chore.Scope) {
		_ = a.Wake(ctx, event.WakeUp{Scope: scope, Function: function})
	}
	sources.Go(func() { source.Heartbeat(ctx, func(scope chore.Scope) { wake("", scope) }) })
	for name, timer := range a.timers {
		sources.Go(func() { timer.Run(ctx, func() { wake(name, chore.Scope{}) }) })
	}
	for watch, names := range a.watchers {
		for _, name := range names {
			busy := make(chan struct{}, eventsPerWatch)
			sources.Go(func() {
				source.Watch(ctx, a.kube, watch, func(scope chore.Scope) {
					busy <- struct{}{}
					sources.Go(func() {
						wake(name, scope)
						<-busy
					})
				})
			})
		}
	}
}
