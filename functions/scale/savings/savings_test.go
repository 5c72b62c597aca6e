package savings

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// hour counts from the start of 4 January 2027.
func hour(n int) time.Time {
	return time.Date(2027, 1, 4, n, 0, 0, 0, time.UTC)
}

// freed is a change that came no earlier than at, and was found at now.
func freed(replicas int64, at, now int) Change {
	return Change{Freed: v1alpha1.Freed{Replicas: replicas}, At: hour(at), Now: hour(now)}
}

func TestReplicaHoursByDay(t *testing.T) {
	for name, c := range map[string]struct {
		changes []Change
		until   int
		want    map[string]float64
	}{
		"a night is split at midnight": {
			[]Change{freed(3, 20, 20), freed(0, 32, 32)}, 40, map[string]float64{"2027-01-04": 12, "2027-01-05": 24},
		},
		"what is still freed counts up to now": {[]Change{freed(3, 20, 20)}, 22, map[string]float64{"2027-01-04": 6}},
		"a repeated write counts nothing twice": {
			[]Change{freed(3, 20, 20), freed(0, 22, 22), freed(0, 22, 22)}, 23, map[string]float64{"2027-01-04": 6},
		},
		"nor does a slow clock": {
			[]Change{freed(3, 20, 20), freed(3, 22, 22), freed(3, 21, 21)}, 23, map[string]float64{"2027-01-04": 9},
		},
		"while it is not known when, the lesser counts": {
			[]Change{freed(3, 10, 10), freed(1, 12, 15)}, 15, map[string]float64{"2027-01-04": 9},
		},
		"a raise is negative":  {[]Change{freed(-2, 10, 10), freed(0, 12, 12)}, 15, map[string]float64{"2027-01-04": -4}},
		"old days are dropped": {[]Change{freed(3, 20, 20), freed(0, 22, 22)}, KeptDays * 24, nil},
	} {
		var status *v1alpha1.Savings
		for _, change := range c.changes {
			status = Record(status, change)
		}
		got := map[string]float64{}
		for _, day := range DaysUpTo(status, hour(c.until)) {
			got[day.Date] = day.ReplicaHours
		}
		if diff := cmp.Diff(c.want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
