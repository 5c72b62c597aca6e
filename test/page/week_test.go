package page

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/test/harness"
)

func TestTheWeekMovesAndMarksWhatIsNotUsual(t *testing.T) {
	b := harness.New(t, cluster)
	today := time.Now().UTC().Truncate(24 * time.Hour)
	wake, holiday := today.AddDate(0, 0, 10).Add(8*time.Hour), today.AddDate(0, 0, 3)
	b.Deployment("web", 3)
	b.Deployment("api", 2)
	b.Policy("ScaleSchedule", "shutdown", `enforce: true, %s, excludeDates: [%q],
  rules: [{name: off-now, %s, replicas: 0}, {name: back, %s, restore: true}]`,
		harness.WebTarget, holiday.Format(time.DateOnly), harness.OnceAt(today.Add(-time.Hour)), harness.OnceAt(wake))
	b.Policy("ScaleSchedule", "trial", `dryRun: true, targets: [{apiVersion: apps/v1, kind: Deployment, name: api}],
  rules: [{name: night, schedule: "0 20 * * *", replicas: 0}, {name: morning, schedule: "0 8 * * *", restore: true}]`)
	b.Eventually("size", func() any { return b.Replicas("web") }, 0)
	address, _ := serve(b, "-n", b.NS)
	br := newBrowser(b, address)
	bars := func() string {
		return br.value(`[...document.querySelectorAll(".track title")].map((title) => title.textContent)`)
	}

	br.open("/week")
	br.awaitText(wake.Format("Mon 2 Jan 15:04"), "Dry run")
	br.press(b.NS)
	b.Contains(bars(), "Excluded day: "+holiday.Format("Mon 2 Jan"), `Dry run: Asleep (0) by rule "night"`)
	woken := fmt.Sprintf(`Awake (3) by rule "back", %s`, wake.Format("Mon 2 Jan 15:04"))
	b.Equal("whether this week has the wake", strings.Contains(bars(), woken), false)

	br.press("Week after")
	b.Contains(bars(), woken)
	b.Equal("whether the next week has the excluded day", strings.Contains(bars(), "Excluded"), false)
	br.press("Week before")
	br.awaitText("now ")
	br.expectNoFaults()
}

func TestATeamSeesAWakeThatIsFarOffUnderAPolicyThatItMayNotRead(t *testing.T) {
	b := harness.New(t, cluster)
	parked(b)
	address, _ := serve(b, asDeveloper(b, b.NS)...)
	br := newBrowser(b, address)
	br.open("/week?tz=Europe/Berlin")
	br.awaitText("wakes Thu 1 Jan 2099 00:00")
}
