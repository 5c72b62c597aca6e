package kube

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// longRun is the number of items from which calls of Each share their workers.
const longRun = 250

// workersFor keeps many long runs from each having a full set of workers, which would only wait for slots, and take memory.
func (c *Client) workersFor(items int) int {
	if items <= longRun {
		return c.Concurrency
	}
	return min(max(2*c.Concurrency/int(c.longRuns.Load()), 2), c.Concurrency)
}

// Each calls do for every item, as many at once as the client has requests in flight.
// An error stops nothing: the first is returned when all are done.
//
// If do panics, so does Each, in the caller's goroutine, where the panic can be recovered.
// In a goroutine of its own it would end the process.
func Each[T any](c *Client, items []T, do func(T) error) error {
	if len(items) > longRun {
		c.longRuns.Add(1)
		defer c.longRuns.Add(-1)
	}
	var workers errgroup.Group
	var firstPanic atomic.Pointer[string]
	ended := make(chan struct{}, c.Concurrency)
	running := 0
	for _, item := range items {
		for ; running >= c.workersFor(len(items)); running-- {
			<-ended
		}
		running++
		workers.Go(func() error {
			defer func() { ended <- struct{}{} }()
			defer func() {
				if cause := recover(); cause != nil {
					firstPanic.CompareAndSwap(nil, new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
				}
			}()
			return do(item)
		})
	}
	err := workers.Wait()
	if cause := firstPanic.Load(); cause != nil {
		panic(*cause)
	}
	return err
}

// Map calls do for every item as Each does, and returns the results in the order of the items.
func Map[T, R any](c *Client, items []T, do func(T) R) []R {
	results := make([]R, len(items))
	positions := make([]int, len(items))
	for i := range positions {
		positions[i] = i
	}
	_ = Each(c, positions, func(i int) error {
		results[i] = do(items[i])
		return nil
	})
	return results
}
