package compat

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	metricTypeLine = regexp.MustCompile(`(?m)^# TYPE (upkeep_\w+) (\w+)$`)
	sampleLine     = regexp.MustCompile(`(?m)^(upkeep_\w+?)(?:_bucket|_count|_sum)?\{(.*)\} `)
	labelPair      = regexp.MustCompile(`(\w+)="[^"]*"`)
)

// enforcedSleep is a spec that acts on the first ping, because enforce also applies a slot that is past.
const enforcedSleep = `enforce: true, targets: [{apiVersion: apps/v1, kind: Deployment, name: web}],
  rules: [{name: night, schedule: "@yearly", replicas: 0}]`

// serve runs the real binary against the hub until the test ends.
func serve(b *harness.Bed, variables ...string) *testbed.Upkeep {
	b.Helper()
	u, err := b.StartUpkeep(b.Ctx, binary, "serve", b.Config, variables...)
	b.Must(err)
	b.Cleanup(func() {
		if err := u.Stop(); err != nil || b.Failed() {
			b.Errorf("upkeep serve ended with %v, and logged:\n%s", err, u.Output())
		}
	})
	return u
}

func ping(b *harness.Bed, u *testbed.Upkeep) {
	b.Helper()
	status, err := u.Send(b.Ctx, testbed.Ping(""))
	b.Must(err)
	b.Equal("the reply to a ping", status, http.StatusAccepted)
}

// request sends a request that carries a ping, which only the route for events reads.
func request(b *harness.Bed, method, url string) (status int, body string) {
	b.Helper()
	r, err := http.NewRequestWithContext(b.Ctx, method, url, nil)
	b.Must(err)
	for name, value := range testbed.Ping("").Headers {
		r.Header.Set(name, value)
	}
	reply, err := http.DefaultClient.Do(r)
	b.Must(err)
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	b.Must(err)
	return reply.StatusCode, string(data)
}

func TestRoutesArePinned(t *testing.T) {
	b := harness.New(t, hub)
	u := serve(b)
	listeners := map[string]string{"events": u.URL, "metrics": strings.TrimSuffix(u.MetricsURL, "/metrics")}
	for _, line := range readList(t, "routes.txt") {
		var listener, method, path string
		var want int
		_, err := fmt.Sscan(line, &listener, &method, &path, &want)
		b.Must(err)
		status, _ := request(b, method, listeners[listener]+path)
		b.Equal("the reply to "+method+" "+path, status, want)
	}
}

func TestMetricsArePinned(t *testing.T) {
	b := harness.New(t, hub)
	u := serve(b)
	// A metric is not served until it has a value, and one resize gives each of them one.
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "night", enforcedSleep)
	ping(b, u)

	_, page := request(b, http.MethodGet, u.MetricsURL)
	var current []string
	for _, metric := range metricTypeLine.FindAllStringSubmatch(page, -1) {
		current = append(current, metric[1]+" type "+metric[2])
	}
	for _, sample := range sampleLine.FindAllStringSubmatch(page, -1) {
		for _, label := range labelPair.FindAllStringSubmatch(sample[2], -1) {
			current = append(current, sample[1]+" label "+label[1])
		}
	}
	checkPinned(t, "metrics.txt", current)
}
