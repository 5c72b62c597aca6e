package alarm

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

// never is the schedule of a silent alarm. It names 30 February, because a PingSource cannot be suspended.
const never = "0 0 0 30 2 *"

// spareRings is how many times an alarm rings again, a minute apart, in case a ping is lost.
const spareRings = 2

// knativeParser reads a schedule as Knative's ping adapter does.
var knativeParser = cron.NewParser(
	cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// nextRing returns when a PingSource with that schedule next rings, or zero if it never does.
func nextRing(schedule string, now time.Time) time.Time {
	parsed, err := knativeParser.Parse("CRON_TZ=UTC " + schedule)
	if err != nil {
		return time.Time{}
	}
	return parsed.Next(now)
}

// ringSchedule returns a schedule that rings at first and then every minute, until the
// spare rings are used and one ring has come after due.
//
// Cron matches every combination of its fields' values, so when the rings run over
// the end of an hour, the schedule has a few more than were asked for. They do no harm.
func ringSchedule(first, due time.Time) string {
	last := instant.Latest(first.Add(spareRings*time.Minute), due.Add(time.Minute))
	minutes := sets.New[int]()
	hours := sets.New[int]()
	days := sets.New[int]()
	months := sets.New[int]()
	for ring := first.UTC(); !ring.After(last); ring = ring.Add(time.Minute) {
		minutes.Insert(ring.Minute())
		hours.Insert(ring.Hour())
		days.Insert(ring.Day())
		months.Insert(int(ring.Month()))
	}
	return fmt.Sprintf("%d %s %s %s %s *",
		first.Second(), cronList(minutes), cronList(hours), cronList(days), cronList(months))
}

// cronList writes the values of one field in ascending order.
func cronList(values sets.Set[int]) string {
	var words []string
	for _, value := range sets.List(values) {
		words = append(words, strconv.Itoa(value))
	}
	return strings.Join(words, ",")
}
