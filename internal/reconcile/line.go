package reconcile

import (
	"context"
	"sync"
	"sync/atomic"
)

// These are how many namespaces a line starts without waiting for a turn.
const (
	mostAtWork = 256
	// mostRecording is lower, since those namespaces all wait for the same turns anyway.
	mostRecording = 64
)

// A line starts one step for each namespace, in the order in which they join it.
// A namespace that stands in line takes far less memory than one that has started and waits for its turns.
type line struct {
	steps  chan func()
	atWork atomic.Int64
	ended  sync.WaitGroup
}

// newLine returns a line with room for that many steps. Its end must be called.
func (p *Pass) newLine(ctx context.Context, who string, room int, mostAtOnce int64) *line {
	l := &line{steps: make(chan func(), room)}
	awaitTurn := p.turnOf(ctx, who)
	l.ended.Go(func() {
		for step := range l.steps {
			// Namespaces that hang give up their turns, so they cannot stop the line.
			if l.atWork.Load() >= mostAtOnce {
				endTurn := awaitTurn()
				endTurn()
			}
			if ctx.Err() != nil {
				step() // it can wait for nothing now, and thousands would start at once
				continue
			}
			l.start(step)
		}
	})
	return l
}

// start returns when the step is running. Until then it takes no turns, and the line would find them all free.
func (l *line) start(step func()) {
	l.atWork.Add(1)
	running := make(chan struct{})
	l.ended.Go(func() {
		defer l.atWork.Add(-1)
		close(running)
		step()
	})
	<-running
}

// join never waits.
func (l *line) join(step func()) {
	l.steps <- step
}

// end waits for all the steps that have joined.
func (l *line) end() {
	close(l.steps)
	l.ended.Wait()
}
