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

// A clockModel is a schedule as plain lists, so that its search shares no code with the package.
type clockModel struct {
	seconds, minutes, hours, weekdays []int
	excludedDate                      string
	zone                              *time.Location
}

// randomValues returns all the values below size, or else a random one and one of the likely ones.
func randomValues(r *rand.Rand, size int, likely ...int) []int {
	if r.IntN(4) == 0 {
		return r.Perm(size)
	}
	return []int{r.IntN(size), oneOf(r, likely...)}
}

func oneOf[T any](r *rand.Rand, choices ...T) T {
	return choices[r.IntN(len(choices))]
}

func cronList(values []int) string {
	var words []string
	for _, value := range values {
		words = append(words, strconv.Itoa(value))
	}
	return strings.Join(words, ",")
}

func (m clockModel) String() string {
	return fmt.Sprintf("%s %s %s * * %s",
		cronList(m.seconds), cronList(m.minutes), cronList(m.hours), cronList(m.weekdays))
}

// matches takes a wall time as seconds since 1970, which began on a Thursday.
func (m clockModel) matches(wall int64) bool {
	return slices.Contains(m.seconds, int(wall%60)) &&
		slices.Contains(m.minutes, int(wall/60%60)) &&
		slices.Contains(m.hours, int(wall/3600%24)) &&
		slices.Contains(m.weekdays, (int(wall/86400)+int(time.Thursday))%7)
}

// firesAt goes by the day of the wall time, wherever a gap may move it.
func (m clockModel) firesAt(wall int64) bool {
	return m.matches(wall) && time.Unix(wall, 0).UTC().Format(time.DateOnly) != m.excludedDate
}

// slots watches a clock in the zone second by second, between two Unix times.
func (m clockModel) slots(from, to int64) []int64 {
	everyHour := len(m.hours) == 24
	var slots []int64
	var highestWall int64
	for t := from; t < to; t++ {
		local := time.Unix(t, 0).In(m.zone)
		_, offset := local.Zone()
		wall := t + int64(offset)
		if t == from {
			highestWall = wall - 1
		}
		firstReached := false
		for highestWall < wall {
			highestWall++
			firstReached = firstReached || m.firesAt(highestWall)
		}
		fires := firstReached
		if everyHour {
			fires = m.firesAt(wall)
		}
		if fires {
			slots = append(slots, t)
		}
	}
	return slots
}

func TestAgainstSecondBySecondSearch(t *testing.T) {
	clockChanges := []struct{ zone, date string }{
		{zone: "Europe/Berlin", date: "2027-03-28"},
		{zone: "Europe/Berlin", date: "2027-10-31"},
		{zone: "America/New_York", date: "2041-03-10"},
		{zone: "America/New_York", date: "2041-11-03"},
		// These clocks change by half an hour.
		{zone: "Australia/Lord_Howe", date: "2027-04-04"},
		{zone: "Australia/Lord_Howe", date: "2027-10-03"},
		// These change at midnight.
		{zone: "America/Havana", date: "2027-03-14"},
		{zone: "America/Havana", date: "2027-11-07"},
		{zone: "America/Santiago", date: "2027-04-04"},
		// These skip the last hour of a day.
		{zone: "America/Nuuk", date: "2027-03-27"},
		// These skipped a whole day.
		{zone: "Pacific/Apia", date: "2011-12-30"},
	}
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		change := clockChanges[int(seed)%len(clockChanges)]
		middle := at(change.date + " 00:00:00")
		model := clockModel{
			seconds:      randomValues(r, 60, 0, 59),
			minutes:      randomValues(r, 60, 0, 30, 59),
			hours:        randomValues(r, 24, 0, 1, 2, 3, 23),
			weekdays:     r.Perm(7)[:5+r.IntN(3)],
			excludedDate: middle.AddDate(0, 0, r.IntN(6)-1).Format(time.DateOnly),
		}
		s := mustBuild(t, model.String(), change.zone, model.excludedDate)
		model.zone = s.zone
		slots := model.slots(middle.Unix()-36*3600, middle.Unix()+48*3600)
		description := fmt.Sprintf("seed %d: %q in %s less %s", seed, model, change.zone, model.excludedDate)
		for i := 1; i < len(slots); i++ {
			// Slots that are seconds apart are so many that a sample of them must do.
			if slots[i]-slots[i-1] < 60 && r.IntN(50) > 0 {
				continue
			}
			if err := checkNeighbours(r, s, slots[i-1], slots[i]); err != nil {
				t.Fatalf("%s: %v", description, err)
			}
		}
	}
}

// checkNeighbours checks that two Unix times are slots with no other between them.
func checkNeighbours(r *rand.Rand, s *Schedule, before, after int64) error {
	for _, second := range []int64{before, before + r.Int64N(after-before), after - 1} {
		now := time.Unix(second, r.Int64N(1e9)).UTC()
		if latest := s.Latest(now); latest.Unix() != before {
			return fmt.Errorf("at %v the latest slot is %v; want %v", now, latest, time.Unix(before, 0).UTC())
		}
		if next := s.Next(now); next.Unix() != after {
			return fmt.Errorf("at %v the next slot is %v; want %v", now, next, time.Unix(after, 0).UTC())
		}
	}
	return nil
}
