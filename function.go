// Package upkeep is Upkeep as one Knative function, for `func deploy`: scale,
// cleanup and backup behind a single Service. The upkeep binary does not use it.
package upkeep

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"k8s.io/client-go/tools/clientcmd"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/host/app"
	"upkeep.dev/upkeep/internal/host/event"
)

// Function has the methods that the `func` runtime looks for.
type Function struct {
	// app is nil unless the function is running. It is atomic because the runtime calls Start while it is serving.
	app atomic.Pointer[app.App]
}

// New returns a function that is not yet started.
func New() *Function { return &Function{} }

// Start connects to the cluster. Settings come from the environment, as the runtime's own do.
func (f *Function) Start(ctx context.Context, _ map[string]string) error {
	settings, err := app.FromEnvironment()
	if err != nil {
		return err
	}
	if len(settings.Functions) == 0 {
		settings.Functions = []string{"scale", "cleanup", "backup"}
	}
	loadingRules := clientcmd.NewDefaultClientConfigLoadingRules()
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loadingRules, nil).ClientConfig()
	if err != nil {
		return err
	}
	started, err := app.New(ctx, settings, config)
	if err != nil {
		return err
	}
	f.app.Store(started)
	// The runtime's context ends with Start, and Stop ends the catching up by closing the host.
	go started.CatchUp(logging.WithLogger(context.WithoutCancel(ctx), started.Log))
	return nil
}

// Handle does what is due. It never replies with an event, which would re-enter the Broker.
func (f *Function) Handle(ctx context.Context, e cloudevents.Event) (*cloudevents.Event, error) {
	wakeUp, known := event.Read(&e)
	if !known {
		return nil, nil
	}
	running := f.app.Load()
	if running == nil {
		return nil, unavailable(errors.New("the function is not running"))
	}
	ctx = event.Trace(ctx, &e)
	ctx = logging.WithLogger(ctx, running.Log)
	if err := running.Handle(ctx, wakeUp); err != nil {
		return nil, unavailable(err)
	}
	return nil, nil
}

// unavailable makes the runtime reply 503. A plain error would become 500, which sources do not retry.
func unavailable(err error) error {
	return cehttp.NewResult(http.StatusServiceUnavailable, "%w", err)
}

// Stop lets the running passes end.
func (f *Function) Stop(context.Context) error {
	if running := f.app.Swap(nil); running != nil {
		running.Close()
	}
	return nil
}

// Ready reports whether the function takes events.
func (f *Function) Ready(context.Context) (bool, error) { return f.app.Load() != nil, nil }

// Alive is always true: there is no state that a restart would mend.
func (f *Function) Alive(context.Context) (bool, error) { return true, nil }
