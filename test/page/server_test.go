package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/savings"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/cli/why"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func decoded[T any](b *harness.Bed, args ...string) (result T) {
	b.Helper()
	b.Must(json.Unmarshal([]byte(upkeep(b, append(args, "-o", "json")...)), &result))
	return result
}

// apartFromTimes splits a command's lines at their times, which the page gives in its own zone.
func apartFromTimes(lines string) []string {
	return regexp.MustCompile(`\d{4}-\S+Z|\n`).Split(lines, -1)
}

func TestThePageSaysWhatTheCommandsSay(t *testing.T) {
	b := harness.New(t, cluster)
	address, _ := serve(b)

	report := decoded[status.Report](b, "status", "-A")
	policies := get(b, address+"/policies")
	for _, p := range report.Policies {
		b.Contains(policies, ">"+p.Name+"<", p.Reason)
	}
	share := report.Spread[0].Shares[0]
	b.Equal("the command for the logs", share.Logs, "kubectl logs --context eu -n default job/render")
	b.Contains(get(b, address+"/jobs"), share.Logs, "0 of 16 done, 4 active")
	b.Contains(upkeep(b, "status"), "Job default/render is spread, and Running", share.Logs)

	listed := decoded[[]backups.Backup](b, "backups", "reports", "-n", "databases")
	b.Equal("backups", len(listed) >= 13, true)
	schedule := get(b, address+"/backups/databases/reports")
	for _, backup := range listed {
		b.Contains(schedule, backup.Name)
		b.Contains(schedule, apartFromTimes(backup.Reason+"\n"+backup.Message)...)
	}

	deletions, week := get(b, address+"/deletions"), get(b, address+"/namespaces/storefront?tz=UTC")
	kinds := map[string]bool{}
	for _, entry := range decoded[[]forecast.Entry](b, "plan", "-A", "--for", "4d") {
		switch {
		case strings.HasSuffix(entry.Kind, "CleanupPolicy"):
			b.Contains(deletions, append(apartFromTimes(entry.Reason), entry.Deletes)...)
		case entry.Name == "traffic" && entry.Rule == "evening":
			b.Contains(week, `Raised (8) by rule "evening", `+entry.Time.Format("Mon 15:04"))
		default:
			continue
		}
		kinds[entry.Kind] = true
	}
	b.Equal("the kinds that were compared", len(kinds), 3)

	coverage := get(b, address+"/coverage")
	for _, line := range decoded[[]backups.Coverage](b, "backups", "--coverage", "-A") {
		b.Contains(coverage, ">"+line.Name+"<", ">"+line.State+"<", line.Why)
	}
	answer := decoded[why.Report](b, "why", "deployment/target", "-n", "load-test").Answers[0]
	b.Contains(get(b, address+"/namespaces/load-test/deployment/target"),
		append(apartFromTimes(answer.Cause), answer.State, answer.Next, answer.Command)...)

	saved := decoded[savings.Report](b, "savings", "-A", "--since", "14d")
	b.Equal("the first day has savings", saved.Days[0].CPUHours > 0, true)
	b.Contains(get(b, address+"/savings"), fmt.Sprintf(": %s CPU hours", savings.Number(saved.Days[0].CPUHours)), savings.Caveat)
}

func TestNoOtherSiteCanReadThePageOrPressItsButtons(t *testing.T) {
	b := harness.New(t, cluster)
	b.Deployment("web", 1)
	address, _ := serve(b)
	b.Equal("it is on loopback", strings.HasPrefix(address, "http://127.0.0.1:"), true)
	secret := path.Base(address)
	press := func(change func(*http.Request)) string {
		form := url.Values{"verb": {"wake"}, "namespace": {b.NS}, "name": {"web"}, "for": {"1h"},
			"back": {"//example.com/week"}}
		request, err := http.NewRequest(http.MethodPost, address+"/actions", strings.NewReader(form.Encode()))
		b.Must(err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		change(request)
		// The redirect is looked at, and not followed.
		reply, err := http.DefaultTransport.RoundTrip(request)
		b.Must(err)
		b.Must(reply.Body.Close())
		where, _, _ := strings.Cut(reply.Header.Get("Location"), "?")
		return fmt.Sprint(reply.StatusCode, where)
	}
	isAwake := func() any {
		return harness.Get[kube.Metadata](b, kube.Deployments, "web").Annotations[v1alpha1.AnnotationAwakeUntil] != ""
	}

	otherHost := func(r *http.Request) { r.Host = "example.com" }
	b.Equal("another Host", press(otherHost), 403)
	b.Equal("another Origin", press(func(r *http.Request) { r.Header.Set("Origin", "https://example.com") }), 403)
	b.Equal("another port", press(func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "same-site") }), 403)
	b.Equal("no secret", press(func(r *http.Request) { r.URL.Path = "/actions" }), 403)
	b.Equal("a link", press(func(r *http.Request) { r.Method = http.MethodGet }), 404)
	b.Equal("woken by any of those", isAwake(), false)
	b.Equal("its own button", press(func(*http.Request) {}), "303/"+secret+"/week")
	b.Eventually("woken", isAwake, true)

	request, err := http.NewRequest(http.MethodGet, address, nil)
	b.Must(err)
	otherHost(request)
	code, body := send(b, request)
	b.Equal("reading with another Host", fmt.Sprint(code, strings.Contains(body, secret)), "403 false")
}

