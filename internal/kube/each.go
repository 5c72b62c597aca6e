package kube

import "golang.org/x/sync/errgroup"

// Each calls do for every item, as many at once as the client has requests in
// flight. An error stops nothing: the first is returned when all are done.
func Each[T any](c *Client, items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(c.Concurrency)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}
