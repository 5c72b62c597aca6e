package kube

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls do for every item, in order, as many at once as the client has requests in flight.
// An error stops nothing: the first is returned when all are done.
//
// If do panics, so does Each, in the caller's goroutine, where the panic can be recovered.
// In a goroutine of its own it would end the process.
func Each[T any](c *Client, items []T, do func(T) error) error {
	return each(c, len(items), func(i int) error { return do(items[i]) })
}

// Map calls do for every item as Each does, and returns the results in the order of the items.
func Map[T, R any](c *Client, items []T, do func(T) R) []R {
	results := make([]R, len(items))
	_ = each(c, len(items), func(i int) error {
		results[i] = do(items[i])
		return nil
	})
	return results
}

func each(c *Client, count int, do func(int) error) error {
	var workers errgroup.Group
	workers.SetLimit(c.Concurrency)
	var firstPanic atomic.Pointer[string]
	for i := range count {
		workers.Go(func() error {
			defer func() {
				if cause := recover(); cause != nil {
					firstPanic.CompareAndSwap(nil, new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
				}
			}()
			return do(i)
		})
	}
	err := workers.Wait()
	if cause := firstPanic.Load(); cause != nil {
		panic(*cause)
	}
	return err
}
