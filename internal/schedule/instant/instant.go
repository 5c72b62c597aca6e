// Package instant compares and converts points in time. Throughout Upkeep, the zero time means "none".
package instant

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Earliest returns the first of the times that are not zero.
func Earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if t.IsZero() {
			continue
		}
		if first.IsZero() || t.Before(first) {
			first = t
		}
	}
	return first
}

// EarliestAfter returns the first of the times that come after now, or zero.
func EarliestAfter(now time.Time, times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if t.After(now) {
			first = Earliest(first, t)
		}
	}
	return first
}

// Latest returns the last of the times.
func Latest(times ...time.Time) time.Time {
	var last time.Time
	for _, t := range times {
		if t.After(last) {
			last = t
		}
	}
	return last
}

// RoundUp returns the first whole second that is not before t.
func RoundUp(t time.Time) time.Time {
	return t.Add(time.Second - 1).Truncate(time.Second).UTC()
}

// Format writes a time as messages and annotations have it.
func Format(t time.Time) string {
	return t.UTC().Format(time.RFC3339)
}

// ToAPI converts to the API's form, which has whole seconds, and nil for zero.
func ToAPI(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return &metav1.Time{Time: t.Truncate(time.Second).UTC()}
}

// OrZero converts from the API's form.
func OrZero(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}
