package page

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// These tests are of what the page must not claim: a request as a result, or the unknown as fine.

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
	b.Deployment("saved-at-0", 0, `upkeep.dev/saved-replicas: "0"`)
	b.Policy("ScaleSchedule", "later", `targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}],
  rules: [{name: night, schedule: "@date 2100-01-01", replicas: 0}]`)
	left := b.Namespace(b.NS+"-left", nil)
	left.Deployment("web", 0, `upkeep.dev/saved-replicas: "2"`)
	address, _ := serve(b)
	br := newBrowser(b, address)
	br.open("/namespaces/" + b.NS)
	br.awaitText("Stopped", "is stopped, and not by Upkeep")
	br.press("Wake " + b.NS)
	br.awaitText("Nothing to wake")
	b.Equal("whether it says Done", strings.Contains(br.text(), "Done"), false)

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

func TestAnOutageShowsInAViewThatIsInUseAndGoesWithTheNextReading(t *testing.T) {
	b := harness.New(t, cluster)
	parked(b)
	proxy := b.Proxy(b.Config)
	kubeconfig := filepath.Join(b.TempDir(), "config")
	b.Must(os.WriteFile(kubeconfig, testbed.Kubeconfig(proxy.Config), 0o600))
	address, _ := serve(b, "--kubeconfig", kubeconfig, "-n", b.NS)
	br := newBrowser(b, address)
	br.open("/namespaces/" + b.NS)
	br.do(chromedp.Focus(chromedp.CSS("main select")), chromedp.KeyEvent(kb.ArrowDown))
	br.value(`(getSelection().selectAllChildren(document.querySelector("h1")), "")`)

	proxy.SetHook(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	br.awaitText("Policies and workloads cannot be read, and are shown as of")
	b.Equal("the choice in the outage", br.value(`document.querySelector("main select").value`), "1h")

	proxy.SetHook(nil)
	br.awaitNoText("cannot be read")
}

func TestAShorterWakeSaysThatTheLongerStands(t *testing.T) {
	b := harness.New(t, cluster)
	parked(b)
	address, _ := serve(b, asDeveloper(b, b.NS)...)
	br := newBrowser(b, address)
	br.open("/namespaces/" + b.NS + "?tz=UTC")
	br.choose("Wake "+b.NS+" for how long", "12h")
	br.press("Wake " + b.NS)
	br.awaitText("Done")
	longer := harness.Get[v1alpha1.Override](b, policy.Overrides, b.Names(policy.Overrides)[0])
	until, err := time.Parse(time.RFC3339, longer.Spec.Until)
	b.Must(err)
	end := until.Format("Mon 15:04")

	br.choose("Wake "+b.NS+" for how long", "1h")
	br.press("Wake " + b.NS)
	br.awaitText("Done", "web, awake until "+end, longer.Name+" lasts until "+end)

	br.choose("Wake Deployment web for how long", "1h")
	br.press("Wake Deployment web")
	br.awaitText("Done", "web, awake until "+end)
}

func TestAShorterSleepSaysThatTheLongerStands(t *testing.T) {
	b := harness.New(t, cluster)
	parked(b)
	asleepUntil := regexp.MustCompile(`asleep until \S+`)
	longer := asleepUntil.FindString(upkeep(b, "sleep", "-n", b.NS, "--for", "6d"))
	b.Contains(longer, "asleep until")
	b.Contains(upkeep(b, "sleep", "-n", b.NS, "--for", "1h"), longer)
	b.Contains(upkeep(b, "why", "namespace/"+b.NS), strings.TrimPrefix(longer, "asleep"))
}

func TestUpkeepFinishesAWakeInStagesByThePolicysTimeout(t *testing.T) {
	b := harness.New(t, cluster)
	b.Deployment("db", 1)
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "parked", `enforce: true, stageTimeout: 10m, rules: [{name: night, schedule: "@daily", replicas: 0}],
  targets: [{apiVersion: apps/v1, kind: Deployment, name: db}, {apiVersion: apps/v1, kind: Deployment, name: web, stage: 1}]`)
	b.Eventually("web", func() any { return b.Replicas("web") }, 0)
	b.RunPods("web")
	b.Eventually("db", func() any { return b.Replicas("db") }, 0)
	address, stop := serve(b, asDeveloper(b, b.NS)...)
	br := newBrowser(b, address)
	br.open("/namespaces/" + b.NS)
	br.press("Wake " + b.NS)
	br.awaitText("Requested", "waiting for")
	stop()
	b.Equal("the sizes when the page is closed", []int32{b.Replicas("db"), b.Replicas("web")}, "[1 0]")
	b.Patch(b.Ref(policy.ScaleSchedules, "parked"), "spec: {stageTimeout: 1s}")
	b.Eventually("web, though db never gets ready", func() any { return b.Replicas("web") }, 3)
}

func TestASpreadJobsSharesAreShownAsTheyAre(t *testing.T) {
	b := harness.New(t, cluster).In("default")
	member, account, err := testbed.StartMember(b.Ctx)
	b.Must(err)
	b.Cleanup(member.Stop)
	b.Apply("%s", testbed.MemberYAML("us", testbed.Kubeconfig(account), ""))
	b.Eventually("the member", func() any { return strings.HasPrefix(b.Ready(policy.MemberClusters, "us"), "True") }, true)
	b.Job("transcode", "managedBy: upkeep.dev/spread, parallelism: 2, completions: 8")
	b.Cleanup(func() { b.Run("delete", "membercluster/us", "job/transcode") })
	address, _ := serve(b, "-n", "default")
	br := newBrowser(b, address)
	br.open("/jobs?q=transcode")
	states := func() any {
		return br.value(`[...document.querySelectorAll("td[data-head=State]")].map((cell) => cell.innerText)`)
	}
	br.awaitValue(states, "Running,Running")

	b.Patch(b.Ref(kube.Jobs, "transcode"), "spec: {suspend: true}")
	br.awaitValue(states, "Suspended,Suspended")
	member.StopServer()
	b.Patch(b.Ref(kube.Jobs, "transcode"), "spec: {suspend: false}")
	br.awaitValue(states, "Running,HeldUp")
}
