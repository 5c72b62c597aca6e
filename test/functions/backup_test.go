package functions

import (
	"fmt"
	"sync"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
)

const (
	hourly = `schedule: "0 * * * *", `
	// The test ends these Jobs itself, at times of its own clock.
	jobTemplate = `template: {apiVersion: batch/v1, kind: Job, spec: {managedBy: example.com/test, template: ` + harness.PodTemplate + `}}`
)

func backupStatus(r *harness.Rig) v1alpha1.BackupScheduleStatus {
	r.Helper()
	return harness.Get[v1alpha1.BackupSchedule](r.Bed, kube.BackupSchedules, "db").Status
}

func TestBackupCatchesUpOnce(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+jobTemplate)
	r.At("Mon 02:00").Ping()
	r.Finish("db-21010103t020000", complete, day("Mon 02:10"))
	before := backupStatus(r).MissedSlots
	r.At("Mon 08:20").Ping()
	r.Contains(r.Reported(), "missed 5 slots")
	r.AtRest()
	r.Equal("backups", r.Names(kube.Jobs), "[db-21010103t020000 db-21010103t080000]")
	s := backupStatus(r)
	r.Equal("status", []any{s.MissedSlots - before, s.LastBackup, s.LastScheduleTime.UTC(), s.LastSuccessfulTime.UTC()},
		[]any{5, "db-21010103t080000", day("Mon 08:00"), day("Mon 02:10")})
}

func TestBackupWaitsForTheRunningOne(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+`template: {apiVersion: batch/v1, kind: Job, spec: {backoffLimit: 0, template: `+harness.PodTemplate+`}}`)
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
	r.Equal("backups, and the run", []any{r.Names(kube.Jobs), backupStatus(r).Run.Phase}, "[[] Lost]")
}

func TestBackupSurvivesACrashAfterAnyWrite(t *testing.T) {
	for writes := range 3 {
		t.Run(fmt.Sprint(writes), func(t *testing.T) {
			r := backingUp(t)
			r.Policy("BackupSchedule", "db", hourly+jobTemplate)
			r.Equal("crashed", r.At("Mon 02:00").Crash(chore.Scope{Namespace: r.NS}, writes), true)
			var copies sync.WaitGroup
			for range 3 {
				copies.Go(func() { r.At("Mon 02:00:05").Ping() })
			}
			copies.Wait()
			r.Equal("backups, and the run", []any{r.Names(kube.Jobs), backupStatus(r).Run.Phase}, "[[db-21010103t020000] Running]")
		})
	}
}

func TestBackupSuspended(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+jobTemplate+", suspend: true")
	r.Equal("no next time", r.At("Mon 02:00").Ping().IsZero(), true)
	r.Contains(r.Ready(kube.BackupSchedules, "db"), "Suspended")
	r.Policy("BackupSchedule", "db", hourly+jobTemplate)
	r.At("Mon 05:30").Ping()
	r.Equal("backups", r.Names(kube.Jobs), "[db-21010103t050000]")
}

func TestBackupTakesTheTemplatesMetadataOnly(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+`template: {apiVersion: batch/v1, kind: Job, metadata: {labels: {team: data}, annotations: {note: hi}},
  spec: {ttlSecondsAfterFinished: 5, template: `+harness.PodTemplate+`}}`)
	r.Patch(r.Ref(kube.BackupSchedules, "db"), `metadata: {labels: {argocd.argoproj.io/instance: shop}}`)
	r.At("Mon 02:00").Ping()
	job := harness.Get[batchv1.Job](r.Bed, kube.Jobs, "db-21010103t020000")
	r.Equal("labels", job.Labels, "map[team:data upkeep.dev/schedule:db upkeep.dev/slot:21010103t020000]")
	r.Equal("annotation, owners, TTL", []any{job.Annotations["note"], job.OwnerReferences, job.Spec.TTLSecondsAfterFinished}, "[hi [] <nil>]")
}
