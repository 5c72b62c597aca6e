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
	return EachInTurn(c, items, nil, do)
}

// A Turn waits until an item may start. Its result is called when the item has ended.
type Turn func() (end func())

// EachInTurn is Each with a wait for turn, unless that is nil, before each item gets its goroutine.
func EachInTurn[T any](c *Client, items []T, turn Turn, do func(T) error) error {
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
		endTurn := func() {}
		if turn != nil {
			endTurn = turn()
		}
		workers.Go(func() error {
			defer endTurn()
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
	return MapInTurn(c, items, nil, do)
}

// MapInTurn is to Map what EachInTurn is to Each.
func MapInTurn[T, R any](c *Client, items []T, turn Turn, do func(T) R) []R {
	results := make([]R, len(items))
	positions := make([]int, len(items))
	for i := range positions {
		positions[i] = i
	}
	_ = EachInTurn(c, positions, turn, func(i int) error {
		results[i] = do(items[i])
		return nil
	})
	return results
}
