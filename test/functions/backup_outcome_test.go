package functions

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// These tests are of backups whose state is in doubt, and of retention that has just changed.

func backedUp(r *harness.Rig) string {
	r.Helper()
	return r.Condition(policy.BackupSchedules, "db", v1alpha1.ConditionBackedUp)
}

func backupWarnings(r *harness.Rig) string {
	r.Helper()
	return strings.Join(backupStatus(r).Warnings, "\n")
}

func loseStatus(r *harness.Rig) {
	r.Helper()
	r.Patch(r.Ref(policy.BackupSchedules, "db").Sub("status"), "status: null")
}

// backUpFor makes that many hourly Jobs, from 01:00 on, which all succeed.
func backUpFor(r *harness.Rig, hours int) {
	r.Helper()
	for hour := 1; hour <= hours; hour++ {
		backUpAt(r, hour)
	}
}

func TestGoodSnapshotsStayWhileTheirDriverHasABadHour(t *testing.T) {
	for _, retention := range []string{"keepLast: 30", "keepLast: 30, keepFailed: 0"} {
		r := backingUp(t)
		addBoundClaims(r.Bed, "flaky", "healthy")
		applyHourlyBackup(r, snapshots, "", "claimSelector: {}, timeout: 30m, retention: {notice: 0s, "+retention+"}")
		for hour := 1; hour <= 6; hour++ {
			snapshotAt(r, hour, "flaky", "healthy")
		}
		for hour := 1; hour <= 6; hour++ {
			setStatus(r, snapshots, slot(hour)+"-flaky", "readyToUse: false")
		}
		r.At("Mon 06:45").Ping()
		r.Contains(backedUp(r), "False BackupMissing", "flaky")
		r.Contains(backupWarnings(r), "had succeeded, and does not say so now")
		loseStatus(r)
		r.At("Mon 06:50").Ping()
		r.Equal("snapshots under "+retention, len(r.Names(snapshots)), 12)
	}
}

func TestOnlyABackupThatWasSeenToTimeOutIsPrunedAsAFailure(t *testing.T) {
	r := backingUp(t)
	r.Object(snapshots, "db-20200101t000000", "", snapshotSpec)
	r.Run("label", "volumesnapshot", "db-20200101t000000", "upkeep.dev/schedule=db")
	applyHourlyBackup(r, snapshots, snapshotSpec, "timeout: 30m, retention: {keepLast: 5, keepFailed: 1, notice: 0s}")
	atHour(r, 1).Ping()
	r.At("Mon 01:30").Ping()
	r.Equal("its label", harness.Get[kube.Metadata](r.Bed, snapshots, slot(1)).Labels["upkeep.dev/outcome"], "TimedOut")

	loseStatus(r)
	atHour(r, 2).Ping()
	r.At("Mon 02:30").Ping()
	r.Equal("snapshots", r.Names(snapshots), []string{"db-20200101t000000", slot(2)})
	r.Contains(backupWarnings(r), "db-20200101t000000 has no known outcome")
}

func TestAJobThatHangsMakesWayThoughItsScheduleWasMadeAgain(t *testing.T) {
	r := backingUp(t)
	const spec = `schedule: "@date 2101-01-03 %s", timeout: 30m, ` + jobTemplate
	r.Policy("BackupSchedule", "db", spec, "01:00")
	atHour(r, 1).Ping()
	r.Run("delete", "backupschedule", "db")
	r.Policy("BackupSchedule", "db", spec, "02:00")
	r.At("Mon 01:10").Ping()
	r.Eventually("Jobs", func() any {
		atHour(r, 2).Ping()
		return r.Names(kube.Jobs)
	}, []string{slot(2)})
}

func TestAScheduleThatIsMadeAgainWithATypoPrunesNoSuccess(t *testing.T) {
	const typo = `timeout: 30m, outcome: {succeeded: {jsonPath: .status.succeded, values: ["1"]}}, `
	for _, retention := range []string{"", "retention: {keepLast: 10, keepFailed: 0, notice: 0s}, "} {
		r := backingUp(t)
		r.Policy("BackupSchedule", "db", hourly+jobTemplate)
		backUpFor(r, 6)
		r.Run("delete", "backupschedule", "db")
		r.Policy("BackupSchedule", "db", "%s", hourly+typo+retention+jobTemplate)
		r.At("Mon 06:45").Ping()
		atHour(r, 7).Ping()
		r.Equal("backups with "+retention, len(r.Names(kube.Jobs)), 7)
		r.Contains(backupWarnings(r), "check outcome")
	}
}

func TestNothingIsPrunedByAScheduleThatChangesWhileItsBackupsAreListed(t *testing.T) {
	for name, change := range map[string][]string{
		"corrected": {"patch", "backupschedule", "db", "--type=merge", "-p", `{"spec": {"retention": {"keepLast": 10}}}`},
		"suspended": {"patch", "backupschedule", "db", "--type=merge", "-p", `{"spec": {"suspend": true}}`},
		"deleted":   {"delete", "backupschedule", "db"},
	} {
		r := backingUp(t)
		r.Policy("BackupSchedule", "db", hourly+jobTemplate+", retention: {keepLast: 1, notice: 0s}")
		backUpAt(r, 1)
		r.Ping()
		// The status will not change for these, so no conflict on it can stop the pass.
		for i := range 3 {
			r.FinishedJob(fmt.Sprintf("db-2020010%dt000000", i+1), complete, day("Mon 00:00"), "labels: {upkeep.dev/schedule: db}")
		}
		r.Before(http.MethodGet, "/jobs", func() { r.Run(change...) })
		r.Ping()
		r.Equal("backups of a schedule that was "+name, len(r.Names(kube.Jobs)), 4)
	}
}

