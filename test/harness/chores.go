package harness

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/kube"
)

// This file is for tests of the real binary, which go by the real clock.

// SetUpRoom is the time allowed for creating the policies that name a slot, once it is chosen. Everything
// else is created before. It is less than the lead, so that a ping that is sent at once is held for the slot.
const SetUpRoom = 5 * time.Second

// These are parts of a policy's spec.
const (
	WebTarget   = `targets: [{apiVersion: apps/v1, kind: Deployment, name: web}]`
	JobTemplate = `template: {apiVersion: batch/v1, kind: Job, spec: {template: ` + PodTemplate + `}}`
)

// SlotIn returns a whole second that is at least d away.
func SlotIn(d time.Duration) time.Time {
	return time.Now().Add(d + time.Second).Truncate(time.Second).UTC()
}

// RequireSetUpBefore ends the test if the deadline has come. A slot that is older than
// its policy is never applied, so the test would fail for the wrong reason, or prove nothing.
func (b *Bed) RequireSetUpBefore(deadline time.Time) {
	b.Helper()
	if overrun := time.Since(deadline); overrun >= 0 {
		b.Fatalf("the set-up ended %v too late; this machine needs more room before the slot", overrun)
	}
}

// OnceAt returns the schedule field for a single slot.
func OnceAt(slot time.Time) string {
	return fmt.Sprintf(`schedule: "@date %s"`, slot.Format(time.DateTime))
}

// ScaleWebToZeroAt creates a ScaleSchedule for the Deployment "web".
func (b *Bed) ScaleWebToZeroAt(name string, slot time.Time) {
	b.Helper()
	b.Policy("ScaleSchedule", name, `%s, rules: [{name: night, %s, replicas: 0}]`, WebTarget, OnceAt(slot))
}

// BackUpAt creates the BackupSchedule "db", whose backup is a Job.
func (b *Bed) BackUpAt(slot time.Time) {
	b.Helper()
	b.Policy("BackupSchedule", "db", "%s, %s", OnceAt(slot), JobTemplate)
}

// CheckThreeChores checks that whatever is running scales, cleans up and backs up, without being sent anything.
func (b *Bed) CheckThreeChores() {
	b.Helper()
	b.Deployment("web", 3)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}`)
	b.Job("report")
	b.End("report", corev1.PodSucceeded)

	slot := SlotIn(SetUpRoom)
	b.ScaleWebToZeroAt("night", slot)
	b.BackUpAt(slot)
	b.RequireSetUpBefore(slot)

	backup := "db-" + slot.Format("20060102t150405")
	b.Eventually("size", func() any { return b.Replicas("web") }, 0)
	b.Eventually("Jobs", func() any { return b.Names(kube.Jobs) }, []string{backup})
	b.End(backup, corev1.PodSucceeded)
	b.Eventually("scale's Events", func() any { return b.Events("night") }, "[Normal Scaled]")
	b.Eventually("cleanup's Events", func() any { return b.Events("ttl") }, "[Normal Deleted]")
	b.Eventually("backup's Events", func() any { return b.Events("db") }, "[Normal Created Normal Succeeded]")
	b.Equal("Jobs, of which cleanup must keep the backup", b.Names(kube.Jobs), []string{backup})
}
