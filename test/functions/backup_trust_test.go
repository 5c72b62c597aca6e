package functions

import (
	"fmt"
	"strings"
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

func TestBackupAnEditDoesNotRunThePast(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", `schedule: "@date 2101-01-03 23:00:00", `+jobTemplate)
	r.At("Mon 10:00").Ping()
	r.Policy("BackupSchedule", "db", hourly+jobTemplate)
	r.Equal("the next run", r.At("Mon 10:00:04").Ping(), day("Mon 11:00"))
	r.Equal("backups", r.Names(kube.Jobs), "[]")
	r.AtRest()
	atHour(r, 11).Ping()
	r.Equal("backups", r.Names(kube.Jobs), []string{slot(11)})
	r.Equal("missed slots", backupStatus(r).MissedSlots, 0)
}

func TestBackupAnEditDropsNoSlotThatWasDue(t *testing.T) {
	for _, cause := range []string{"a running backup", "downtime"} {
		r := backingUp(t)
		r.Policy("BackupSchedule", "db", hourly+jobTemplate)
		atHour(r, 1).Ping()
		if cause == "a running backup" {
			atHour(r, 2).Ping()
		}
		r.Policy("BackupSchedule", "db", `schedule: "15 2 * * *", `+jobTemplate)
		r.At("Mon 02:30").Ping()
		r.Finish(slot(1), complete, day("Mon 02:40"))
		r.At("Mon 02:40").Ping()
		r.Equal("backups after "+cause+" and an edit", r.Names(kube.Jobs), []string{slot(1), slot(2)})
		r.AtRest()
	}
}

func TestBackupABackdatedRunNowDisplacesNothing(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", `schedule: "0 2 * * MON-WED", retention: {keepDaily: 4}, `+jobTemplate)
	backUpAt := func(at string) {
		r.At(at).Ping()
		r.Finish(backupStatus(r).LastBackup, complete, day(at))
		r.Ping()
	}
	for _, weekday := range []string{"Mon", "Tue", "Wed"} {
		backUpAt(weekday + " 02:00")
	}
	scheduled := r.Names(kube.Jobs)
	for i, backdated := range []string{"Mon 23:00", "Tue 23:00", "Wed 23:00", "Thu 23:00", "Fri 23:00"} {
		runNow(r, backdated)
		backUpAt(fmt.Sprintf("Sat 1%d:00", i))
	}
	r.Equal("backups", r.Names(kube.Jobs), append(scheduled, "db-21010108t140000"))
	r.AtRest()
}

func TestBackupOneThatIsStuckFailsAndIsRetried(t *testing.T) {
	for _, phase := range []string{"walArchivingFailing", "invalid backup definition"} {
		r := backingUp(t)
		applyHourlyBackup(r, cnpgBackups, `cluster: {name: main}`, `retries: 3`)
		atHour(r, 1).Ping()
		setStatus(r, cnpgBackups, slot(1), "phase: "+phase)
		r.Equal("the retry", r.At("Mon 01:01").Ping(), day("Mon 01:01:15"))
		r.Contains(r.Condition(policy.BackupSchedules, "db", v1alpha1.ConditionBackedUp), "False", "failed: "+phase)
		r.At("Mon 01:01:15").Ping()
		r.Equal("backups", r.Names(cnpgBackups), []string{slot(1) + "-retry1"})
	}
}

func TestBackupOneThatIsBeingRestoredStays(t *testing.T) {
	for _, c := range []struct {
		kind, restorer               kube.Resource
		spec, succeeded, from, ended string
	}{{
		kind: snapshots, spec: snapshotSpec, succeeded: snapshotReady,
		restorer: kube.PVCs, ended: "Bound",
		from: `accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}},
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: %s}`,
	}, {
		kind: veleroBackups, succeeded: "phase: Completed",
		restorer: kube.Resource{Group: "velero.io", Version: "v1", Kind: "Restore", Plural: "restores"},
		from:     "backupName: %s", ended: "Completed",
	}, {
		kind: cnpgBackups, spec: "cluster: {name: main}", succeeded: "phase: completed",
		restorer: harness.PostgresClusters,
		from:     "instances: 1, bootstrap: {recovery: {backup: {name: %s}}}", ended: "Cluster in healthy state",
	}} {
		r := backingUp(t)
		status := r.Ref(c.restorer, "copy").Sub("status")
		if c.kind == veleroBackups {
			status = r.Ref(c.restorer, "copy") // a Restore has no such subresource
		}
		applyHourlyBackup(r, c.kind, c.spec, `retention: {keepLast: 1}`)
		atHour(r, 1).Ping()
		setStatus(r, c.kind, slot(1), c.succeeded)
		r.Apply(`{apiVersion: %s, kind: %s, metadata: {name: copy}, spec: {%s}}`,
			c.restorer.TypeMeta().APIVersion, c.restorer.Kind, fmt.Sprintf(c.from, slot(1)))
		atHour(r, 2).Ping()
		setStatus(r, c.kind, slot(2), c.succeeded)
		r.Ping()
		r.Equal("whether one was pruned", strings.Contains(r.Reported(), "Pruned"), false)
		r.Contains(fmt.Sprint(backupStatus(r).Warnings), slot(1)+" stays", "/copy is being restored from it")

		r.Patch(status, `status: {phase: %s}`, c.ended)
		r.Ping()
		r.Contains(r.Reported(), "pruned 1 backup: "+slot(1))
	}
}

func TestBackupSnapshotsOfAnEarlierMethodAreNotPruned(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, cnpgBackups, `cluster: {name: main}, method: volumeSnapshot`, "")
	atHour(r, 1).Ping()
	setStatus(r, cnpgBackups, slot(1), `phase: completed`)
	applyHourlyBackup(r, cnpgBackups, `cluster: {name: main}`, `retention: {keepLast: 1, notice: 0s}`)
	atHour(r, 2).Ping()
	setStatus(r, cnpgBackups, slot(2), `phase: completed`)
	r.Ping()
	r.Equal("backups", r.Names(cnpgBackups), []string{slot(1), slot(2)})
	r.Contains(fmt.Sprint(backupStatus(r).Warnings), "a schedule with another method may not delete")
}

func TestBackupATemplateThatWouldBeRefusedIsNotReadyAtOnce(t *testing.T) {
	const tonight = `schedule: "@date 2101-01-03 23:00:00", `
	for spec, cause := range map[string]string{
		`backofLimit: 1, template: ` + harness.PodTemplate:               "backofLimit",
		`template: {spec: {containers: [{name: main, image: busybox}]}}`: "restartPolicy",
	} {
		r := backingUp(t)
		r.Policy("BackupSchedule", "db", tonight+`template: {apiVersion: batch/v1, kind: Job, spec: {%s}}`, spec)
		r.At("Mon 10:00").Ping()
		r.Contains(r.Ready(policy.BackupSchedules, "db"), "False TemplateRefused", cause)
		r.AtRest()
		r.At("Mon 11:00").Ping()
		r.Contains(r.Ready(policy.BackupSchedules, "db"), "False TemplateRefused")
		r.Equal("reports of the same fault", r.Reported(), "")

		r.Policy("BackupSchedule", "db", tonight+jobTemplate)
		r.Ping()
		r.Contains(r.Ready(policy.BackupSchedules, "db"), "True")
		r.Equal("backups", r.Names(kube.Jobs), "[]")
		r.AtRest()
	}
}