func TestAnEditedRetentionGivesNotice(t *testing.T) {
	const once = `schedule: "0 1-4 * * MON", ` + jobTemplate
	for name, change := range map[string]func(*harness.Rig){
		"edited":     func(*harness.Rig) {},
		"made again": func(r *harness.Rig) { r.Run("delete", "backupschedule", "db") },
	} {
		t.Run(name, func(t *testing.T) {
			r := backingUp(t)
			r.Policy("BackupSchedule", "db", once+", retention: {keepHourly: 30}")
			backUpFor(r, 4)
			change(r)
			r.Policy("BackupSchedule", "db", once+", retention: {keepHourly: 1}")
			r.Reported()
			r.Equal("the next run", r.At("Mon 10:00").Ping(), day("Tue 10:00"))
			const notice = "will prune 3 backups at 2101-01-04T10:00:00Z"
			r.Contains(r.Reported(), "Announced: ", notice)
			r.Contains(backupWarnings(r), notice)
			r.At("Tue 09:59:59").AtRest()
			r.Equal("backups during the notice", len(r.Names(kube.Jobs)), 4)
			r.At("Tue 10:00").Ping()
			r.Equal("backups after it", r.Names(kube.Jobs), []string{slot(4)})
			r.Equal("warnings", backupWarnings(r), "")
		})
	}
}

func TestAfterJobFollowsNeitherADrillNorAScheduleThatFollowsIt(t *testing.T) {
	const (
		afterApp = `afterJob: {selector: {matchLabels: {app: shop}}}, `
		labelled = `template: {apiVersion: batch/v1, kind: Job, metadata: {labels: {app: shop}}, ` +
			`spec: {managedBy: example.com/test, template: ` + harness.PodTemplate + `}}`
	)
	for name, c := range map[string]struct {
		specs   map[string]string
		backups int
	}{
		"its own drill":  {map[string]string{"db": afterApp + labelled + `, drill: {steps: [{name: check, ` + labelled + `}]}`}, 1},
		"another's Jobs": {map[string]string{"db": afterApp + labelled, "files": afterApp + labelled}, 2},
	} {
		r := backingUp(t)
		for schedule, spec := range c.specs {
			r.Policy("BackupSchedule", schedule, "%s", spec)
		}
		r.FinishedJob("migrate", complete, day("Mon 01:00"), "labels: {app: shop}")
		finished := map[string]bool{"migrate": true}
		for hour := 1; hour <= 4; hour++ {
			atHour(r, hour).Ping()
			for _, job := range r.Names(kube.Jobs) {
				if !finished[job] {
					finished[job] = true
					r.Finish(job, complete, day(fmt.Sprintf("Mon %02d:30", hour)))
				}
			}
		}
		backups := remaining(r.Bed, kube.Jobs, kube.Query{Namespace: r.NS, Selector: v1alpha1.LabelSchedule}, "")
		r.Equal("backups beside "+name, len(backups), c.backups)
	}
}

func TestASnapshotsErrorShowsAtOnce(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, snapshots, snapshotSpec, "")
	atHour(r, 1).Ping()
	setStatus(r, snapshots, slot(1), "readyToUse: false, error: {message: no such snapshot class}")
	r.At("Mon 01:00:05").Ping()
	r.Contains(backupWarnings(r), slot(1), "no such snapshot class")
	r.Contains(newOperator(r.Bed).upkeep("backups", "db"), "no such snapshot class")
}

func TestAColdBackupIsNeverDeletedWhileItMayFence(t *testing.T) {
	for name, c := range map[string]struct{ cluster, backup string }{
		"by its own spec": {backup: "online: false"},
		"by its Cluster":  {cluster: "backup: {volumeSnapshot: {online: false}}"},
	} {
		r := backingUp(t)
		r.Object(harness.PostgresClusters, "main", "", "instances: 1, "+c.cluster)
		applyHourlyBackup(r, cnpgBackups, "cluster: {name: main}, method: volumeSnapshot, "+c.backup,
			"timeout: 30m, retention: {keepLast: 1, keepFailed: 0, notice: 0s}")
		atHour(r, 1).Ping()
		setStatus(r, cnpgBackups, slot(1), "phase: running")
		atHour(r, 2).Ping()
		r.Equal("backups, with one that is cold "+name, r.Names(cnpgBackups), []string{slot(1)})
		r.Contains(r.Ready(policy.BackupSchedules, "db"), "False Blocked", "could leave Postgres fenced")
	}
}

func TestABackupThatANebulaRestoreUsesStays(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, nebulaBackups, "config: {clusterName: graph}", "retention: {keepLast: 1}")
	r.Object(nebulaRestores, "copy", "", "config: {backupName: FULL1}")
	const isComplete = `conditions: [{type: Complete, status: "True"}]`
	for hour := 1; hour <= 2; hour++ {
		atHour(r, hour).Ping()
		setStatus(r, nebulaBackups, slot(hour), fmt.Sprintf("backupName: FULL%d, %s", hour, isComplete))
	}
	r.Ping()
	r.Equal("backups during the restore", r.Names(nebulaBackups), []string{slot(1), slot(2)})
	setStatus(r, nebulaRestores, "copy", isComplete)
	r.Ping()
	r.Equal("backups after it", r.Names(nebulaBackups), []string{slot(2)})
}
