package policy

import (
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	firstDelay   = 15 * time.Second
	longestDelay = 10 * time.Minute
)

// Delay is the wait after that many failures in a row.
func Delay(failures int32) time.Duration {
	return min(firstDelay<<min(max(failures-1, 0), 10), longestDelay)
}

// BackingOff reports whether work that failed must still wait. A new spec ends the wait.
func BackingOff(p Policy, now time.Time) bool {
	s := p.Common()
	return s.Retry != nil && s.ObservedGeneration == p.GetGeneration() && now.Before(s.Retry.Time.Time)
}

// BackOff returns the retry state after a pass that failed. During a wait it
// stays as it is, so that the events from our own status writes come to rest;
// but work that was tried meanwhile, and failed, joins the wait.
func BackOff(p Policy, tried bool, now time.Time) *v1alpha1.Retry {
	s := p.Common()
	if BackingOff(p, now) {
		retry := *s.Retry
		if tried {
			retry.LastTime = *instant.ToAPI(now)
		}
		return &retry
	}
	attempts := int32(1)
	if s.Retry != nil && s.ObservedGeneration == p.GetGeneration() {
		attempts += s.Retry.Attempts
	}
	return &v1alpha1.Retry{Attempts: attempts, LastTime: *instant.ToAPI(now), Time: *instant.ToAPI(now.Add(Delay(attempts)))}
}

// RetryTime is when failed work is due again, or zero.
func RetryTime(s *v1alpha1.PolicyStatus) time.Time {
	if s.Retry == nil {
		return time.Time{}
	}
	return s.Retry.Time.UTC()
}
