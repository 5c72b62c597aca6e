package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A model is a schedule as plain lists, so that the search below shares no code with the package.
type model struct {
	seconds, minutes, hours, weekdays []int
	excluded                          string
	zone                              *time.Location
}

func pick(r *rand.Rand, size int, likely ...int) []int {
	if r.IntN(4) == 0 {
		return r.Perm(size)
	}
	return []int{r.IntN(size), likely[r.IntN(len(likely))]}
}

func (m model) String() string {
	list := func(values []int) string {
		var words []string
		for _, v := range values {
			words = append(words, strconv.Itoa(v))
		}
		return strings.Join(words, ",")
	}
	return fmt.Sprintf("%s %s %s * * %s", list(m.seconds), list(m.minutes), list(m.hours), list(m.weekdays))
}

func (m model) matches(wall int64) bool {
	return slices.Contains(m.seconds, int(wall%60)) && slices.Contains(m.minutes, int(wall/60%60)) &&
		slices.Contains(m.hours, int(wall/3600%24)) && slices.Contains(m.weekdays, int(wall/86400+4)%7)
}

// slots watches a clock in the zone second by second.
func (m model) slots(from, to int64) (slots []int64) {
	var highest int64
	for t := from; t < to; t++ {
		local := time.Unix(t, 0).In(m.zone)
		_, offset := local.Zone()
		wall := t + int64(offset)
		if t == from {
			highest = wall - 1
		}
		fires := len(m.hours) == 24 && m.matches(wall)
		for ; highest < wall; highest++ {
			fires = fires || len(m.hours) < 24 && m.matches(highest+1)
		}
		if fires && local.Format(time.DateOnly) != m.excluded {
			slots = append(slots, t)
		}
	}
	return slots
}

func TestAgainstSecondBySecondSearch(t *testing.T) {
	changes := []struct{ zone, near string }{
		{"Europe/Berlin", "2027-03-28"}, {"Europe/Berlin", "2027-10-31"},
		{"America/New_York", "2041-03-10"}, {"America/New_York", "2041-11-03"},
		{"Australia/Lord_Howe", "2027-04-04"}, {"Australia/Lord_Howe", "2027-10-03"}, // by half an hour
		{"America/Havana", "2027-03-14"}, {"America/Havana", "2027-11-07"}, // at midnight
		{"America/Santiago", "2027-04-04"}, {"Pacific/Apia", "2011-12-30"}, // a whole day skipped
	}
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		change := changes[int(seed)%len(changes)]
		middle := at(change.near + " 00:00:00")
		m := model{
			seconds: pick(r, 60, 0, 59), minutes: pick(r, 60, 0, 30, 59), hours: pick(r, 24, 0, 1, 2, 3, 23),
			weekdays: r.Perm(7)[:5+r.IntN(3)], excluded: middle.AddDate(0, 0, r.IntN(6)-1).Format(time.DateOnly),
		}
		s, err := build(m.String(), change.zone, m.excluded)
		if err != nil {
			t.Fatal(err)
		}
		m.zone = s.zone
		slots := m.slots(middle.Unix()-36*3600, middle.Unix()+48*3600)
		for i := 1; i < len(slots); i++ {
			before, after := slots[i-1], slots[i]
			if after-before < 60 && r.IntN(50) > 0 {
				continue
			}
			for _, now := range []int64{before, before + r.Int64N(after-before), after - 1} {
				now := time.Unix(now, r.Int64N(1e9))
				if latest, next := s.Latest(now), s.Next(now); latest.Unix() != before || next.Unix() != after {
					t.Fatalf("seed %d: %q in %s less %s, at %v: latest %v, next %v; want %v, %v", seed, m, change.zone, m.excluded,
						now.UTC(), latest, next, time.Unix(before, 0).UTC(), time.Unix(after, 0).UTC())
				}
			}
		}
	}
}
