package alarm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

func oneOf[T any](r *rand.Rand, choices ...T) T {
	return choices[r.IntN(len(choices))]
}

// nearABoundary returns a time within minutes of the end of a year, a month (a leap February too), a day or an hour.
func nearABoundary(r *rand.Rand) time.Time {
	boundary := oneOf(r,
		time.Date(2027+r.IntN(8), 1, 1, 0, 0, 0, 0, time.UTC),
		time.Date(2027+r.IntN(8), time.Month(1+r.IntN(12)), 1, 0, 0, 0, 0, time.UTC),
		time.Date(2028, 2, 29+r.IntN(2), 0, 0, 0, 0, time.UTC),
		time.Date(2027, 3, r.IntN(28), r.IntN(24), 0, 0, 0, time.UTC),
	)
	return boundary.Add(time.Duration(r.IntN(400)-200) * time.Second)
}

func TestRingsBeforeAndAgainAfterAnyDueTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		due := nearABoundary(r)
		lead := oneOf(r, time.Second, 10*time.Second, 10*time.Second, 5*time.Minute)
		longestWait := oneOf(r, time.Minute, time.Hour, 20000*time.Hour)
		now := due.Add(-time.Duration(r.Int64N(int64(longestWait))))

		s, _ := setting{}.adjust(change{op: set, agenda: reconcile.Agenda{{Time: due}}}, now, lead)

		description := fmt.Sprintf("due %v, now %v: %q", due, now, s.schedule)
		firstRing := due.Add(-lead)
		if soonest := now.Add(notice); firstRing.Before(soonest) {
			firstRing = soonest.Add(time.Second - 1).Truncate(time.Second)
		}
		for i := range 3 {
			ring := firstRing.Add(time.Duration(i) * time.Minute)
			if !nextRing(s.schedule, ring.Add(-time.Second)).Equal(ring) {
				t.Fatalf("%s does not ring at %v", description, ring)
			}
		}
		afterDue := nextRing(s.schedule, due)
		if afterDue.IsZero() || afterDue.Sub(due) > time.Minute {
			t.Fatalf("%s first rings after the due time at %v", description, afterDue)
		}
		again, postponed := s.adjust(change{op: set, agenda: reconcile.Agenda{{Time: due}}}, now, lead)
		if !again.equal(s) || postponed {
			t.Fatalf("%s becomes %q when it is set again", description, again.schedule)
		}
	}
}

// at returns a time on 6 May 2027, or zero for the empty text.
func at(clock string) time.Time {
	t, _ := time.Parse(time.DateTime, "2027-05-06 "+clock)
	return t
}

func TestAdjust(t *testing.T) {
	current := setting{agenda: reconcile.Agenda{{Time: at("12:10:00")}}, schedule: "50 9,10,11 12 6 5 *"}
	cases := []struct {
		name      string
		op        operation
		now, due  string
		want      setting
		postponed bool
	}{
		{
			name: "a sweep finds the same",
			op:   set, now: "08:00:00", due: "12:10:00",
			want: current,
		},
		{
			name: "the ring itself writes nothing",
			op:   set, now: "12:09:51", due: "12:10:00",
			want: current,
		},
		{
			name: "a sweep moves it back",
			op:   set, now: "12:10:00", due: "13:10:00",
			want: setting{agenda: reconcile.Agenda{{Time: at("13:10:00")}}, schedule: "50 9,10,11 13 6 5 *"}, postponed: true,
		},
		{
			name: "a sweep silences it",
			op:   set, now: "12:10:00", due: "",
			want: setting{schedule: never}, postponed: true,
		},
		{
			name: "a ring that comes as soon as it can postpones nothing",
			op:   set, now: "12:10:00", due: "12:10:02",
			want: setting{agenda: reconcile.Agenda{{Time: at("12:10:02")}}, schedule: "5 10,11,12 12 6 5 *"},
		},
		{
			name: "a narrow pass cannot move it back",
			op:   advance, now: "08:00:00", due: "13:10:00",
			want: current,
		},
		{
			name: "a narrow pass cannot move it past work that is overdue",
			op:   advance, now: "12:10:10", due: "13:10:00",
			want: current,
		},
		{
			name: "a narrow pass brings it forward",
			op:   advance, now: "08:00:00", due: "09:10:00",
			want: setting{agenda: reconcile.Agenda{{Time: at("09:10:00")}}, schedule: "50 9,10,11 9 6 5 *"},
		},
		{
			name: "a narrow pass revives one whose rings were all lost",
			op:   advance, now: "12:30:00", due: "13:10:00",
			want: setting{agenda: current.agenda, schedule: "5 30,31,32 12 6 5 *"},
		},
		{
			name: "an imminent ring is not put off",
			op:   advance, now: "12:09:48", due: "12:09:49",
			want: setting{agenda: reconcile.Agenda{{Time: at("12:09:49")}}, schedule: current.schedule},
		},
		{
			name: "a ping that cannot stay asks for another",
			op:   repeat, now: "12:09:52", due: "12:10:00",
			want: setting{agenda: current.agenda, schedule: "57 9,10,11 12 6 5 *"},
		},
	}
	for _, c := range cases {
		got, postponed := current.adjust(change{op: c.op, agenda: reconcile.Agenda{}.With(time.Time{}, reconcile.Appointment{Time: at(c.due)})}, at(c.now), 10*time.Second)
		if !got.due().Equal(c.want.due()) || got.schedule != c.want.schedule || postponed != c.postponed {
			t.Errorf("%s: got %v, %v; want %v, %v", c.name, got, postponed, c.want, c.postponed)
		}
	}
}

