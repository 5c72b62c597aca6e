package page

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
)

// These tests are of what the page must not claim: a request as a result, or the unknown as fine.

func (br *browser) text() string {
	return br.value("document.body.innerText")
}

func TestAViewThatIsInUseGoesOnOrSaysThatItIsStale(t *testing.T) {
	b := harness.New(t, cluster)
	parked(b)
	address, _ := serve(b, "-n", b.NS)
	br := newBrowser(b, address)
	br.open("/namespaces/" + b.NS)
	br.do(chromedp.Focus(chromedp.CSS("main select")), chromedp.KeyEvent(kb.ArrowDown))
	b.Policy("CleanupPolicy", "added-later", "succeeded: {ttl: 1h}")
	br.awaitText("added-later")
	b.Equal("the choice after a refresh", br.value(`document.querySelector("main select").value`), "1h")

	br.value(`(getSelection().selectAllChildren(document.querySelector("h1")), "")`)
	b.Contains(upkeep(b, "freeze", "-n", b.NS, "--reason", "incident 4711"), "freeze-")
	br.awaitText("This view is not up to date", "Namespace "+b.NS+" is frozen until", "incident 4711")
	b.Equal("the selection", br.value("getSelection().toString().trim()"), b.NS)
	b.Run("delete", "overrides", "--all")
}

func TestATeamFreezesThawsWakesAndSleeps(t *testing.T) {
	b := harness.New(t, cluster)
	parked(b)
	address, _ := serve(b, asDeveloper(b, b.NS)...)
	br := newBrowser(b, address)
	br.open("/")
	br.awaitText("No fault in what you may see", "you may not list")
	br.open("/deletions")
	br.awaitText("Nothing in what you may see", "clustercleanuppolicies")

	br.open("/namespaces/" + b.NS)
	for _, step := range []struct {
		button, shows string
		size          int
	}{{"Wake", "awake until", 3}, {"Freeze", "is frozen until", 3}, {"Thaw", "it has ended", 3}, {"Sleep", "asleep until", 0}} {
		br.press(step.button + " " + b.NS)
		br.awaitText("Done", step.shows)
		b.Equal("size after "+step.button, b.Replicas("web"), step.size)
		b.Equal("times in UTC after "+step.button, regexp.MustCompile(`\d\dT\d\d:\S+`).FindString(br.text()), "")
	}
	br.expectNoFaults()
}

func TestABackupIsRequestedOnceAndDoneWhenItHasEnded(t *testing.T) {
	b := harness.New(t, cluster)
	b.Policy("BackupSchedule", "db", `schedule: "@date 2100-01-01",
  template: {apiVersion: batch/v1, kind: Job, spec: {suspend: true, template: %s}}`, harness.PodTemplate)
	b.Policy("BackupSchedule", "invalid", `schedule: "0 0 * *", template: {apiVersion: batch/v1, kind: Job, spec: {template: %s}}`, harness.PodTemplate)
	b.Cleanup(func() { b.Run("delete", "backupschedules", "--all") })
	address, _ := serve(b, "-n", b.NS)
	br := newBrowser(b, address)
	br.open("/backups/" + b.NS + "/invalid")
	b.Equal("the next backup of an invalid schedule", br.value(`document.querySelector("td[data-head=Next]").innerText`), "none")

	br.open("/backups")
	br.press("Back up " + b.NS + "/db")
	first := br.value("location.search")
	br.press("Back up " + b.NS + "/db")
	b.Equal("what the second press shows", br.value("location.search"), first)
	b.Eventually("backups", func() any { return len(b.Names(kube.Jobs)) }, 1)
	br.awaitText("Requested")

	b.Finish(b.Names(kube.Jobs)[0], batchv1.JobFailed, time.Now())
	br.awaitText("That did not work", "failed")
	b.Equal("backups", len(b.Names(kube.Jobs)), 1)
}

func TestANamespaceIsShownAsItIs(t *testing.T) {
	b := harness.New(t, cluster)
	b.Deployment("web", 0)
	b.Policy("ScaleSchedule", "later", harness.WebTarget+`, rules: [{name: night, schedule: "@date 2100-01-01", replicas: 0}]`)
	left := b.Namespace(b.NS+"-left", nil)
	left.Deployment("web", 0, `upkeep.dev/saved-replicas: "2"`)
	address, _ := serve(b)
	br := newBrowser(b, address)
	br.open("/namespaces/" + b.NS)
	br.awaitText("Stopped", "Upkeep has not taken them there")

	br.open("/namespaces/" + left.NS)
	br.press("Wake " + left.NS)
	br.awaitText("Done", "0 -> 2")
	left.Run("delete", "deployments,overrides", "--all")
	br.awaitText("Nothing is scheduled here")
}

func TestSavingsFollowTheFilterAndTakeNoBadPrice(t *testing.T) {
	b := harness.New(t, cluster)
	address, _ := serve(b)
	br := newBrowser(b, address)
	const firstTile = `document.querySelector(".tile strong").innerText`
	br.open("/savings")
	b.Equal("whether all have saved nothing", br.value(firstTile) == "0", false)
	br.open("/savings?q=no-such-policy")
	b.Equal("what no policy has saved", br.value(firstTile), "0")
	br.open("/savings?cpu-price=cheap&memory-price=0.01")
	br.awaitText("The address has a fault")
	b.Equal("whether there is a total", strings.Contains(br.text(), "Saved"), false)
}
