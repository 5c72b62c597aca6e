package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestAPingWaitsForItsSlotAndARepeatChangesNothing(t *testing.T) {
	b := harness.New(t, cluster)
	proxy := b.Proxy(cluster.Config)
	u := start(b, "serve", proxy.Config)
	b.Deployment("web", 3)

	slot := harness.SlotIn(harness.SetUpRoom)
	b.ScaleWebToZeroAt("night", slot)
	b.RequireSetUpBefore(slot)

	ping := testbed.Ping("")
	send(b, u, ping)
	b.Equal("whether the reply came after the slot", time.Now().After(slot), true)
	b.Equal("size", b.Replicas("web"), 0)

	proxy.Take()
	send(b, u, ping)
	send(b, u, scaleScheduleAdded(b, "night"))
	send(b, u, jobUpdated(b, "long-gone"))
	_, writes := proxy.Take()
	b.Equal("writes", writes, "[]")
}

// TestRecordedEvents replays requests from Knative's real adapters, where they lie beside the upstream schemas.
func TestRecordedEvents(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("UPKEEP_UPSTREAM_SCHEMAS"), "..", "events", "*.json"))
	if len(files) == 0 {
		t.Skip("no recorded events beside UPKEEP_UPSTREAM_SCHEMAS")
	}
	b := harness.New(t, cluster).Namespace("shop", nil)
	u := start(b, "serve", cluster.Config)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1m}`)
	for _, file := range files {
		data, err := os.ReadFile(file)
		b.Must(err)
		var e testbed.Event
		b.Must(json.Unmarshal(data, &e))
		if len(b.Names(kube.Jobs)) == 0 {
			b.FinishedJob("report", batchv1.JobComplete, time.Now().Add(-time.Hour))
		}
		send(b, u, e)
		notForCleanup := strings.HasSuffix(e.Headers["Ce-Type"], ".delete") || e.Headers["Ce-Function"] == "scale"
		jobStayed := len(b.Names(kube.Jobs)) == 1
		b.Equal("whether the Job stayed after "+filepath.Base(file), jobStayed, notForCleanup)
	}
}

func TestTheReceiverOutlivesCancelledRequests(t *testing.T) {
	b := harness.New(t, cluster)
	u := start(b, "serve", cluster.Config)
	for i := range 100 {
		ctx, cancel := context.WithTimeout(b.Ctx, time.Duration(i)*50*time.Microsecond)
		_, _ = u.Send(ctx, testbed.Ping(""))
		cancel()
	}
	send(b, u, testbed.Ping(""))
}

func TestAnOutageGives503(t *testing.T) {
	b := harness.New(t, cluster)
	proxy := b.Proxy(cluster.Config)
	u := start(b, "serve", proxy.Config)
	send(b, u, testbed.Ping(""))
	proxy.Close()
	status, err := u.Send(b.Ctx, testbed.Ping(""))
	b.Must(err)
	b.Equal("reply", status, http.StatusServiceUnavailable)
}

func TestDryRunWritesNothing(t *testing.T) {
	b := harness.New(t, cluster)
	proxy := b.Proxy(cluster.Config)
	u := start(b, "serve", proxy.Config, "UPKEEP_DRY_RUN=true")
	b.Deployment("web", 3)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}`)
	b.FinishedJob("report", batchv1.JobComplete, time.Now().Add(-time.Hour))

	slot := harness.SlotIn(harness.SetUpRoom)
	b.ScaleWebToZeroAt("night", slot)
	b.BackUpAt(slot)
	b.RequireSetUpBefore(slot)

	send(b, u, testbed.Ping(""))
	b.Must(u.Stop())
	_, writes := proxy.Take()
	b.Equal("writes", writes, "[]")
	b.Equal("Events", b.Events("night"), "[]")
	b.Contains(u.Output(), "dry run", "Scaled", "Deleted", "Created")
}

func TestBadSettingsAreNamed(t *testing.T) {
	b := harness.New(t, cluster)
	badSettings := []string{
		"UPKEEP_FUNCTIONS=scael",
		"UPKEEP_ALARM_LEAD=soon",
		"UPKEEP_CONCURRENCY=0",
		"UPKEEP_NAMESPACE=a/b",
		"UPKEEP_DRY_RUN=maybe",
	}
	for _, setting := range badSettings {
		name, _, _ := strings.Cut(setting, "=")
		_, err := b.StartUpkeep(b.Ctx, binary, "serve", cluster.Config, setting)
		if err == nil || !strings.Contains(err.Error(), "upkeep: "+name) {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

func TestAFloodCoalescesAndStaysSmall(t *testing.T) {
	b := harness.New(t, cluster)
	// This binary is built without the race detector, whose memory would be counted as ours.
	plain := filepath.Join(t.TempDir(), "upkeep")
	b.Must(testbed.Build(plain))
	proxy := b.Proxy(cluster.Config)
	u, err := b.StartUpkeep(b.Ctx, plain, "serve", proxy.Config, "UPKEEP_FUNCTIONS=cleanup")
	b.Must(err)
	defer u.Kill()

	// The API server is stuck until the last event is sent. Only a few hundred events may wait for it; the
	// rest must be answered at once, and must not add to its load.
	var stuck sync.RWMutex
	stuck.Lock()
	proxy.SetHook(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		stuck.RLock()
		defer stuck.RUnlock()
		server.ServeHTTP(w, r)
	})
	const events, atOnce = 10_000, 700
	jobEvent := func(i int) testbed.Event {
		if i == events-1 {
			stuck.Unlock()
		}
		return jobUpdated(b, fmt.Sprint("job-", i))
	}
	// A 503 is allowed, because on a slow machine the stuck requests time out.
	b.Must(u.Flood(b.Ctx, events, atOnce, jobEvent, http.StatusServiceUnavailable))
	requests, _ := proxy.Take()

	large := testbed.Ping(strings.Repeat(" ", 3<<20))
	b.Must(u.Flood(b.Ctx, 100, 100, func(int) testbed.Event { return large }, http.StatusServiceUnavailable))
	usage, err := u.Usage()
	peak := usage.PeakMemory
	b.Must(err)
	if len(requests) > 1000 || peak > 160<<20 {
		t.Errorf("the floods cost %d requests and %d MiB", len(requests), peak>>20)
	}
}