func TestASilentAlarmNeverRings(t *testing.T) {
	if ring := nextRing(never, at("08:00:00")); !ring.IsZero() {
		t.Errorf("it rings at %v", ring)
	}
}

func TestTheAgendaAfterAChange(t *testing.T) {
	in := func(namespace, clock string) reconcile.Appointment {
		return reconcile.Appointment{Time: at(clock), Namespace: namespace}
	}
	shop, mail, sweep := in("shop", "12:00:00"), in("mail", "13:00:00"), in("", "14:00:00")
	shopLater := in("shop", "13:30:00")
	cases := map[string]struct {
		old, want reconcile.Agenda
		change    change
		postponed bool
	}{
		"a narrow pass replaces its own appointment": {
			old: reconcile.Agenda{shop, mail}, want: reconcile.Agenda{mail, shopLater},
			change: change{op: advance, agenda: reconcile.Agenda{shopLater}, kept: shop},
		},
		"one that began too early does not": {
			old: reconcile.Agenda{shop}, want: reconcile.Agenda{shop},
			change: change{op: advance, kept: in("shop", "11:59:59")},
		},
		"what a sweep will find is left out": {
			old: reconcile.Agenda{sweep}, want: reconcile.Agenda{sweep},
			change: change{op: advance, agenda: reconcile.Agenda{in("shop", "15:00:00")}},
		},
		"what a running sweep may have missed is not": {
			old: reconcile.Agenda{in("", "11:59:00")}, want: reconcile.Agenda{in("", "11:59:00"), mail},
			change: change{op: advance, agenda: reconcile.Agenda{mail}},
		},
		"a sweep that has kept an appointment postpones nothing": {
			old: reconcile.Agenda{shop, mail}, want: reconcile.Agenda{mail},
			change: change{op: set, agenda: reconcile.Agenda{mail}, kept: in("", "12:00:00")},
		},
		"a sweep that has missed a new policy must be repeated": {
			old: reconcile.Agenda{mail, shopLater}, want: reconcile.Agenda{mail}, postponed: true,
			change: change{op: set, agenda: reconcile.Agenda{mail}, kept: in("", "12:00:00")},
		},
		"a sweep that has kept a sweep has seen all that was left out for it": {
			old: reconcile.Agenda{in("", "12:00:00")}, want: reconcile.Agenda{mail},
			change: change{op: set, agenda: reconcile.Agenda{mail}, kept: in("", "12:00:00")},
		},
		"one that takes away a later sweep must be repeated, since others were left out for that": {
			old: reconcile.Agenda{sweep}, want: reconcile.Agenda{mail}, postponed: true,
			change: change{op: set, agenda: reconcile.Agenda{mail}, kept: in("", "12:00:00")},
		},
	}
	for name, c := range cases {
		got, postponed := c.change.apply(c.old, at("12:00:00"))
		if !slices.Equal(got, c.want) || postponed != c.postponed {
			t.Errorf("%s: got %v, %v; want %v, %v", name, got, postponed, c.want, c.postponed)
		}
	}
}

func TestADamagedAgendaIsEmptyOrASweep(t *testing.T) {
	due := at("12:10:00")
	named := reconcile.Agenda{{Time: due, Namespace: "shop"}}
	for text, want := range map[string]reconcile.Agenda{
		encodeAgenda(named): named,
		`[{"time": "2027-05-06T12:10:00Z", "kind": "CleanupPolicy", "namespace": "shop", "name": "ttl"}]`: named,
		"[{": nil,
		`[{"time": "2027-05-06T12:10:00Z", "namespace": "../x"}]`: {{Time: due}},
	} {
		var alarm pingSource
		alarm.Annotations = map[string]string{v1alpha1.AnnotationDue: instant.Format(due), v1alpha1.AnnotationAgenda: text}
		if got := alarm.setting(at("08:00:00")).agenda; !slices.Equal(got, want) {
			t.Errorf("%s: got %v; want %v", text, got, want)
		}
	}
}
