package reconcile

import "time"

// NextPoll returns when to look again at something that has been going on since then: after 5 s,
// then at doubling intervals up to longest. Passes in between agree on it, and so change no status.
func NextPoll(since, now time.Time, longest time.Duration) time.Time {
	for wait := 5 * time.Second; wait < longest; wait *= 2 {
		if at := since.Add(wait); at.After(now) {
			return at
		}
	}
	return NextMultiple(now, longest)
}

// NextMultiple returns the first time after now that is a whole multiple of period.
func NextMultiple(now time.Time, period time.Duration) time.Time {
	return now.Truncate(period).Add(period)
}

// storable returns t, or zero if it is past the year 9999, which neither a status nor an alarm can hold.
func storable(t time.Time) time.Time {
	if t.UTC().Year() > 9999 {
		return time.Time{}
	}
	return t
}
