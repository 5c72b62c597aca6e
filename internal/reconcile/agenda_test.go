package reconcile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestAnAgendaIsShortAndLosesNoAppointment(t *testing.T) {
	now := time.Date(2027, 5, 6, 12, 0, 0, 0, time.UTC)
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		seconds, oneSweepIn := 1+r.IntN(500), 2+r.IntN(300)
		var agenda Agenda
		var added []Appointment
		for range r.IntN(200) {
			a := Appointment{Time: now.Add(time.Duration(r.IntN(seconds)-3) * time.Second)}
			if r.IntN(oneSweepIn) > 0 {
				a.Namespace = fmt.Sprint("team-", r.IntN(40))
			}
			added = append(added, a)
			agenda = agenda.With(now, a)
		}

		if len(agenda) > longestAgenda || !slices.IsSortedFunc(agenda, func(a, b Appointment) int { return a.Time.Compare(b.Time) }) {
			t.Fatalf("seed %d: the agenda is %v", seed, agenda)
		}
		for _, a := range added {
			// A sweep that is due may have started already, and so cannot stand for a later appointment.
			keeps := func(other Appointment) bool {
				isAtOnce := other == Appointment{Time: now.Add(time.Nanosecond)}
				return isAtOnce || a.IsCoveredBy(other) && (other.Time.After(now) || other.Time.Equal(a.Time))
			}
			if !slices.ContainsFunc(agenda, keeps) {
				t.Fatalf("seed %d: %v is lost from %v", seed, a, agenda)
			}
		}
	}
}
