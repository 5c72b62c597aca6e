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
	// The runtime calls Start while it is already serving.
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
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return err
	}
	a, err := app.New(ctx, settings, config)
	if err == nil {
		f.app.Store(a)
	}
	return err
}

// Handle does what is due. It never replies with an event, which would re-enter the Broker.
func (f *Function) Handle(ctx context.Context, e cloudevents.Event) (*cloudevents.Event, error) {
	wakeUp, known := event.Read(&e)
	if !known {
		return nil, nil
	}
	err := errors.New("the function is not running")
	if a := f.app.Load(); a != nil {
		err = a.Handle(logging.WithLogger(event.Trace(ctx, &e), a.Log), wakeUp)
	}
	if err != nil {
		// A plain error becomes 500, which sources do not retry.
		return nil, cehttp.NewResult(http.StatusServiceUnavailable, "%w", err)
	}
	return nil, nil
}

// Stop lets the running passes end.
func (f *Function) Stop(context.Context) error {
	if a := f.app.Swap(nil); a != nil {
		a.Close()
	}
	return nil
}

// Ready reports whether the function takes events.
func (f *Function) Ready(context.Context) (bool, error) { return f.app.Load() != nil, nil }

// Alive is always true: there is no state that a restart would mend.
func (f *Function) Alive(context.Context) (bool, error) { return true, nil }
