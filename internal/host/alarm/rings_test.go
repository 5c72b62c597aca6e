package alarm

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestRingsBeforeAndAgainAfterAnyDueTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		// The end of a year, a month (a leap February too), a day or an hour, give or take.
		edge := []time.Time{
			time.Date(2027+r.IntN(8), 1, 1, 0, 0, 0, 0, time.UTC),
			time.Date(2027+r.IntN(8), time.Month(1+r.IntN(12)), 1, 0, 0, 0, 0, time.UTC),
			time.Date(2028, 2, 29+r.IntN(2), 0, 0, 0, 0, time.UTC),
			time.Date(2027, 3, r.IntN(28), r.IntN(24), 0, 0, 0, time.UTC),
		}[r.IntN(4)]
		due := edge.Add(time.Duration(r.IntN(400)-200) * time.Second)
		lead := []time.Duration{time.Second, 10 * time.Second, 10 * time.Second, 5 * time.Minute}[r.IntN(4)]
		now := due.Add(-time.Duration(r.Int64N(int64([]time.Duration{time.Minute, time.Hour, 20000 * time.Hour}[r.IntN(3)]))))

		s, _ := setting{}.adjust(set, due, now, lead)
		want := due.Add(-lead)
		if soonest := now.Add(notice); want.Before(soonest) {
			want = soonest.Add(time.Second - 1).Truncate(time.Second)
		}
		for i := range 3 {
			if ring := want.Add(time.Duration(i) * time.Minute); !s.nextRing(ring.Add(-time.Second)).Equal(ring) {
				t.Fatalf("due %v, now %v: %q does not ring at %v", due, now, s.schedule, ring)
			}
		}
		if after := s.nextRing(due); after.IsZero() || after.Sub(due) > time.Minute {
			t.Fatalf("due %v, now %v: %q next rings at %v, and after the due time at %v", due, now, s.schedule, s.nextRing(now), after)
		}
		if again, postponed := s.adjust(set, due, now, lead); again != s || postponed {
			t.Fatalf("due %v, now %v: setting %q again gives %q", due, now, s.schedule, again.schedule)
		}
	}
}

func TestAdjust(t *testing.T) {
	at := func(clock string) time.Time {
		t, _ := time.Parse(time.DateTime, "2027-05-06 "+clock)
		return t
	}
	noon := setting{at("12:10:00"), "50 9,10,11 12 6 5 *"}
	for _, c := range []struct {
		name      string
		move      move
		now, due  string
		want      setting
		postponed bool
	}{
		{"a sweep finds the same", set, "08:00:00", "12:10:00", noon, false},
		{"the ring itself writes nothing", set, "12:09:51", "12:10:00", noon, false},
		{"a sweep moves it back", set, "12:10:00", "13:10:00", setting{at("13:10:00"), "50 9,10,11 13 6 5 *"}, true},
		{"a sweep silences it", set, "12:10:00", "", setting{schedule: never}, true},
		{"a ring that soon misses nobody", set, "12:10:00", "12:10:02", setting{at("12:10:02"), "5 10,11,12 12 6 5 *"}, false},
		{"a narrow pass cannot move it back", advance, "08:00:00", "13:10:00", noon, false},
		{"nor past work that is overdue", advance, "12:10:10", "13:10:00", noon, false},
		{"but brings it forward", advance, "08:00:00", "09:10:00", setting{at("09:10:00"), "50 9,10,11 9 6 5 *"}, false},
		{"and revives one whose rings were all lost", advance, "12:30:00", "13:10:00", setting{noon.due, "5 30,31,32 12 6 5 *"}, false},
		{"an imminent ring is not put off", advance, "12:09:48", "12:09:49", setting{at("12:09:49"), noon.schedule}, false},
		{"a ping that cannot stay asks for another", repeat, "12:09:52", "12:10:00", setting{noon.due, "57 9,10,11 12 6 5 *"}, false},
	} {
		if got, postponed := noon.adjust(c.move, at(c.due), at(c.now), 10*time.Second); got != c.want || postponed != c.postponed {
			t.Errorf("%s: got %v, %v; want %v, %v", c.name, got, postponed, c.want, c.postponed)
		}
	}
	if ring := (setting{schedule: never}).nextRing(at("08:00:00")); !ring.IsZero() {
		t.Errorf("a silent alarm rings at %v", ring)
	}
}
