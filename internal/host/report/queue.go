package report

import (
	"context"
	"sync"
	"time"

	"knative.dev/pkg/logging"
)

const (
	queueLength  = 10_000
	queueWorkers = 4
	sendLimit    = 5 * time.Second
)

// A sendFunc delivers one record.
type sendFunc func(context.Context, *record) error

// A queue delivers records to one destination. Each has its own, so that a dead one holds up no other.
type queue struct {
	destination string
	send        sendFunc
	waiting     chan delivery
	workers     sync.WaitGroup
}

// A delivery is a record with the context of the pass that reported it, which has its logger and its trace.
type delivery struct {
	ctx    context.Context
	record *record
}

func newQueue(destination string, send sendFunc) *queue {
	q := &queue{destination: destination, send: send, waiting: make(chan delivery, queueLength)}
	for range queueWorkers {
		q.workers.Go(func() {
			for next := range q.waiting {
				q.deliver(next.ctx, next.record)
			}
		})
	}
	return q
}

// add never blocks: it drops the record if the queue is full.
func (q *queue) add(ctx context.Context, rec *record) {
	// The pass may well end before the record is sent, and that must not cancel the delivery.
	ctx = context.WithoutCancel(ctx)
	select {
	case q.waiting <- delivery{ctx: ctx, record: rec}:
	default:
		logging.FromContext(ctx).Warnw("a report was dropped, because too many are waiting", "to", q.destination)
	}
}

func (q *queue) deliver(ctx context.Context, rec *record) {
	ctx, cancel := context.WithTimeout(ctx, sendLimit)
	defer cancel()
	if err := q.send(ctx, rec); err != nil {
		logging.FromContext(ctx).Warnw("a report was not delivered", "to", q.destination, "error", err)
	}
}

// close waits until the records that are queued have been delivered, or ctx ends.
func (q *queue) close(ctx context.Context) {
	close(q.waiting)
	drained := make(chan struct{})
	go func() {
		q.workers.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-ctx.Done():
	}
}
