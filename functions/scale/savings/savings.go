// Package savings keeps the account of what a policy has freed. It has no Kubernetes client, and never reads the clock.
//
// A status holds closed days, and what is being freed since some time. One write moves that time forward and adds
// the hours before it to the days. So no hour can be counted twice, whichever writes are lost or repeated.
//
// Its exports serve the upkeep binary, and are no API for other programs.
package savings

import (
	"math"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// KeptDays is how many days a status holds, today included.
const KeptDays = 35

// A Change is what a pass has found.
type Change struct {
	Freed v1alpha1.Freed
	// At is the earliest time at which it may have come about. It is Now if the pass has made it.
	At, Now time.Time
}

// With adds the change of further targets.
func (c Change) With(more Change) Change {
	return Change{Now: c.Now, At: instant.Latest(c.At, more.At), Freed: Plus(c.Freed, more.Freed)}
}

// Record returns the savings after a change. It does not modify those before.
func Record(before *v1alpha1.Savings, change Change) *v1alpha1.Savings {
	old := CurrentOf(before)
	now := instant.Latest(change.Now.Truncate(time.Second), old.Since.Time) // another copy's clock may be ahead
	at := instant.Earliest(change.At, now)
	if !at.After(old.Since.Time) {
		at = now
	}

	days := closedDays(before)
	days = AddPeriod(days, old.Freed, old.Since.Time, at, now)
	// It is not known when in this time the change came, so only what was freed both before and after it counts.
	days = AddPeriod(days, lesserOf(old.Freed, change.Freed), at, now, now)

	after := &v1alpha1.Savings{Days: days}
	if freed := Rounded(change.Freed); freed != (v1alpha1.Freed{}) {
		after.Current = &v1alpha1.CurrentSavings{Since: metav1.NewTime(now), Freed: freed}
	}
	if len(after.Days) == 0 && after.Current == nil {
		return nil
	}
	return after
}

// CurrentOf returns the zero value if nothing is being freed.
func CurrentOf(s *v1alpha1.Savings) v1alpha1.CurrentSavings {
	if s == nil || s.Current == nil {
		return v1alpha1.CurrentSavings{}
	}
	return *s.Current
}

func closedDays(s *v1alpha1.Savings) []v1alpha1.SavingsDay {
	if s == nil {
		return nil
	}
	return slices.Clone(s.Days)
}

// DaysUpTo returns the last days with all that has been freed by now.
func DaysUpTo(s *v1alpha1.Savings, now time.Time) []v1alpha1.SavingsDay {
	current := CurrentOf(s)
	return AddPeriod(closedDays(s), current.Freed, current.Since.Time, now, now)
}

// AddPeriod adds what was freed between two times to the days, and drops the days that are too old.
func AddPeriod(days []v1alpha1.SavingsDay, freed v1alpha1.Freed, from, until, now time.Time) []v1alpha1.SavingsDay {
	first := FirstOfLast(KeptDays, now)
	days = slices.DeleteFunc(days, func(day v1alpha1.SavingsDay) bool { return day.Date < DateOf(first) })
	if freed == (v1alpha1.Freed{}) {
		return days
	}
	for from = instant.Latest(from, first); from.Before(until); {
		end := instant.Earliest(until, from.Truncate(duration.Day).Add(duration.Day))
		i, isListed := slices.BinarySearchFunc(days, DateOf(from), func(day v1alpha1.SavingsDay, date string) int {
			return strings.Compare(day.Date, date)
		})
		if !isListed {
			days = slices.Insert(days, i, v1alpha1.SavingsDay{Date: DateOf(from)})
		}
		days[i].SavedHours = Sum(days[i].SavedHours, Over(freed, end.Sub(from)))
		from = end
	}
	return days
}

// FirstOfLast returns the start of the first of that many days, the last of which is today.
func FirstOfLast(days int, now time.Time) time.Time {
	return now.UTC().Truncate(duration.Day).AddDate(0, 0, 1-days)
}

// DateOf returns the date of the day that a time counts for.
func DateOf(t time.Time) string {
	return t.UTC().Format(time.DateOnly)
}

// Over returns the hours of what is freed for that long.
func Over(freed v1alpha1.Freed, length time.Duration) v1alpha1.SavedHours {
	hours := length.Hours()
	return v1alpha1.SavedHours{
		ReplicaHours:   float64(freed.Replicas) * hours,
		CPUHours:       freed.CPU * hours,
		MemoryGiBHours: freed.MemoryGiB * hours,
	}
}

// Sum adds up hours.
func Sum(a, b v1alpha1.SavedHours) v1alpha1.SavedHours {
	return v1alpha1.SavedHours{
		ReplicaHours:   round(a.ReplicaHours + b.ReplicaHours),
		CPUHours:       round(a.CPUHours + b.CPUHours),
		MemoryGiBHours: round(a.MemoryGiBHours + b.MemoryGiBHours),
	}
}

// Plus adds up what is freed.
func Plus(a, b v1alpha1.Freed) v1alpha1.Freed {
	return v1alpha1.Freed{Replicas: a.Replicas + b.Replicas, CPU: a.CPU + b.CPU, MemoryGiB: a.MemoryGiB + b.MemoryGiB}
}

// Rounded makes a sum the same in whichever order it was added up.
func Rounded(freed v1alpha1.Freed) v1alpha1.Freed {
	return v1alpha1.Freed{Replicas: freed.Replicas, CPU: round(freed.CPU), MemoryGiB: round(freed.MemoryGiB)}
}

// round keeps a status readable. A millionth of an hour is under 4 ms.
func round(value float64) float64 {
	// Adding 0 turns -0 into 0.
	return math.Round(value*1e6)/1e6 + 0
}

func lesserOf(a, b v1alpha1.Freed) v1alpha1.Freed {
	return v1alpha1.Freed{
		Replicas:  NearerZero(a.Replicas, b.Replicas),
		CPU:       NearerZero(a.CPU, b.CPU),
		MemoryGiB: NearerZero(a.MemoryGiB, b.MemoryGiB),
	}
}

// NearerZero returns as much as two amounts have in common. That is 0 if one is freed and the other added.
func NearerZero[N int64 | float64](a, b N) N {
	return max(min(a, b), 0) + min(max(a, b), 0)
}
