package testbed

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// Poll calls check until it returns nil, and returns its last error if that takes longer than limit.
func Poll(ctx context.Context, limit time.Duration, check func() error) error {
	const longestPause = 100 * time.Millisecond
	deadline := time.Now().Add(limit)
	// The pause starts short and grows slowly, because the benchmark times Upkeep's start with this loop.
	pause := time.Millisecond
	for {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		pause = min(pause*5/4, longestPause)
	}
}

// probe returns an error unless a GET of the URL is answered with 200.
func probe(client *http.Client, url string) error {
	reply, err := client.Get(url)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, reply.Status)
	}
	return nil
}
