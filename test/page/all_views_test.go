package page

import (
	"context"
	"fmt"
	"net/url"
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
)

// views has some of what each shows of the sample.
var views = map[string][]string{
	"/":                      {"Needs attention", "BackupSchedule databases/reports", "Unrestorable", "2 of 3", "release 4.2", "is frozen"},
	"/week":                  {"Europe/Berlin", "now ", "load-test", "storefront"},
	"/namespaces/load-test":  {"Asleep", `rule "parked" of ClusterScaleSchedule on-demand`, "originally 4"},
	"/namespaces/search-dev": {"late-release", "developer", "release 4.2"},
	"/namespaces/load-test/deployments.apps/target": {"It is asleep", "To change that: upkeep wake", "History", "2 -> 0"},
	"/coverage":                  {"uploads", "Uncovered", "BackedUp", "Excluded", "No backup is known for 1 of these 3"},
	"/savings?cpu-price=0.03":    {"Saved", "not a bill", "late-shift"},
	"/backups":                   {"orders", "Passed", "fresh until"},
	"/backups/databases/reports": {"Failed its drill", "Why it stays"},
	"/deletions":                 {"preview-412", "build-2181"},
	"/jobs":                      {"default/render", "kubectl logs --context eu"},
	"/policies":                  {"MemberCluster", "traffic"},
}

func TestEveryViewInLightAndDarkAndOnANarrowScreen(t *testing.T) {
	b := harness.New(t, cluster)
	address, _ := serve(b)
	br := newBrowser(b, address)
	const background = "getComputedStyle(document.body).backgroundColor"
	const unnamed = `[...document.querySelectorAll("a, button, select, input:not([type=hidden]), [role=img]")]
  .filter((e) => !(e.getAttribute("aria-label") || e.innerText)).map((e) => e.outerHTML)`
	for view, texts := range views {
		name, _, _ := strings.Cut(strings.ReplaceAll(view, "/", "-"), "?")
		br.do(chromedp.EmulateViewport(1280, 900))
		br.preferColours("light")
		br.open(view)
		br.awaitText(texts...)
		br.screenshot("light" + name)
		b.Equal(view+": controls without a name", br.value(unnamed), "")
		light := br.value(background)

		br.preferColours("dark")
		br.screenshot("dark" + name)
		b.Equal(view+": dark is the same as light", br.value(background) == light, false)

		br.do(chromedp.EmulateViewport(360, 740))
		br.screenshot("narrow" + name)
		b.Equal(view+": pixels too wide", br.value("document.documentElement.scrollWidth - document.documentElement.clientWidth"), 0)
	}
	br.expectNoFaults()
}

// parked makes a namespace like the sample's load-test, whose Deployment a cluster policy keeps at 0.
func parked(b *harness.Bed) {
	b.Helper()
	b.Deployment("web", 3)
	b.Workload("StatefulSet", "no-target", 1)
	b.Run("label", "namespace", b.NS, "env=on-demand")
	b.Eventually("size", func() any { return b.Replicas("web") }, 0)
	b.Cleanup(func() { _, _ = b.Kubectl(context.Background(), "", "delete", "deployments", "--all", "-n", b.NS) })
}

func TestADeveloperWakesTheirNamespaceByKeyboard(t *testing.T) {
	b := harness.New(t, cluster)
	parked(b)
	address, _ := serve(b, asDeveloper(b, b.NS)...)
	br := newBrowser(b, address)
	br.open("/")
	b.Equal("another namespace is shown", strings.Contains(br.value("document.body.innerText"), "load-test"), false)
	br.press(b.NS)
	br.awaitText("Asleep", "ClusterScaleSchedule on-demand has applied its slot", "it wakes")
	br.screenshot("developer")

	const focused = `document.activeElement.getAttribute("aria-label")`
	for presses := 0; br.value(focused) != "Wake "+b.NS; presses++ {
		if presses > 20 {
			t.Fatal("Tab does not reach the button")
		}
		br.do(chromedp.KeyEvent(kb.Tab))
	}
	br.navigate(chromedp.KeyEvent(kb.Enter))
	br.awaitText("Done", "web, awake until", "Because: Override wake-", "developer-"+b.NS)
	b.Equal("size", b.Replicas("web"), 3)
	br.expectNoFaults()
}

