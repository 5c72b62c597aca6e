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
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// threeChores checks that whatever is running does each chore without being sent anything.
func threeChores(b *harness.Bed, notice time.Duration) {
	b.Helper()
	slot := soon(notice)
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "night", web+`, rules: [{name: night, %s, replicas: 0}]`, date(slot))
	b.Policy("BackupSchedule", "db", "%s, %s", date(slot), jobTemplate)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}`)
	b.Job("report")
	b.End("report", corev1.PodSucceeded)

	backup := "db-" + slot.Format("20060102t150405")
	b.Eventually("size", func() any { return b.Replicas("web") }, 0)
	b.Eventually("Jobs", func() any { return b.Names(kube.Jobs) }, []string{backup})
	b.End(backup, corev1.PodSucceeded)
	b.Eventually("events", func() any { return [][]string{b.Events("night"), b.Events("ttl"), b.Events("db")} },
		"[[Normal Scaled] [Normal Deleted] [Normal Created Normal Succeeded]]")
	b.Equal("Jobs: cleanup keeps backups", b.Names(kube.Jobs), []string{backup})
}

func TestAPingWaitsForItsSlotAndARepeatChangesNothing(t *testing.T) {
	b := harness.New(t, cluster)
	proxy := b.Proxy(cluster.Config)
	u, slot := start(b, "serve", proxy.Config), soon(2*time.Second)
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "night", web+`, rules: [{name: night, %s, replicas: 0}]`, date(slot))
	ping := testbed.Ping("")
	send(b, u, ping)
	b.Equal("size, and whether the slot has come", []any{b.Replicas("web"), time.Now().After(slot)}, "[0 true]")

	proxy.Take()
	send(b, u, ping)
	send(b, u, testbed.Change("add", "upkeep.dev/v1alpha1", chore.Scope{Kind: policy.ScaleSchedules.GroupKind(), Namespace: b.NS, Name: "night"}))
	send(b, u, testbed.Change("update", "batch/v1", chore.Scope{Kind: kube.Jobs.GroupKind(), Namespace: b.NS, Name: "long-gone"}))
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
		b.Equal("whether the Job stayed after "+filepath.Base(file), len(b.Names(kube.Jobs)) == 1, notForCleanup)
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
	u, slot := start(b, "serve", proxy.Config, "UPKEEP_DRY_RUN=true"), soon(time.Second)
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "night", web+`, rules: [{name: night, %s, replicas: 0}]`, date(slot))
	b.Policy("BackupSchedule", "db", "%s, %s", date(slot), jobTemplate)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}`)
	b.FinishedJob("report", batchv1.JobComplete, time.Now().Add(-time.Hour))
	send(b, u, testbed.Ping(""))
	b.Must(u.Stop())
	_, writes := proxy.Take()
	b.Equal("writes and Events", []any{writes, b.Events("night")}, "[[] []]")
	b.Contains(u.Output(), "dry run", "Scaled", "Deleted", "Created")
}

func TestBadSettingsAreNamed(t *testing.T) {
	b := harness.New(t, cluster)
	for _, setting := range []string{"UPKEEP_FUNCTIONS=scael", "UPKEEP_ALARM_LEAD=soon", "UPKEEP_CONCURRENCY=0", "UPKEEP_NAMESPACE=a/b", "UPKEEP_DRY_RUN=maybe"} {
		_, err := b.StartUpkeep(b.Ctx, binary, "serve", cluster.Config, setting)
		if name, _, _ := strings.Cut(setting, "="); err == nil || !strings.Contains(err.Error(), "upkeep: "+name) {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

func TestAFloodCoalescesAndStaysSmall(t *testing.T) {
	b := harness.New(t, cluster)
	plain := filepath.Join(t.TempDir(), "upkeep") // the race detector's memory is not ours
	b.Must(testbed.Build(plain))
	proxy := b.Proxy(cluster.Config)
	u, err := b.StartUpkeep(b.Ctx, plain, "serve", proxy.Config, "UPKEEP_FUNCTIONS=cleanup")
	b.Must(err)
	defer u.Kill()

	// While the API server is stuck, all but those that may wait are answered, and the load on it stays as it is.
	var stuck sync.RWMutex
	stuck.Lock()
	proxy.SetHook(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		stuck.RLock()
		defer stuck.RUnlock()
		server.ServeHTTP(w, r)
	})
	b.Must(u.Flood(b.Ctx, 10_000, 700, func(i int) testbed.Event {
		if i == 9_999 {
			stuck.Unlock()
		}
		return testbed.Change("update", "batch/v1", chore.Scope{Kind: kube.Jobs.GroupKind(), Namespace: b.NS, Name: fmt.Sprint("job-", i)})
	}, http.StatusServiceUnavailable)) // on a slow machine, the stuck requests time out
	requests, _ := proxy.Take()
	large := testbed.Ping(strings.Repeat(" ", 3<<20))
	b.Must(u.Flood(b.Ctx, 100, 100, func(int) testbed.Event { return large }, http.StatusServiceUnavailable))
	peak, err := u.PeakMemory()
	if b.Must(err); len(requests) > 1000 || peak > 160<<20 {
		t.Errorf("the floods cost %d requests and %d MiB", len(requests), peak>>20)
	}
}
