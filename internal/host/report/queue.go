package report

import (
	"context"
	"sync"
	"time"

	"knative.dev/pkg/logging"
)

const queueLength = 10_000

// A destination is somewhere that records go.
type destination struct {
	name string
	// workers is how many requests it gets at once, and batchSize how many records one of them may have.
	workers, batchSize int
	// takes picks its records. Nil takes all.
	takes func(*record) bool
	send  func(context.Context, []*record) error
}

// oneByOne is a destination that takes each record in a request of its own.
func oneByOne(name string, send func(context.Context, *record) error) destination {
	sendOnly := func(ctx context.Context, batch []*record) error { return send(ctx, batch[0]) }
	return destination{name: name, workers: 4, batchSize: 1, send: sendOnly}
}

// A queue delivers records to one destination. Each has its own, so that a dead one holds up no other.
type queue struct {
	destination
	waiting chan delivery
	running sync.WaitGroup
}

// A delivery is a record with the context of the pass that reported it, which has its logger and its trace.
type delivery struct {
	ctx    context.Context
	record *record
}

func newQueue(to destination) *queue {
	q := &queue{destination: to, waiting: make(chan delivery, queueLength)}
	for range to.workers {
		q.running.Go(func() {
			for next := range q.waiting {
				q.deliver(next)
			}
		})
	}
	return q
}

// add never blocks: it drops the record if the queue is full.
func (q *queue) add(ctx context.Context, rec *record) {
	if q.takes != nil && !q.takes(rec) {
		return
	}
	// The pass may well end before the record is sent, and that must not cancel the delivery.
	ctx = context.WithoutCancel(ctx)
	select {
	case q.waiting <- delivery{ctx: ctx, record: rec}:
	default:
		logging.FromContext(ctx).Warnw("a report was dropped, because too many are waiting", "to", q.name)
	}
}

// attemptLimit is how long one request may take.
const attemptLimit = 5 * time.Second

// deliver sends a record, together with those that come to wait behind it.
func (q *queue) deliver(first delivery) {
	batch := []*record{first.record}
	err := retry(first.ctx, func() error {
		batch = q.fill(batch)
		ctx, cancel := context.WithTimeout(first.ctx, attemptLimit)
		defer cancel()
		return q.send(ctx, batch)
	})
	if err != nil {
		logging.FromContext(first.ctx).Warnw("a report was not delivered", "to", q.name, "count", len(batch), "error", err)
	}
}

// fill adds the records that are waiting now, as far as there is room.
func (q *queue) fill(batch []*record) []*record {
	for len(batch) < q.batchSize {
		select {
		case next, isOpen := <-q.waiting:
			if !isOpen {
				return batch
			}
			batch = append(batch, next.record)
		default:
			return batch
		}
	}
	return batch
}

// close waits until the records that are queued have been delivered, or ctx ends.
func (q *queue) close(ctx context.Context) {
	close(q.waiting)
	drained := make(chan struct{})
	go func() {
		q.running.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-ctx.Done():
		logging.FromContext(ctx).Warnw("the process is ending, and some reports may not have been delivered", "to", q.name)
	}
}
