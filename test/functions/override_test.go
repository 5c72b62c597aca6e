package functions

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

// addOverride applies one that is named after its effect.
func addOverride(b *harness.Bed, effect string, until time.Time) {
	b.Helper()
	b.Policy("Override", strings.ToLower(effect), "effect: %s, until: %q", effect, instant.Format(until))
}

// threeFunctions returns a rig for each, in one new namespace.
func threeFunctions(t *testing.T) (scaler, cleaner, backups *harness.Rig) {
	b := harness.New(t, cluster)
	return harness.NewRig(b, b.Account("upkeep-scale"), scale.New),
		harness.NewRig(b, b.Account("upkeep-cleanup"), cleanup.New),
		harness.NewRig(b, b.Account("upkeep-backup"), backup.New)
}

func TestAnOverrideWakesSaysWhatItHoldsAndGoesADayAfterItsEnd(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.At("Mon 20:00").Ping()
	r.Equal("the label of the next slot", webLabels(r)[v1alpha1.LabelNextSlot], "21010104t080000")

	addOverride(r.Bed, "Awake", day("Tue 02:00"))
	r.Proxy.Take()
	r.Equal("the next look", r.At("Mon 22:00").Event(policy.Overrides, "awake"), day("Tue 02:00"))
	requests, _ := r.Proxy.Take()
	for _, request := range requests {
		if !strings.Contains(request, r.NS) && !strings.Contains(request, "upkeep.dev/v1alpha1/cluster") && !strings.HasSuffix(request, "/namespaces") {
			t.Errorf("%s is not about the Override's own namespace", request)
		}
	}
	r.Equal("size", r.Replicas("web"), 3)
	r.Equal("the Override", r.Ready(policy.Overrides, "awake"), "True Active: it keeps 1 workload awake until 2101-01-04T02:00:00Z")
	r.AtRest()

	r.At("Tue 02:00").Ping()
	r.Equal("size at its end", r.Replicas("web"), 0)
	r.Contains(r.Ready(policy.Overrides, "awake"), "Ended", "deletes it at 2101-01-05T02:00:00Z")
	var history []string
	for _, action := range scaleStatus(r).History {
		history = append(history, action.Time.UTC().Format("15:04 ")+strings.ReplaceAll(action.Message, r.NS+"/", ""))
	}
	r.Equal("history", history, []string{
		`02:00 rule "night": Deployment web 3 -> 0`, "22:00 Override awake: Deployment web 0 -> 3", `20:00 rule "night": Deployment web 3 -> 0`,
	})
	r.At("Wed 02:00").Ping()
	r.Equal("Overrides a day later", r.Names(policy.Overrides), "[]")
}

func TestTheNextSlotOnAWorkloadFollowsAnEdit(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.At("Mon 20:00").Ping()
	r.Policy("ScaleSchedule", "office", web+`, rules: [{name: morning, schedule: "0 6 * * *", restore: true}, `+night+`]`)
	r.At("Mon 21:00").Ping()
	r.Equal("the label", webLabels(r)[v1alpha1.LabelNextSlot], "21010104t060000")
	r.AtRest()
}

func TestAClusterPolicyLimitsAnOverrideAndNoClusterOverride(t *testing.T) {
	r := scaling(t)
	other := underOneClusterPolicy(r, web+", "+office+", maxOverride: 0s")
	addOverride(r.Bed, "Awake", day("Tue 02:00"))
	r.AtTime(time.Now()).Ping()
	r.Contains(r.Ready(policy.Overrides, "awake"), "False NotAllowed", "has maxOverride 0s")
	r.At("Mon 20:00").Sweep()
	r.Equal("size under an Override", r.Replicas("web"), 0)

	r.Policy("ClusterOverride", r.NS, "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, effect: Awake, until: %q",
		r.NS, instant.Format(day("Tue 02:00")))
	r.Event(policy.ClusterOverrides, r.NS)
	r.Equal("sizes under a ClusterOverride", []int32{r.Replicas("web"), other.Replicas("web")}, "[3 0]")
	r.Contains(r.Ready(policy.ClusterOverrides, r.NS), "True Active: it keeps 1 workload awake")
}

