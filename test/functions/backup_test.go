package functions

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

const (
	hourly = `schedule: "0 * * * *", `
	// The Job controller ignores these Jobs, so that a test can finish them at times of its own clock.
	jobTemplate = `template: {apiVersion: batch/v1, kind: Job, ` +
		`spec: {managedBy: example.com/test, template: ` + harness.PodTemplate + `}}`
)

func backupStatus(r *harness.Rig) v1alpha1.BackupScheduleStatus {
	r.Helper()
	return harness.Get[v1alpha1.BackupSchedule](r.Bed, policy.BackupSchedules, "db").Status
}

// slot returns the name of the backup that schedule "db" makes at that hour on Monday.
func slot(hour int) string {
	return fmt.Sprintf("db-21010103t%02d0000", hour)
}

// atHour sets the clock to that hour on Monday.
func atHour(r *harness.Rig, hour int) *harness.Rig {
	return r.At(fmt.Sprintf("Mon %02d:00", hour))
}

func runNow(r *harness.Rig, at string) {
	requestedAt := instant.Format(day(at))
	r.Patch(r.Ref(policy.BackupSchedules, "db"), `metadata: {annotations: {upkeep.dev/run-now: %q}}`, requestedAt)
}

func TestBackupCatchesUpOnce(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+jobTemplate)
	r.At("Mon 02:00").Ping()
	r.Finish("db-21010103t020000", complete, day("Mon 02:10"))
	missedBefore := backupStatus(r).MissedSlots
	r.At("Mon 08:20").Ping()
	r.Contains(r.Reported(), "missed 5 slots")
	r.AtRest()
	r.Equal("backups", r.Names(kube.Jobs), "[db-21010103t020000 db-21010103t080000]")
	status := backupStatus(r)
	r.Equal("newly missed slots", status.MissedSlots-missedBefore, 5)
	r.Equal("lastBackup", status.LastBackup, "db-21010103t080000")
	r.Equal("lastScheduleTime", status.LastScheduleTime.UTC(), day("Mon 08:00"))
	r.Equal("lastSuccessfulTime", status.LastSuccessfulTime.UTC(), day("Mon 02:10"))
}

func TestBackupWaitsForTheRunningOne(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+`
  template: {apiVersion: batch/v1, kind: Job, spec: {backoffLimit: 0, template: `+harness.PodTemplate+`}}`)
	r.At("Mon 02:00").Ping()
	r.At("Mon 03:00").Ping()
	r.Equal("backups", r.Names(kube.Jobs), "[db-21010103t020000]")
	r.End("db-21010103t020000", corev1.PodFailed)
	r.At("Mon 03:05").Event(kube.Jobs, "db-21010103t020000")
	r.Equal("backups", r.Names(kube.Jobs), "[db-21010103t020000 db-21010103t030000]")
	r.Contains(backupStatus(r).LastFailure.Message, "db-21010103t020000", "BackoffLimitExceeded")
}

func TestBackupIsNeverMadeAgain(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+jobTemplate)
	r.At("Mon 02:00").Ping()
	r.Run("delete", "job", "db-21010103t020000")
	r.At("Mon 02:30").Ping()
	r.Equal("backups", r.Names(kube.Jobs), "[]")
	r.Equal("the run's phase", backupStatus(r).Run.Phase, "Lost")
}

func TestBackupSurvivesACrashAfterAnyWrite(t *testing.T) {
	for writes := range 3 {
		t.Run(fmt.Sprint(writes), func(t *testing.T) {
			r := backingUp(t)
			r.Policy("BackupSchedule", "db", hourly+jobTemplate)
			crashed := r.At("Mon 02:00").Crash(writes)
			r.Equal("whether the pass crashed", crashed, true)
			var copies sync.WaitGroup
			for range 3 {
				copies.Go(func() { r.At("Mon 02:00:05").Ping() })
			}
			copies.Wait()
			r.Equal("backups", r.Names(kube.Jobs), "[db-21010103t020000]")
			r.Equal("the run's phase", backupStatus(r).Run.Phase, "Running")
		})
	}
}

