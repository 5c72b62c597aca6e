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

// queue delivers records to one destination, so that a dead one holds up no other.
type queue struct {
	to      string
	jobs    chan func()
	send    func(context.Context, *record) error
	workers sync.WaitGroup
}

func newQueue(to string, send func(context.Context, *record) error) *queue {
	q := &queue{to: to, jobs: make(chan func(), queueLength), send: send}
	for range queueWorkers {
		q.workers.Go(func() {
			for job := range q.jobs {
				job()
			}
		})
	}
	return q
}

func (q *queue) add(ctx context.Context, rec *record) {
	log := logging.FromContext(ctx)
	job := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendLimit)
		defer cancel()
		if err := q.send(ctx, rec); err != nil {
			log.Warnw("a report was not delivered", "to", q.to, "error", err)
		}
	}
	select {
	case q.jobs <- job:
	default:
		log.Warnw("a report was dropped, because too many are waiting", "to", q.to)
	}
}

func (q *queue) close(ctx context.Context) {
	close(q.jobs)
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