func TestAFreezePutsOffEveryLossAndNothingElse(t *testing.T) {
	scaler, cleaner, backups := threeFunctions(t)
	b := scaler.Bed
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "office", web+`, rules: [{name: night, schedule: "30 3 * * *", replicas: 0}]`)
	b.FinishedJob("report", batchv1.JobComplete, day("Mon 03:00"))
	addSecret(b, "old", expiresAt("Mon 03:30"))
	b.Policy("CleanupPolicy", "ttl", `namePattern: "[or]*", succeeded: {ttl: 30m},
  resources: [{apiVersion: v1, kind: Secret, annotated: true, notice: 1h}]`)
	b.Policy("BackupSchedule", "db", hourly+jobTemplate+", retention: {keepLast: 1}")
	backUpFor(backups, 2)
	cleaner.At("Mon 02:30").Ping()
	b.Equal("the announcement", deletingAt(b, kube.Secrets, "old"), "Mon 03:30:01")

	addOverride(b, "Freeze", day("Mon 03:45"))
	backUpAt(backups, 3)
	for _, r := range []*harness.Rig{scaler, cleaner, backups} {
		next := r.At("Mon 03:40").Ping()
		r.Equal("whether it looks again by the end", next.After(day("Mon 03:45")), false)
		r.AtRest()
	}
	b.Equal("size in the freeze", b.Replicas("web"), 3)
	b.Equal("Jobs in the freeze", b.Names(kube.Jobs), []string{slot(2), slot(3), "report"})
	b.Equal("the announcement in the freeze", deletingAt(b, kube.Secrets, "old"), "")
	b.Contains(b.Ready(policy.Overrides, "freeze"), "True Active: there is no shrinking or deleting or pruning until 2101-01-03T03:45:00Z")

	for _, r := range []*harness.Rig{scaler, cleaner, backups} {
		r.At("Mon 03:45").Ping()
	}
	b.Equal("size after it", b.Replicas("web"), 0)
	b.Equal("Jobs after it", b.Names(kube.Jobs), []string{slot(3)})
	b.Equal("the new announcement", deletingAt(b, kube.Secrets, "old"), "Mon 04:45:01")
}

func TestKeepHoldsWhatExpiresByAgeAndNoFinishedJob(t *testing.T) {
	r := cleaning(t)
	r.FinishedJob("report", batchv1.JobComplete, day("Mon 03:00"))
	addSecret(r.Bed, "old", expiresAt("Mon 03:30"))
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 30m}, resources: [{apiVersion: v1, kind: Secret, annotated: true, notice: 1h}]`)
	r.At("Mon 02:30").Ping()
	addOverride(r.Bed, "Keep", day("Tue 12:00"))
	r.At("Mon 04:00").Ping()
	r.Equal("what is left", append(r.Names(kube.Jobs), r.Names(kube.Secrets)...), "[old]")
	r.At("Tue 11:00").Ping()
	r.Equal("the new announcement", deletingAt(r.Bed, kube.Secrets, "old"), "Tue 12:00:01")
}

func TestWithoutTheOverridesNothingIsLostAndTheRestGoesOn(t *testing.T) {
	scaler, cleaner, backups := threeFunctions(t)
	b := scaler.Bed
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "office", web+", "+office)
	b.FinishedJob("report", batchv1.JobComplete, day("Mon 00:00"))
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}`)
	b.Policy("BackupSchedule", "db", hourly+jobTemplate+", retention: {keepLast: 1}")
	for _, r := range []*harness.Rig{scaler, cleaner, backups} {
		r.Refuse(http.MethodGet, "clusteroverrides")
	}
	backUpFor(backups, 2)
	scaler.At("Mon 20:00").Ping()
	cleaner.At("Mon 20:00").Ping()

	b.Equal("size", b.Replicas("web"), 3)
	b.Equal("Jobs", b.Names(kube.Jobs), []string{slot(1), slot(2), "report"})
	for kind, name := range map[kube.Resource]string{policy.ScaleSchedules: "office", policy.CleanupPolicies: "ttl", policy.BackupSchedules: "db"} {
		b.Contains(b.Ready(kind, name), "False", "the Overrides cannot be read")
	}
}

// No event tells of the freeze, and the writes queue for seats, since the server is slow.
func TestNoLossStartsTwoSecondsAfterAFreezeIsStored(t *testing.T) {
	const objects = 500
	scaler, cleaner, _ := threeFunctions(t)
	b := scaler.Bed
	var manifests []string
	for i := range objects {
		manifests = append(manifests, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-%d}, spec: {paused: true,
  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: b}]}}}}`, i),
			fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: old-%d}}`, i))
	}
	b.Apply("%s", strings.Join(manifests, "\n---\n"))
	b.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(kube.Deployments), office)
	b.Policy("CleanupPolicy", "old", `resources: [{apiVersion: v1, kind: ConfigMap, namePattern: old-*, maxAge: 1h, maxDeletions: 1000}]`)
	for range 5 {
		cleaner.At("Mon 10:00").Ping()
	}

	for r, method := range map[*harness.Rig]string{scaler: http.MethodPatch, cleaner: http.MethodDelete} {
		var freeze sync.Once
		var stored atomic.Pointer[time.Time]
		var losses, late atomic.Int64
		r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
			if request.Method == method && !strings.Contains(request.URL.Path, "overrides") && !isHandBack(request) {
				if at := stored.Load(); at != nil && time.Since(*at) > 2*time.Second {
					late.Add(1)
				}
				losses.Add(1)
				freeze.Do(func() {
					addOverride(b, "Freeze", day("Tue 02:00"))
					stored.Store(new(time.Now()))
				})
				time.Sleep(400 * time.Millisecond)
			}
			server.ServeHTTP(w, request)
		})
		r.At("Mon 20:00").Ping()
		b.Equal(method+"s that started late", late.Load(), 0)
		b.Equal("whether the freeze fell among the "+method+"s", losses.Load() > 0 && losses.Load() < objects, true)
		b.Run("delete", "override", "freeze")
	}
}

// isHandBack tells the write that follows a resize from the resize.
func isHandBack(request *http.Request) bool {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte("managedFields"))
}