func TestARefusalIsShownWithItsCause(t *testing.T) {
	b := harness.New(t, cluster)
	address, _ := serve(b, withRole(b, "view", "preview-427")...)
	br := newBrowser(b, address)
	br.open("/deletions")
	br.press("Extend Namespace preview-427")
	br.awaitText("That did not work", "forbidden")
	br.screenshot("refusal")
}

func TestTheOtherButtons(t *testing.T) {
	b := harness.New(t, cluster)
	b.Policy("CleanupPolicy", "ttl", "succeeded: {ttl: 1h}")
	b.FinishedJob("report", batchv1.JobComplete, time.Now())
	address, _ := serve(b)
	br := newBrowser(b, address)

	br.open("/deletions?q=" + b.NS)
	br.do(chromedp.Focus(chromedp.CSS("main select")), chromedp.KeyEvent(kb.ArrowDown))
	br.press("Extend Job " + b.NS + "/report")
	br.awaitText("stays until at least")
	expires, err := time.Parse(time.RFC3339, harness.Get[kube.Metadata](b, kube.Jobs, "report").Annotations[v1alpha1.AnnotationExpires])
	b.Must(err)
	b.Equal("it is kept for its TTL, and three days more", time.Until(expires).Round(time.Hour), 73*time.Hour)
	b.Contains(br.value("location.search"), "q="+b.NS)

	db := b.In("databases")
	status := func() v1alpha1.BackupScheduleStatus {
		return harness.Get[v1alpha1.BackupSchedule](db, policy.BackupSchedules, "orders").Status
	}
	br.open("/backups")
	br.press("Back up databases/orders")
	br.awaitText("Done")
	b.Equal("the backup when the page says so", status().LastRunNow != nil && status().Run.Phase == v1alpha1.RunSucceeded, true)
	br.press("Drill databases/orders")
	br.awaitText("Done")
	b.Equal("the verified backup when the page says so", status().LastVerified.Backup, status().LastBackup)
	br.expectNoFaults()
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	b := harness.New(t, cluster)
	const markup = `<img src=x>'></title><b>`
	b.Deployment("web", 2)
	b.Policy("ScaleSchedule", "named", `enforce: true, %s, rules: [{name: %q, schedule: "@daily", replicas: 1}]`, harness.WebTarget, markup)
	b.Policy("ScaleSchedule", "invalid", `targets: [{apiVersion: apps/v1, kind: Deployment, name: other}], rules: [{name: r, `+
		`schedule: %q, replicas: 1}]`, markup)
	b.Eventually("size", func() any { return b.Replicas("web") }, 1)
	address, _ := serve(b, "-n", b.NS)
	br := newBrowser(b, address)
	for _, view := range []string{"/", "/policies", "/namespaces/" + b.NS} {
		br.open(view + "?q=&tz=&x=" + url.QueryEscape(markup))
		br.awaitText(markup)
		b.Equal(view+": elements from that text", br.value(`document.querySelectorAll("main img, main b").length`), 0)
	}
	br.expectNoFaults()
}

func TestItFiltersAndPagesAndRefreshesItself(t *testing.T) {
	b := harness.New(t, cluster)
	for i := range 30 {
		b.Policy("CleanupPolicy", fmt.Sprintf("p-%02d", i), "succeeded: {ttl: 1h}")
	}
	address, stop := serve(b, "-n", b.NS)
	br := newBrowser(b, address)
	br.open("/policies")
	br.navigate(chromedp.SendKeys(chromedp.CSS("input[type=search]"), b.NS+"/P-"+kb.Enter))
	br.awaitText("1 to 25 of 30", "p-24")
	br.press("Next")
	br.awaitText("26 to 30 of 30", "p-29")

	br.do(chromedp.Focus(chromedp.CSS("a[rel=prev]")))
	b.Policy("CleanupPolicy", "p-30", "succeeded: {ttl: 1h}")
	br.awaitText("26 to 31 of 31", "p-30")
	b.Equal("the focus after a refresh", br.value("document.activeElement.rel"), "prev")
	br.expectNoFaults()

	stop()
	br.awaitText("upkeep ui has stopped", "p-30")
}
