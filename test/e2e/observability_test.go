package e2e

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"

// startRecorder starts a server that stands in for a sink or a collector. Seen returns all that it has been sent.
func startRecorder(t *testing.T) (url string, seen func() string) {
	var mu sync.Mutex
	var log strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintf(&log, "%s %v %s\n", r.URL.Path, r.Header, body)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return log.String()
	}
}

func TestAnActionIsLoggedCountedSentAndTraced(t *testing.T) {
	b := harness.New(t, cluster)
	sink, sent := startRecorder(t)
	collector, collected := startRecorder(t)
	u := start(b, "serve", b.Account("upkeep-scale"),
		"UPKEEP_FUNCTIONS=scale", "K_SINK="+sink, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector)
	// Without this, the process would sweep by itself, in a trace of its own.
	send(b, u, testbed.Ping(""))
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "invalid", `%s, rules: [{name: night, schedule: never, replicas: 0}]`, harness.WebTarget)

	slot := harness.SlotIn(harness.SetUpRoom)
	b.ScaleWebToZeroAt("night", slot)
	b.RequireSetUpBefore(slot)

	// The ping comes just before the slot, so that it is not also held for a retry of the invalid policy.
	time.Sleep(time.Until(slot) - time.Second)
	ping := testbed.Ping("")
	ping.Headers["Ce-Traceparent"] = "00-" + traceID + "-00f067aa0ba902b7-01"
	send(b, u, ping)

	b.Contains(readMetrics(b, u),
		`upkeep_actions_total{function="scale",outcome="scaled"} 1`,
		`upkeep_actions_total{function="scale",outcome="failed"} 1`,
		`upkeep_lateness_seconds_count{function="scale"} 1`,
		`upkeep_pass_duration_seconds_count{function="scale",result="ok",scope="sweep"}`,
		`upkeep_policies{function="scale",state="active"} 1`,
		`upkeep_policies{function="scale",state="failing"} 1`,
	)

	// Stopping the process flushes its reports and traces.
	b.Must(u.Stop())
	binaryTraceID, err := hex.DecodeString(traceID)
	b.Must(err)
	b.Contains(collected(), "/v1/traces", "scale pass", string(binaryTraceID), "/v1/metrics", "upkeep.actions")
	b.Contains(sent(),
		"Ce-Type:[dev.upkeep.scale.scaled]",
		"Ce-Type:[dev.upkeep.scale.failed]",
		"Ce-Subject:["+b.NS+"/night]",
		traceID,
		`"slot":"`+instant.Format(slot),
	)
	b.Contains(u.Output(), `"outcome":"Scaled"`, `"name":"night"`, `"traceID":"`+traceID)
}

func readMetrics(b *harness.Bed, u *testbed.Upkeep) string {
	b.Helper()
	reply, err := http.Get(u.MetricsURL)
	b.Must(err)
	defer reply.Body.Close()
	metrics, err := io.ReadAll(reply.Body)
	b.Must(err)
	return string(metrics)
}

func TestADeadSinkCostsTheWorkNothing(t *testing.T) {
	b := harness.New(t, cluster)
	released := make(chan struct{})
	sink := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-released }))
	defer sink.Close()
	defer close(released)
	start(b, "run", cluster.Config, "K_SINK="+sink.URL)
	b.CheckThreeChores()
}

func TestATeamSeesOneEventForEachSlotOfAClusterPolicy(t *testing.T) {
	b := harness.New(t, cluster)
	untouched := b.Namespace(b.NS+"-empty", map[string]string{"team": b.NS})
	b.Run("label", "namespace", b.NS, "team="+b.NS)
	b.Deployment("web", 3)
	b.Deployment("db", 1)
	u := start(b, "run", cluster.Config, "UPKEEP_FUNCTIONS=scale")
	slot := harness.SlotIn(2 * time.Second)
	b.Policy("ClusterScaleSchedule", b.NS, `namespaceSelector: {matchLabels: {team: %s}},
  targets: [{apiVersion: apps/v1, kind: Deployment, name: web, stage: 1}, %s],
  rules: [{name: night, %s, replicas: 0}]`, b.NS, harness.All(kube.Deployments), harness.OnceAt(slot))
	b.RequireSetUpBefore(slot)

	b.Eventually("the last stage", func() any { return b.Replicas("db") }, 0)
	b.Must(u.Stop())
	b.Equal("Events", b.Events(b.NS), "[Normal Scaled]")
	b.Contains(b.Run("get", "events"),
		`rule "night": Deployment `+b.NS+`/web 3 -> 0; the other stages follow; to wake it, run: upkeep wake`)
	b.Equal("Events where nothing changed", untouched.Events(b.NS), "[]")
}
