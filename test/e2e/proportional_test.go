package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// listsSince returns the paths of the reads that were sent from that time on, and that end in one of those plurals.
func listsSince(requests []timedRequest, since time.Time, plurals ...string) (paths []string) {
	for _, r := range requests {
		isList := slices.ContainsFunc(plurals, func(plural string) bool { return strings.HasSuffix(r.path, "/"+plural) })
		if isList && !r.isWrite && !r.arrived.Before(since) {
			paths = append(paths, r.path)
		}
	}
	slices.Sort(paths)
	return paths
}

func TestARingReadsOnlyTheNamespaceThatIsDue(t *testing.T) {
	b := installed(t, "knative")
	idle := b.Namespace(b.NS+"-idle", nil)
	idle.Deployment("web", 3)
	idle.ScaleWebToZeroAt("night", harness.SlotIn(time.Hour))
	b.Deployment("web", 3)
	proxy := b.Proxy(b.Account("upkeep-scale"))
	var log requestLog
	proxy.SetHook(log.hook)
	u := start(b, "serve", proxy.Config, "UPKEEP_FUNCTIONS=scale")
	send(b, u, testbed.Ping(""))
	// The install is new, so the process sweeps every 10 s. The slot must fall between two of those.
	time.Sleep(2500 * time.Millisecond)

	slot := harness.SlotIn(3 * time.Second)
	b.ScaleWebToZeroAt("night", slot)
	send(b, u, scaleScheduleAdded(b, "night"))
	b.RequireSetUpBefore(slot.Add(-time.Second))
	rung := time.Now()
	send(b, u, testbed.Ring("scale"))

	b.Equal("size", b.Replicas("web"), 0)
	requests := slices.DeleteFunc(log.take(), func(r timedRequest) bool { return r.arrived.After(slot.Add(time.Second)) })
	lists := listsSince(requests, rung, "scaleschedules", "deployments", "horizontalpodautoscalers")
	isOwn := func(path string) bool { return strings.Contains(path, "/namespaces/"+b.NS+"/") }
	b.Equal("whether it has read its own namespace", slices.ContainsFunc(lists, isOwn), true)
	b.Equal("lists elsewhere", slices.DeleteFunc(lists, isOwn), "[]")
	b.Equal("lists at the instant", listsSince(requests, slot, "scaleschedules", "horizontalpodautoscalers"), "[]")
}

func TestWhatChangesDuringTheLeadIsObeyed(t *testing.T) {
	b := harness.New(t, cluster)
	unchanged, suspended, marked, late := b, b.Namespace(b.NS+"-a", nil), b.Namespace(b.NS+"-b", nil), b.Namespace(b.NS+"-c", nil)
	tenants := []*harness.Bed{unchanged, suspended, marked, late}
	for _, tenant := range tenants[:3] {
		tenant.Deployment("web", 3)
	}
	u := start(b, "serve", cluster.Config, "UPKEEP_FUNCTIONS=scale")
	slot := harness.SlotIn(harness.SetUpRoom + 3*time.Second)
	for _, tenant := range tenants {
		tenant.Policy("ScaleSchedule", "night", `targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}],
  rules: [{name: night, %s, replicas: 0}]`, harness.OnceAt(slot))
	}

	replied := ping(b, u)
	time.Sleep(time.Until(slot.Add(-3 * time.Second)))
	suspended.Patch(suspended.Ref(policy.ScaleSchedules, "night"), `spec: {suspend: true}`)
	marked.Patch(marked.Ref(kube.Deployments, "web"), `metadata: {labels: {upkeep.dev/keep: "true"}}`)
	late.Deployment("web", 3)
	b.RequireSetUpBefore(slot)
	b.Must(<-replied)

	var sizes []int32
	for _, tenant := range tenants {
		sizes = append(sizes, tenant.Replicas("web"))
	}
	b.Equal("sizes: unchanged, suspended, marked, new", sizes, "[0 3 3 0]")
}

func TestABackupThatEndsDuringTheLeadIsNotInTheWay(t *testing.T) {
	b := harness.New(t, cluster)
	u := start(b, "serve", cluster.Config, "UPKEEP_FUNCTIONS=backup")
	slot := harness.SlotIn(harness.SetUpRoom)
	b.Policy("BackupSchedule", "db", `%s, template: {apiVersion: batch/v1, kind: Job,
  spec: {managedBy: example.com/test, template: %s}}`, harness.OnceAt(slot), harness.PodTemplate)
	b.Run("annotate", "backupschedule", "db", "upkeep.dev/run-now="+time.Now().UTC().Format(time.RFC3339))

	replied := ping(b, u)
	b.Eventually("backups", func() any { return len(b.Names(kube.Jobs)) }, 1)
	time.Sleep(time.Until(slot.Add(-1500 * time.Millisecond)))
	b.Finish(b.Names(kube.Jobs)[0], batchv1.JobComplete, time.Now())
	b.RequireSetUpBefore(slot)
	b.Must(<-replied)
	b.Equal("backups", len(b.Names(kube.Jobs)), 2)
}

func TestAnEditDuringTheLeadJudgesTheBackupsAnew(t *testing.T) {
	b := harness.New(t, cluster)
	for _, age := range []time.Duration{2 * time.Hour, time.Hour} {
		slot := time.Now().Add(-age).UTC()
		b.FinishedJob("db-"+slot.Format("20060102t150405"), batchv1.JobComplete, slot, "labels: {upkeep.dev/schedule: db}")
	}
	older := b.Names(kube.Jobs)[0]
	b.Run("label", "job", older, "checked=yes")
	u := start(b, "serve", cluster.Config, "UPKEEP_FUNCTIONS=backup")
	slot := harness.SlotIn(harness.SetUpRoom)
	b.BackUpAt(slot)

	replied := ping(b, u)
	time.Sleep(time.Until(slot.Add(-time.Second)))
	// From now on, only the older one is a success.
	b.Patch(b.Ref(policy.BackupSchedules, "db"), `spec: {retention: {keepLast: 1}, outcome: {
  succeeded: {jsonPath: .metadata.labels.checked, values: ["yes"]}, failed: {jsonPath: .status.succeeded, values: ["9"]}}}`)
	b.RequireSetUpBefore(slot)
	b.Must(<-replied)
	b.Equal("whether the last success is left", slices.Contains(b.Names(kube.Jobs), older), true)
}

// ping sends one in the background.
func ping(b *harness.Bed, u *testbed.Upkeep) (replied <-chan error) {
	reply := make(chan error, 1)
	go func() {
		_, err := u.Send(b.Ctx, testbed.Ping(""))
		reply <- err
	}()
	return reply
}
