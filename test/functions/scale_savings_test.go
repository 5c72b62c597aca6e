package functions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

// webWithRequests has 4 replicas, each of which asks for half a core and, by its limit, 2 GiB.
func webWithRequests(b *harness.Bed) {
	b.Deployment("web", 4)
	b.Run("set", "resources", "deployment/web", "--requests=cpu=500m", "--limits=memory=2Gi")
}

func savingsOf(b *harness.Bed, name string) *v1alpha1.Savings {
	return harness.Get[policy.Scale](b, policy.ScaleSchedules, name).Status.Savings
}

func TestSavingsCostNoWriteOfTheirOwn(t *testing.T) {
	r := scaling(t)
	webWithRequests(r.Bed)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	sweep := func() { r.Sweep() }
	r.At("Mon 12:00").Ping()

	writes := r.At("Mon 20:00").Writes(sweep)
	r.Equal("the first write is the resize", strings.Contains(writes[0], "/deployments/web"), true)
	r.Equal("writes of the status", strings.Count(fmt.Sprint(writes), "/office/status"), 1)
	r.Equal("freed", savings.CurrentOf(savingsOf(r.Bed, "office")).Freed, "{4 2 8}")
	r.Equal("writes of an idle sweep, on the next day", r.At("Tue 03:00").Writes(sweep), "[]")

	// The copy that wakes it dies before it can say so.
	r.At("Tue 08:00").Crash(1)
	r.Equal("size", r.Replicas("web"), 4)
	r.At("Tue 11:00").Sweep()
	r.Equal("savings", *savingsOf(r.Bed, "office"), "{[{2101-01-03 {16 8 32}} {2101-01-04 {32 16 64}}] <nil>}")
}

func TestATargetCountsForOnePolicy(t *testing.T) {
	r := scaling(t)
	webWithRequests(r.Bed)
	for _, name := range []string{"a", "b"} {
		r.Policy("ScaleSchedule", name, web+", "+office)
	}
	r.At("Mon 20:00").Ping()
	r.Event(policy.ScaleSchedules, "a")
	r.Equal("freed by the one that is outranked", savings.CurrentOf(savingsOf(r.Bed, "a")).Replicas, 0)
	r.Equal("freed by the other", savings.CurrentOf(savingsOf(r.Bed, "b")).Replicas, 4)
}

func TestSavingsAndPlanOnTheCommandLine(t *testing.T) {
	b := harness.New(t, cluster)
	webWithRequests(b)
	b.Policy("ScaleSchedule", "nights", web+", "+nights)
	viewer := newViewer(b)
	from := savings.FirstOfLast(1, time.Now()).AddDate(0, 0, 2)
	b.Contains(viewer.upkeep("plan", "--from", instant.Format(from), "--for", "2d"),
		"it frees 96 replica-hours, 48 CPU hours and 192 GiB hours", "not a bill")

	date := func(daysAgo int) string { return savings.DateOf(time.Now().AddDate(0, 0, -daysAgo)) }
	b.SetStatus(policy.ScaleSchedules, "nights", `savings: {days: [{date: %q, replicaHours: 1000, cpuHours: 500, memoryGiBHours: 2000},
  {date: %q, replicaHours: 48, cpuHours: 24, memoryGiBHours: 96}]}`, date(20), date(2))
	b.Contains(viewer.upkeep("savings", "--since", "30d"), "1,048", "524", "2,096", "not a bill", "exit 0")
	json := strings.Join(strings.Fields(viewer.run("", "savings", "-o", "json", "--cpu-price", "0.5", "--memory-price", "0.25").stdout), "")
	b.Equal("JSON starts with the total",
		strings.HasPrefix(json, `{"total":{"replicaHours":48,"cpuHours":24,"memoryGiBHours":96,"cost":36}`), true)
	b.Contains(viewer.upkeep("savings", "--since", "36d"), "as far as a status goes back", "exit 2")
	b.Contains(viewer.upkeep("savings", "--cpu-price", "-1"), "is not a price", "exit 2")
}
