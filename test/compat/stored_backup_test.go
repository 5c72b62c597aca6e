package compat

import (
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

var snapshots = kube.Resource{
	Group:   "snapshot.storage.k8s.io",
	Version: "v1",
	Kind:    "VolumeSnapshot",
	Plural:  "volumesnapshots",
}

func backupStatus(r *harness.Rig) v1alpha1.BackupScheduleStatus {
	r.Helper()
	return harness.Get[v1alpha1.BackupSchedule](r.Bed, policy.BackupSchedules, "db").Status
}

// markReady does what a snapshot controller would, since none runs in the tests.
func markReady(r *harness.Rig, snapshot string) {
	r.Helper()
	r.Patch(r.Ref(snapshots, snapshot).Sub("status"), `status: {readyToUse: true}`)
}

// createsOfPing pings, and counts the requests to create something, even those that the server refused.
func createsOfPing(r *harness.Rig) (creates int) {
	r.Helper()
	for _, write := range r.Writes(func() { r.Ping() }) {
		if strings.HasPrefix(write, "POST ") {
			creates++
		}
	}
	return creates
}

// checkOnlyGains checks that the first sweep only adds the labels and the fields that a stored schedule lacks, and drops advice.
func checkOnlyGains(r *harness.Rig) {
	r.Helper()
	stored := backupStatus(r)
	writes := slices.DeleteFunc(r.Writes(func() { sweep(r) }), func(write string) bool { return strings.HasPrefix(write, "PATCH ") })
	r.Equal("writes of the first sweep, but for labels", len(writes), 1)
	r.Equal("its reports", r.Reported(), "")
	status := backupStatus(r)
	status.SpecHash, status.SpecTime, status.NextSlot, status.Retention = "", nil, nil, nil
	stored.Warnings = nil
	meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionBackedUp)
	r.Equal("the status, but for what it gains", status, stored)
	checkIdle(r)
}

func TestStoredRunningBackupFinishesAndIsNotMadeTwice(t *testing.T) {
	const (
		oldest  = "db-21010103t010000"
		older   = "db-21010103t020000"
		running = "db-21010103t030000"
		next    = "db-21010103t040000"
	)
	r := backingUp(t)
	load(r.Bed, "backup-job.yaml")
	checkOnlyGains(r.At("Mon 03:00"))

	r.Equal("creates while it runs", createsOfPing(r.At("Mon 03:05")), 0)
	r.Equal("backups while it runs", r.Names(kube.Jobs), []string{oldest, older, running})

	r.Finish(running, batchv1.JobComplete, harness.Day("Mon 03:10"))
	r.Equal("creates once it has finished", createsOfPing(r.At("Mon 03:10")), 0)
	status := backupStatus(r)
	r.Equal("the run", status.Run.Phase, v1alpha1.RunSucceeded)
	r.Equal("the last success", status.LastSuccessfulTime.UTC(), harness.Day("Mon 03:10"))
	r.Equal("backups under keepLast: 2", r.Names(kube.Jobs), []string{older, running})
	checkIdle(r)

	r.At("Mon 04:00").Ping()
	r.Equal("backups at the next slot", r.Names(kube.Jobs), []string{older, running, next})
	r.Equal("missed slots", backupStatus(r).MissedSlots, status.MissedSlots)
}

func TestStoredClaimsThatWereRefusedGetTheirSnapshots(t *testing.T) {
	r := backingUp(t)
	load(r.Bed, "backup-claims-refused.yaml")
	checkOnlyGains(r.At("Mon 02:00"))

	checkPendingClaimsFinish(r.At("Mon 02:00:15"))
}

// A crash leaves work that is due at once, so this is the one fixture on which the first pass must write.
func TestStoredClaimsThatACrashLeftGetTheirSnapshots(t *testing.T) {
	r := backingUp(t)
	load(r.Bed, "backup-claims-crashed.yaml")

	checkPendingClaimsFinish(r.At("Mon 02:00"))
}

// checkPendingClaimsFinish goes on with a run in which one of three claims has its snapshot.
func checkPendingClaimsFinish(r *harness.Rig) {
	r.Helper()
	previous := []string{"db-21010103t010000-a", "db-21010103t010000-b", "db-21010103t010000-c"}
	current := []string{"db-21010103t020000-a", "db-21010103t020000-b", "db-21010103t020000-c"}
	r.Equal("the stored run", backupStatus(r).Run.Phase, v1alpha1.RunClaimed)

	r.Equal("creates", createsOfPing(r), 2)
	r.Equal("snapshots", r.Names(snapshots), append(previous, current...))
	run := backupStatus(r).Run
	r.Equal("the run", run.Phase, v1alpha1.RunRunning)
	r.Equal("pending claims", run.Pending, "[]")

	for _, name := range current {
		markReady(r, name)
	}
	r.At("Mon 02:05").Ping()
	r.Equal("the run once all are ready", backupStatus(r).Run.Phase, v1alpha1.RunSucceeded)
	r.Equal("snapshots under keepLast: 1", r.Names(snapshots), current)
	checkIdle(r)
}

func TestAStoredVerifiedBackupStays(t *testing.T) {
	const verified, next = "db-21010103t010000", "db-21010103t030000"
	r := backingUp(t)
	load(r.Bed, "backup-verified.yaml")
	r.At("Mon 03:00").Ping()
	r.Finish(next, batchv1.JobComplete, harness.Day("Mon 03:10"))
	r.At("Mon 03:10").Ping()
	r.Equal("backups under keepLast: 1", r.Names(kube.Jobs), []string{verified, next})
	r.Equal("the last verified", backupStatus(r).LastVerified.Backup, verified)
	r.Contains(r.Condition(policy.BackupSchedules, "db", v1alpha1.ConditionVerified), "True")
	checkIdle(r)
}