func TestBackupSuspended(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+jobTemplate+", suspend: true")
	r.Equal("whether no next run is asked for", r.At("Mon 02:00").Ping().IsZero(), true)
	r.Contains(r.Ready(policy.BackupSchedules, "db"), "Suspended")
	r.Policy("BackupSchedule", "db", hourly+jobTemplate)
	r.At("Mon 05:30").Ping()
	r.Equal("backups", r.Names(kube.Jobs), "[db-21010103t050000]")
}

func TestBackupTakesTheTemplatesMetadataOnly(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+`template: {apiVersion: batch/v1, kind: Job,
  metadata: {labels: {team: data}, annotations: {note: hi}},
  spec: {ttlSecondsAfterFinished: 5, template: `+harness.PodTemplate+`}}`)
	r.Patch(r.Ref(policy.BackupSchedules, "db"), `metadata: {labels: {argocd.argoproj.io/instance: shop}}`)
	r.At("Mon 02:00").Ping()
	job := harness.Get[batchv1.Job](r.Bed, kube.Jobs, "db-21010103t020000")
	r.Equal("labels", job.Labels, "map[team:data upkeep.dev/schedule:db upkeep.dev/slot:21010103t020000]")
	r.Equal("the template's annotation", job.Annotations["note"], "hi")
	r.Equal("owners", job.OwnerReferences, "[]")
	r.Equal("ttlSecondsAfterFinished", job.Spec.TTLSecondsAfterFinished, nil)
}

func TestBackupASlotAndRunNowReachTwoCopies(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+jobTemplate)
	runNow(r, "Mon 02:00:01")
	var copies sync.WaitGroup
	for range 2 {
		copies.Go(func() { r.At("Mon 02:00:01").Ping() })
	}
	copies.Wait()
	r.Equal("backups while the first runs", r.Names(kube.Jobs), []string{slot(2)})
	r.Finish(slot(2), complete, day("Mon 02:05"))
	r.At("Mon 02:05").Event(kube.Jobs, slot(2))
	r.Equal("backups once the first has finished", r.Names(kube.Jobs), []string{slot(2), "db-21010103t020001"})
	r.Finish("db-21010103t020001", complete, day("Mon 02:10"))
	r.At("Mon 02:10").Ping()
	r.AtRest()
}

func TestBackupRetriesAndGoesStale(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db",
		`schedule: "0 2 * * *", retries: 1, freshWithin: 26h, startingDeadline: 1h, `+jobTemplate)
	r.At("Mon 02:00").Ping()
	r.Finish(slot(2), failed, day("Mon 02:10"))
	retryAt := r.At("Mon 02:10").Ping()
	r.AtTime(retryAt).Ping()
	r.Finish(slot(2)+"-retry1", complete, day("Mon 02:20"))
	r.At("Mon 02:20").Ping()
	r.Equal("freshUntil", backupStatus(r).FreshUntil.UTC(), day("Tue 04:20"))
	r.Contains(r.Condition(policy.BackupSchedules, "db", "Fresh"), "True")
	r.Reported()

	r.Equal("the next run", r.At("Tue 03:01").Ping(), day("Tue 04:20"))
	r.At("Tue 04:20").Ping()
	r.Contains(r.Reported(), "past startingDeadline", "Stale: no backup has succeeded within 26h")
	r.Equal("backups", len(r.Names(kube.Jobs)), 2)
	r.AtRest()
}

