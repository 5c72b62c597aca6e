// Package alarm makes sure that a function is woken when its next work is due.
package alarm

import (
	"context"
	"time"
)

// Alarm is one function's wake-up call. Every ring causes a sweep.
type Alarm interface {
	// Set follows a sweep, which saw every policy: it moves the alarm to due, or
	// silences it if due is zero. It reports whether that put a ring off. If so,
	// the caller must look again, since a policy that came after its list may have
	// found the old time early enough.
	Set(ctx context.Context, due time.Time) (postponed bool, err error)
	// Advance follows a narrow pass: it only ever brings the alarm forward.
	Advance(ctx context.Context, due time.Time) error
	// Repeat is Advance for a due time whose ring has been used up.
	Repeat(ctx context.Context, due time.Time) error
}
