// Package alarm makes sure that a function is woken when its next work is due.
package alarm

import (
	"context"
	"time"
)

// Alarm wakes one function. Every ring causes a sweep, which is a pass over all its policies.
type Alarm interface {
	// Set follows a sweep: it moves the alarm to due, or silences it if due is zero.
	// It reports whether that postponed a ring. If so, the caller must sweep again,
	// because a policy that was created after the sweep read its list may have found
	// the old time early enough, and left the alarm as it was.
	Set(ctx context.Context, due time.Time) (postponed bool, err error)
	// Advance follows a pass that saw only some policies, so it only ever brings the alarm forward.
	Advance(ctx context.Context, due time.Time) error
	// Repeat is like Advance, for a caller that cannot wait until due: it asks for
	// another ring even if the alarm has already rung for that time.
	Repeat(ctx context.Context, due time.Time) error
}

// An operation says which of Alarm's methods was called.
type operation int

const (
	set operation = iota
	advance
	repeat
)

const (
	// notice is how long Knative needs to put a changed schedule into effect.
	notice = 5 * time.Second
	// roundingRoom allows for the due time and the ring each being rounded to a whole second.
	roundingRoom = 2 * time.Second
	// longestHold leaves time in a request for the passes before and after the wait.
	longestHold = 20 * time.Second
)

// Hold is the longest that a ping is held for a due time, given how early alarms ring.
func Hold(lead time.Duration) time.Duration {
	needed := max(lead, notice) + roundingRoom
	return min(needed, longestHold)
}