func TestBackupRetriesASlotThatWasRefused(t *testing.T) {
	r := backingUp(t)
	misspeltTemplate := strings.Replace(jobTemplate, "managedBy", "managedBuy", 1)
	r.Policy("BackupSchedule", "db", hourly+"%s", misspeltTemplate)
	r.Equal("the time of the retry", r.At("Mon 02:00").Ping(), day("Mon 02:00:15"))
	r.Contains(r.Ready(policy.BackupSchedules, "db"), "False CreateFailed", "managedBuy")
	r.AtRest()
	r.Policy("BackupSchedule", "db", hourly+jobTemplate)
	r.At("Mon 02:00:05").Ping()
	r.Equal("backups", r.Names(kube.Jobs), []string{slot(2)})
	r.Contains(r.Ready(policy.BackupSchedules, "db"), "True")
}

func TestBackupPrunesOnlyItsOwnAndNotWhileSuspended(t *testing.T) {
	r := backingUp(t)
	// Neither of these is a backup: one has only a backup's labels, and the other only a backup's name.
	r.FinishedJob("db-copy", complete, day("Mon 00:00"),
		"labels: {upkeep.dev/schedule: db, upkeep.dev/slot: 21010103t000000}")
	r.FinishedJob(slot(0), complete, day("Mon 00:00"))
	r.Policy("BackupSchedule", "db", hourly+jobTemplate)
	for hour := 1; hour <= 3; hour++ {
		atHour(r, hour).Ping()
		r.Finish(slot(hour), complete, day("Mon 03:00"))
	}
	r.Patch(r.Ref(kube.Jobs, slot(1)), `metadata: {annotations: {upkeep.dev/keep: "true"}}`)
	for _, setting := range []string{"suspend: true", "dryRun: true"} {
		r.Policy("BackupSchedule", "db", "%s", hourly+jobTemplate+", retention: {keepLast: 1, notice: 0s}, "+setting)
		r.Ping()
		r.Equal("Jobs with "+setting, len(r.Names(kube.Jobs)), 5)
	}
	r.Contains(r.Reported(), "Planned: dry run: pruned 1 backup: "+slot(2))
	r.AtRest()
	r.Policy("BackupSchedule", "db", hourly+jobTemplate+", retention: {keepLast: 1, notice: 0s}")
	r.Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), []string{slot(0), slot(1), slot(3), "db-copy"})
	kept := backupStatus(r).Kept
	r.Equal("backups that the status lists as kept", len(kept), 2)
	r.Equal("the first kept backup and its reason", kept[0], "{"+slot(3)+" the newest success}")
	r.Equal("the second kept backup and its reason", kept[1], "{"+slot(1)+" marked upkeep.dev/keep}")
}

func TestBackupDryRunCreatesNothing(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+jobTemplate+", dryRun: true")
	r.At("Mon 02:00").Ping()
	r.Contains(r.Reported(), "Planned: dry run: created Job "+slot(2))
	r.AtRest()
	r.Equal("Jobs", r.Names(kube.Jobs), "[]")
}

func TestBackupsGoWithTheirScheduleOnlyIfAsked(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+jobTemplate+", deletionPolicy: Delete")
	r.At("Mon 01:00").Ping()
	r.Finish(slot(1), complete, day("Mon 01:10"))
	r.Patch(r.Ref(kube.Jobs, slot(1)), `metadata: {labels: {upkeep.dev/keep: "true"}}`)
	r.At("Mon 02:00").Ping()
	r.Run("delete", "backupschedule", "db")
	r.Eventually("Jobs", func() any { return r.Names(kube.Jobs) }, []string{slot(1)})
}

func TestBackupATimedOutJobStopsBeforeTheNextStarts(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+`timeout: 30m,
  template: {apiVersion: batch/v1, kind: Job, spec: {template: `+harness.PodTemplate+`}}`)
	r.At("Mon 01:00").Ping()
	r.At("Mon 01:30").Ping()
	r.Contains(backupStatus(r).LastFailure.Message, "timeout of 30m")
	r.Equal("Jobs before the next slot is due", r.Names(kube.Jobs), []string{slot(1)})
	r.At("Mon 02:00")
	r.Eventually("Jobs", func() any {
		r.Ping()
		return r.Names(kube.Jobs)
	}, []string{slot(2)})
}
