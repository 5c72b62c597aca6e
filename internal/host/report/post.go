package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	"knative.dev/pkg/logging"
)

const (
	// patience is how long a destination that is busy or down is tried for one request.
	patience = 10 * time.Minute
	// longestPause is short, so that a process which is ending still gets some attempts.
	longestPause = 4 * time.Second
	// attemptsAfterAFault are few, because a 500 may be about that very request, and the others are waiting.
	attemptsAfterAFault = 3
)

// These mark the errors of post after which another attempt may succeed.
var (
	errUnavailable = errors.New("it is unavailable")
	errFault       = errors.New("it has a fault")
)

var unavailableCodes = []int{
	http.StatusRequestTimeout, http.StatusTooManyRequests,
	http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// post sends a request that must be accepted. Its error leaves out the URL, which may be a secret.
func post(client *http.Client, request *http.Request) error {
	reply, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errUnavailable, err)
	}
	defer reply.Body.Close()
	// The connection can be used again only if the body has been read.
	_, _ = io.CopyN(io.Discard, reply.Body, 4096)

	switch code := reply.StatusCode; {
	case code >= 200 && code < 300:
		return nil
	case slices.Contains(unavailableCodes, code):
		err := fmt.Errorf("%w: it replied %s", errUnavailable, reply.Status)
		if seconds, _ := strconv.ParseInt(reply.Header.Get("Retry-After"), 10, 32); seconds > 0 {
			return fmt.Errorf("%w; %w", err, backoff.RetryAfter(int(seconds)))
		}
		return err
	case code >= 500:
		return fmt.Errorf("%w: it replied %s", errFault, reply.Status)
	}
	return fmt.Errorf("it replied %s", reply.Status)
}

// retry makes an attempt again for as long as its error may pass. It waits longer each time, or as Retry-After says.
func retry(ctx context.Context, attempt func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = longestPause
	faults, hasWarned := 0, false
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := attempt()
		if errors.Is(err, errFault) {
			faults++
		}
		mayPass := errors.Is(err, errUnavailable) || errors.Is(err, errFault) && faults < attemptsAfterAFault
		if !mayPass {
			return struct{}{}, backoff.Permanent(err)
		}
		if !hasWarned {
			hasWarned = true
			logging.FromContext(ctx).Warnw("a report was not accepted, and will be sent again", "error", err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience))
	return err
}
