package alarm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	// notice is what Knative needs to put a changed schedule into effect.
	notice = 5 * time.Second
	// never is 30 February: a PingSource cannot be suspended.
	never = "0 0 0 30 2 *"
)

// adapter parses a schedule as Knative's ping adapter does.
var adapter = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// A setting is the state of an alarm PingSource.
type setting struct {
	due      time.Time // zero when silent
	schedule string
}

// A move is what a caller wants of the alarm; see Alarm.
type move int

const (
	set move = iota
	advance
	repeat
)

// nextRing returns zero if there is none.
func (s setting) nextRing(now time.Time) time.Time {
	parsed, err := adapter.Parse("CRON_TZ=UTC " + s.schedule)
	if err != nil {
		return time.Time{}
	}
	return parsed.Next(now)
}

// adjust returns the setting that the alarm should have, and whether that puts off a ring that someone may count on.
func (s setting) adjust(m move, due, now time.Time, lead time.Duration) (_ setting, postponed bool) {
	if due.IsZero() {
		if m != set {
			return s, false
		}
		return setting{schedule: never}, !s.due.IsZero()
	}
	due = instant.RoundUp(due)
	soonest := instant.RoundUp(now.Add(notice))
	ring := s.nextRing(now)
	inTime := !ring.IsZero() && !ring.After(instant.Latest(due, soonest))
	// The ring has come and gone, but a ping is being held for the due time.
	held := m != repeat && !ring.IsZero() && s.due.After(now) && s.due.Sub(now) <= Hold(lead)
	if m != set && !s.due.IsZero() && s.due.Before(due) {
		due = s.due
	}
	if due.Equal(s.due) && (inTime || held) {
		return s, false
	}
	first := instant.Latest(due.Add(-lead).Truncate(time.Second), soonest)
	if first.Equal(soonest) && !ring.IsZero() && ring.Before(soonest) {
		first = ring // or a stream of changes could keep it five seconds away for ever
	}
	return setting{due, rings(first, due)}, first.After(soonest) && !s.due.IsZero() && s.due.Before(due)
}

// Hold is the longest that a ping waits for a due time. It covers the lead and
// the notice, with room for whole seconds, but must fit in a request.
func Hold(lead time.Duration) time.Duration {
	return min(max(lead, notice)+2*time.Second, 20*time.Second)
}

// rings returns a schedule that rings at first and then every minute: twice at
// least, and until due has passed. Cron can only multiply its fields out, so
// over the end of an hour it rings at a few more times, which does no harm.
func rings(first, due time.Time) string {
	var fields [4][]int
	for i, t := 0, first.UTC(); i < 3 || !t.Add(-time.Minute).After(due); i, t = i+1, t.Add(time.Minute) {
		for f, value := range [4]int{t.Minute(), t.Hour(), t.Day(), int(t.Month())} {
			fields[f] = append(fields[f], value)
		}
	}
	var words []string
	for _, values := range fields {
		var list []string
		for _, v := range slices.Compact(slices.Sorted(slices.Values(values))) {
			list = append(list, strconv.Itoa(v))
		}
		words = append(words, strings.Join(list, ","))
	}
	return fmt.Sprintf("%d %s *", first.Second(), strings.Join(words, " "))
}
