package e2e

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	// defaultLead is how long before its due time an alarm rings, unless UPKEEP_ALARM_LEAD is set.
	defaultLead = 10 * time.Second
	// setUpRoom is the time allowed for creating the policies that name a slot, once it is chosen. Everything
	// else is created before. It is less than the lead, so that a ping that is sent at once is held for the slot.
	setUpRoom = 5 * time.Second
	// coldStartRoom is the time allowed where the set-up also waits for a process to start and set its alarm.
	coldStartRoom = 10 * time.Second
)

// These are parts of a policy's spec.
const (
	webTarget   = `targets: [{apiVersion: apps/v1, kind: Deployment, name: web}]`
	jobTemplate = `template: {apiVersion: batch/v1, kind: Job, spec: {template: ` + harness.PodTemplate + `}}`
)

// slotIn returns a whole second that is at least d away.
func slotIn(d time.Duration) time.Time {
	return time.Now().Add(d + time.Second).Truncate(time.Second).UTC()
}

// requireSetUpBefore ends the test if the deadline has come. A slot that is older than
// its policy is never applied, so the test would fail for the wrong reason, or prove nothing.
func requireSetUpBefore(b *harness.Bed, deadline time.Time) {
	b.Helper()
	if overrun := time.Since(deadline); overrun >= 0 {
		b.Fatalf("the set-up ended %v too late; this machine needs more room before the slot", overrun)
	}
}

// onceAt returns the schedule field for a single slot.
func onceAt(slot time.Time) string {
	return fmt.Sprintf(`schedule: "@date %s"`, slot.Format(time.DateTime))
}

// scaleWebToZeroAt creates a ScaleSchedule for the Deployment "web".
func scaleWebToZeroAt(b *harness.Bed, name string, slot time.Time) {
	b.Helper()
	b.Policy("ScaleSchedule", name, `%s, rules: [{name: night, %s, replicas: 0}]`, webTarget, onceAt(slot))
}

// backUpAt creates the BackupSchedule "db", whose backup is a Job.
func backUpAt(b *harness.Bed, slot time.Time) {
	b.Helper()
	b.Policy("BackupSchedule", "db", "%s, %s", onceAt(slot), jobTemplate)
}

// scaleScheduleAdded returns the event that an ApiServerSource sends for a new ScaleSchedule.
func scaleScheduleAdded(b *harness.Bed, name string) testbed.Event {
	scope := pass.Scope{Kind: policy.ScaleSchedules.GroupKind(), Namespace: b.NS, Name: name}
	return testbed.Change("add", "upkeep.dev/v1alpha1", scope)
}

// jobUpdated returns the event that an ApiServerSource sends for a Job that has changed.
func jobUpdated(b *harness.Bed, name string) testbed.Event {
	scope := pass.Scope{Kind: kube.Jobs.GroupKind(), Namespace: b.NS, Name: name}
	return testbed.Change("update", "batch/v1", scope)
}

// checkThreeChores checks that whatever is running scales, cleans up and backs up, without being sent anything.
func checkThreeChores(b *harness.Bed) {
	b.Helper()
	b.Deployment("web", 3)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}`)
	b.Job("report")
	b.End("report", corev1.PodSucceeded)

	slot := slotIn(setUpRoom)
	scaleWebToZeroAt(b, "night", slot)
	backUpAt(b, slot)
	requireSetUpBefore(b, slot)

	backup := "db-" + slot.Format("20060102t150405")
	b.Eventually("size", func() any { return b.Replicas("web") }, 0)
	b.Eventually("Jobs", func() any { return b.Names(kube.Jobs) }, []string{backup})
	b.End(backup, corev1.PodSucceeded)
	b.Eventually("scale's Events", func() any { return b.Events("night") }, "[Normal Scaled]")
	b.Eventually("cleanup's Events", func() any { return b.Events("ttl") }, "[Normal Deleted]")
	b.Eventually("backup's Events", func() any { return b.Events("db") }, "[Normal Created Normal Succeeded]")
	b.Equal("Jobs, of which cleanup must keep the backup", b.Names(kube.Jobs), []string{backup})
}
