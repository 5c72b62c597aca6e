package compat

import (
	"context"

	cloudevents "github.com/cloudevents/sdk-go/v2"

	"upkeep.dev/upkeep"
)

// The user docs show no Go name, so all that is pinned is what the `func` runtime calls.
var _ interface {
	Start(context.Context, map[string]string) error
	Handle(context.Context, cloudevents.Event) (*cloudevents.Event, error)
	Stop(context.Context) error
	Ready(context.Context) (bool, error)
	Alive(context.Context) (bool, error)
} = upkeep.New()
