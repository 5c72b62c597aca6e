package kube

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/keyed"
)

// slowRequest is how long a request may keep its seat. After that it goes on without one, so that
// a namespace whose writes hang holds up the others no longer than this.
const slowRequest = 250 * time.Millisecond

// A route is the requests of one sort in one namespace. When a webhook hangs, it is one route that fills up.
type route struct {
	namespace string
	kind      schema.GroupKind
	verb      string
	path      string // in place of the rest, for a request that is about no object
}

// requestSeats bounds the requests in flight, and shares them fairly between namespaces.
type requestSeats struct {
	// seats are by namespace.
	seats *keyed.FairLimiter[string]
	// inFlight bounds each route's requests, including the slow ones that have given up their seats.
	inFlight *keyed.Limiter[route]
}

func newRequestSeats(size int) *requestSeats {
	return &requestSeats{
		seats:    keyed.NewFairLimiter[string](size),
		inFlight: keyed.NewLimiter[route](size),
	}
}

// notUrgent stands in for the namespace of the requests that need not be on time. No namespace can have this name.
const notUrgent = "not urgent"

// acquire waits until a request may be sent. The caller must call release when it has ended.
func (s *requestSeats) acquire(ctx context.Context, r route, isNotUrgent bool) (release func(), err error) {
	leaveRoute, err := s.inFlight.Acquire(ctx, r)
	if err != nil {
		return nil, err
	}
	namespace := r.namespace
	if isNotUrgent {
		namespace = notUrgent
	}
	freeSeat, err := s.seats.Acquire(ctx, namespace)
	if err != nil {
		leaveRoute()
		return nil, err
	}
	freeSeat = sync.OnceFunc(freeSeat)
	timer := time.AfterFunc(slowRequest, freeSeat)
	return func() {
		timer.Stop()
		freeSeat()
		leaveRoute()
	}, nil
}
