package reconcile

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	firstDelay   = 15 * time.Second
	longestDelay = 10 * time.Minute

	maxFailingNamespaces = 100
)

// Delay is the wait after that many failures in a row.
func Delay(failures int32) time.Duration {
	doublings := min(max(failures-1, 0), 10)
	return min(firstDelay<<doublings, longestDelay)
}

// IsBackingOff reports whether work that failed must still wait. A new spec ends the wait.
func IsBackingOff(p policy.Policy, now time.Time) bool {
	return IsRetrying(p) && now.Before(p.Common().Retry.Time.Time)
}

// IsRetrying reports whether work has failed under the present spec, and has not been seen to succeed since.
func IsRetrying(p policy.Policy) bool {
	status := p.Common()
	return status.Retry != nil && status.ObservedGeneration == p.GetGeneration()
}

// MustWait reports whether work that has been due since then is among that which the policy is backing off from.
// Work in another namespace, or that became due after the last failure, has not failed, and so need not wait.
func MustWait(p policy.Policy, namespace string, dueSince, now time.Time) bool {
	if failing := p.Common().FailingNamespaces; len(failing) > 0 && !slices.Contains(failing, namespace) {
		return false
	}
	return IsBackingOff(p, now) && !dueSince.After(p.Common().Retry.LastTime.Time)
}

// backOff returns the retry state after a pass that found a fault.
func backOff(p policy.Policy, tried bool, now time.Time) *v1alpha1.Retry {
	if IsBackingOff(p, now) {
		// The wait stays as it is, so that the events from our own status writes come to rest.
		state := *p.Common().Retry
		if tried {
			state.LastTime = *instant.ToAPI(now) // the new work that has failed joins the wait
		}
		return &state
	}
	attempts := int32(1)
	if IsRetrying(p) {
		attempts += p.Common().Retry.Attempts
	}
	return &v1alpha1.Retry{
		Attempts: attempts,
		LastTime: *instant.ToAPI(now),
		Time:     *instant.ToAPI(now.Add(Delay(attempts))),
	}
}

// failingNamespaces returns those in which a cluster-wide policy backs off after this finding, or nil for all.
func failingNamespaces(p policy.Policy, f Finding, now time.Time) []string {
	names := sets.New(f.FailedIn...)
	if IsBackingOff(p, now) {
		if len(p.Common().FailingNamespaces) == 0 {
			return nil
		}
		names.Insert(p.Common().FailingNamespaces...)
	}
	if !policy.IsClusterWide(p) || names.Len() == 0 || names.Len() > maxFailingNamespaces {
		return nil
	}
	return sets.List(names)
}
