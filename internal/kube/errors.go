package kube

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ErrUnavailable marks errors that say nothing about the object: the server
// could not be reached, or would not look. The event is worth retrying as it is.
var ErrUnavailable = errors.New("the API server is unavailable")

// IsUnavailable reports whether err is such an error.
func IsUnavailable(err error) bool { return errors.Is(err, ErrUnavailable) }

// ErrChanged is for a caller that finds out by itself that what it read is out of date.
var ErrChanged = errors.New("it has changed since it was read")

// IsStale reports whether an object changed or went since it was read, so that the caller should read and decide again.
func IsStale(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || errors.Is(err, ErrChanged)
}

// IgnoreNotFound returns err unless it says that the object does not exist.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func classify(err error) error {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		switch status.Status().Code {
		case http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		default:
			// That includes 500, which is how one object's broken webhook shows.
			return err
		}
	}
	if err == nil {
		return nil
	}
	var request *url.Error
	if errors.As(err, &request) {
		err = request.Err // the URL would make one outage read differently each time
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
