package kube

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ErrUnavailable marks errors that say nothing about the object: the server could not be
// reached, or would not look. Client.IsServing tells whether that goes for other objects too.
var ErrUnavailable = errors.New("the API server is unavailable")

// ErrChanged is for a caller that finds out by itself that what it read is out of date.
var ErrChanged = errors.New("it has changed since it was read")

var unavailableCodes = []int32{
	http.StatusUnauthorized,
	http.StatusTooManyRequests,
	http.StatusBadGateway,
	http.StatusServiceUnavailable,
	http.StatusGatewayTimeout,
	// 500 is not among them, since it is how one object's broken webhook shows.
}

// IsUnavailable reports whether err is marked with ErrUnavailable.
func IsUnavailable(err error) bool {
	return errors.Is(err, ErrUnavailable)
}

// IsStale reports whether an object changed or went since it was read, so that the caller should read it again.
func IsStale(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || errors.Is(err, ErrChanged)
}

// IsRefusedByAdmissionPolicy tells such a refusal, which lists its causes, from one for lack of a right.
func IsRefusedByAdmissionPolicy(err error) bool {
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && apierrors.IsForbidden(err) && answer.Status().Details != nil && len(answer.Status().Details.Causes) > 0
}

// IgnoreNotFound returns err unless it says that the object does not exist.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// classify marks a request's error with ErrUnavailable where that applies.
func classify(err error) error {
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	// Only its words tell a webhook's refusal from a real conflict, which the caller would try again for good.
	if answered && IsStale(err) && strings.HasPrefix(answer.Status().Message, "admission webhook ") {
		return errors.New(answer.Status().Message)
	}
	if answered && !slices.Contains(unavailableCodes, answer.Status().Code) {
		return err
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL would make one outage read differently each time
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