func TestAnotherUserOfTheMachineIsRefused(t *testing.T) {
	b := harness.New(t, cluster)
	address, stop := serve(b)
	printed, err := url.Parse(address)
	b.Must(err)
	ask := func(method, view string) (int, string) {
		request, err := http.NewRequest(method, "http://"+printed.Host+view, nil)
		b.Must(err)
		return send(b, request)
	}
	for _, view := range []string{"/", "/week", "/static/page.css", "/actions", "/guess/week", "//", "/guess/../week"} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			code, body := ask(method, view)
			b.Equal(method+" "+view, code, http.StatusForbidden)
			b.Equal("whether the refusal has the secret", strings.Contains(body, printed.Path), false)
		}
	}

	// A browser would send a cookie to every port of the machine, and by default a Referer too.
	reply, err := http.Get(address + "/week")
	b.Must(err)
	b.Must(reply.Body.Close())
	b.Equal("with the secret", reply.StatusCode, http.StatusOK)
	b.Equal("cookies", reply.Cookies(), "[]")
	b.Equal("Referrer-Policy", reply.Header.Get("Referrer-Policy"), "same-origin")

	stop()
	serve(b, "--port", printed.Port())
	code, _ := ask(http.MethodGet, printed.Path+"/week")
	b.Equal("with the secret of an earlier start", code, http.StatusForbidden)
}

func TestEmptyAndErrorStates(t *testing.T) {
	b := harness.New(t, cluster)
	address, _ := serve(b, asDeveloper(b, b.NS)...)
	for view, want := range map[string]string{
		"/":                       "No fault in what you may see",
		"/week":                   "Nothing in what you may see",
		"/week?q=x":               "Nothing matches",
		"/week?tz=Mars":           `timeZone "Mars" is unknown`,
		"/savings":                "Nothing has been freed yet",
		"/savings?cpu-price=free": `"free" is not a price`,
		"/backups":                "No BackupSchedule",
		"/coverage":               "Nothing in what you may see",
		"/namespaces/" + b.NS + "/deployment/gone": "There is no such page",
		"/namespaces/shop/deployment/web":          "The object cannot be explained",
		"/backups/a/b":                             "There is no such page",
		"/deletions":                               "Nothing in what you may see",
		"/jobs":                                    "Nothing in what you may see",
		"/namespaces/" + b.NS:                      "Nothing in what you may see",
	} {
		b.Contains(get(b, address+view), want, "you may not list clusterscaleschedules")
	}

	address, _ = serve(b, "--as", "nobody", "-n", b.NS)
	refused := get(b, address)
	b.Contains(refused, "Policies and workloads cannot be read", `User "nobody" cannot list`, "Not known")
	b.Equal("it says that all is well", strings.Contains(refused, "All is well"), false)
}

func TestAKindThatCannotBeReadIsNoGoodNews(t *testing.T) {
	b := harness.New(t, cluster)
	b.Policy("CleanupPolicy", "ttl", "succeeded: {ttl: 1h}")
	b.User("partial", `{apiGroups: [upkeep.dev, batch], resources: ["*"], verbs: [get, list]}`)
	b.Eventually("Ready", func() any { return strings.HasPrefix(b.Ready(policy.CleanupPolicies, "ttl"), "True") }, true)
	address, _ := serve(b, "--as", "partial", "-n", b.NS)
	page := get(b, address)
	b.Contains(page, "Not everything could be read", `cannot list resource "deployments"`, "Not known")
	b.Equal("it says that all is well", strings.Contains(page, "All is well"), false)
}

func TestAButtonActsOnTheClusterThatThePageShows(t *testing.T) {
	b := harness.New(t, cluster)
	b.Deployment("web", 1)
	kubeconfig := filepath.Join(b.TempDir(), "config")
	b.Must(os.WriteFile(kubeconfig, testbed.Kubeconfig(b.Config), 0o600))
	address, _ := serve(b, "--kubeconfig", kubeconfig)

	b.Must(os.WriteFile(kubeconfig, []byte("current-context: another"), 0o600))
	reply, err := http.PostForm(address+"/actions",
		url.Values{"verb": {"wake"}, "namespace": {b.NS}, "name": {"web"}, "for": {"1h"}})
	b.Must(err)
	b.Must(reply.Body.Close())
	isAwake := func() any { return strings.Contains(get(b, reply.Request.URL.String()), "/web, awake until") }
	b.Eventually("the page says that it is awake", isAwake, true)
}
