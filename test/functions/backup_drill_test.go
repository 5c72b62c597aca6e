package functions

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var veleroRestoreKind = kube.Resource{Group: "velero.io", Version: "v1", Kind: "Restore", Plural: "restores"}

const (
	checkStep = `{name: check, ` + jobTemplate + `}`
	dataStep  = `{name: data, template: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {labels: {app: db}}, spec: {
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: $(UPKEEP_BACKUP)},
  accessModes: [ReadWriteOnce], resources: {requests: {storage: $(UPKEEP_RESTORE_SIZE)}}}}}`
	jobsWithDrill = hourly + jobTemplate + `, drill: {steps: [` + checkStep + `]}`
)

func drillRun(r *harness.Rig) v1alpha1.DrillRun {
	r.Helper()
	return *backupStatus(r).Drill.Run
}

func verified(r *harness.Rig) string {
	r.Helper()
	return r.Condition(policy.BackupSchedules, "db", v1alpha1.ConditionVerified)
}

func steps(r *harness.Rig, resource kube.Resource) []string {
	r.Helper()
	return remaining(r.Bed, resource, kube.Query{Namespace: r.NS, Selector: v1alpha1.LabelDrill}, drillRun(r).Name+"-")
}

// backUpAt makes the backup of that hour, which succeeds, and has Upkeep see that.
func backUpAt(r *harness.Rig, hour int) {
	r.Helper()
	atHour(r, hour).Ping()
	r.Finish(slot(hour), complete, day(fmt.Sprintf("Mon %02d:00", hour)))
	r.Event(kube.Jobs, slot(hour))
}

func finishCheck(r *harness.Rig, outcome batchv1.JobConditionType) {
	r.Helper()
	name := drillRun(r).Name + "-check"
	r.Finish(name, outcome, day("Mon 00:00"))
	r.Event(kube.Jobs, name)
}

func TestADrillRestoresEachClaimsSnapshot(t *testing.T) {
	r := backingUp(t)
	addBoundClaims(r.Bed, "a", "b")
	applyHourlyBackup(r, snapshots, "", `claimSelector: {matchLabels: {app: db}},
  drill: {schedule: "@date 2101-01-03 02:30", steps: [`+dataStep+`, `+checkStep+`]}`)
	atHour(r, 2).Ping()
	setStatus(r, snapshots, slot(2)+"-a", "readyToUse: true, restoreSize: 3Gi")
	setStatus(r, snapshots, slot(2)+"-b", "readyToUse: true")
	r.Equal("the next run", r.At("Mon 02:29").Ping(), day("Mon 02:30"))
	r.Contains(verified(r), "Unknown NoDrillYet")

	r.At("Mon 02:30").Ping()
	spec := harness.Get[corev1.PersistentVolumeClaim](r.Bed, kube.PVCs, drillRun(r).Name+"-data").Spec
	r.Equal("what is restored", fmt.Sprint(spec.DataSource.Name, " ", spec.Resources.Requests.Storage()), slot(2)+"-a 3Gi")
	r.Equal("Jobs", steps(r, kube.Jobs), "[check]")
	r.AtRest()

	atHour(r, 3).Ping()
	r.Equal("snapshots, on time and none of the drill's claim", len(r.Names(snapshots)), 4)
	writes := r.Writes(func() { finishCheck(r.At("Mon 03:04"), complete) })
	var deleted []string
	for _, write := range writes {
		if strings.HasPrefix(write, http.MethodDelete) {
			deleted = append(deleted, write[strings.LastIndex(write, "-")+1:])
		}
	}
	r.Equal("the order of deletion", deleted, "[check data]")
	r.Equal("the next", drillRun(r).Backup, slot(2)+"-b")
	r.Contains(r.Content(kube.PVCs, drillRun(r).Name+"-data"), "1Gi")
	r.Contains(verified(r), "Unknown")

	finishCheck(r.At("Mon 03:10"), complete)
	r.Contains(r.Reported(), "Verified: backup "+slot(2)+"-a was restored and checked in 34m")
	r.Contains(verified(r), "True Verified")
	r.Equal("lastVerified", asJSON(backupStatus(r).LastVerified),
		`{"backup":"`+slot(2)+`-b","time":"2101-01-03T03:10:00Z","duration":"6m"}`)
	r.Equal("the labelled", remaining(r.Bed, snapshots, kube.Query{Namespace: r.NS, Selector: "upkeep.dev/verified=true"}, slot(2)),
		"[-a -b]")
	r.Equal("what is left", remaining(r.Bed, kube.PVCs, kube.Query{Namespace: r.NS}, ""), "[a b]")
	r.AtRest()
}

func TestRetentionSparesTheVerifiedAndTheOneUnderADrill(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+jobTemplate+`, retention: {keepLast: 1}, drill: {timeout: 5h, steps: [`+checkStep+`]}`)
	backups := func() []string {
		return remaining(r.Bed, kube.Jobs, kube.Query{Namespace: r.NS, Selector: v1alpha1.LabelSchedule}, "db-21010103t")
	}
	backUpAt(r, 1)
	finishCheck(r, complete)
	backUpAt(r, 2)
	backUpAt(r, 3)
	backUpAt(r, 4)
	r.Equal("backups", backups(), "[010000 020000 040000]")
	r.Contains(fmt.Sprint(backupStatus(r).Kept), "the newest verified", "under a drill")

	r.Reported()
	finishCheck(r, failed)
	r.Contains(r.Reported(), "Unrestorable: backup "+slot(2)+` failed its drill: step "check" failed: DeadlineExceeded`)
	r.Contains(newViewer(r.Bed).upkeep("status", "--check"), "Unrestorable", "exit 1")
	r.Ping()
	r.Equal("backups", backups(), "[010000 040000]")
	finishCheck(r, complete)
	r.Ping()
	r.Equal("backups", backups(), "[040000]")
	r.Equal("warnings", backupWarnings(r), "")
}

func TestADrillSurvivesACrashAtEachWrite(t *testing.T) {
	for writes := range 7 {
		r := backingUp(t)
		r.Policy("BackupSchedule", "db", jobsWithDrill)
		atHour(r, 1).Ping()
		r.Finish(slot(1), complete, day("Mon 01:00"))
		r.Crash(writes)
		r.At("Mon 01:01").Ping()
		r.Equal("steps", steps(r, kube.Jobs), "[check]")

		r.Finish(drillRun(r).Name+"-check", complete, day("Mon 01:01"))
		r.Crash(writes)
		r.Ping()
		r.Equal("Jobs", r.Names(kube.Jobs), "["+slot(1)+"]")
		r.Contains(verified(r), "True Verified")
		r.Equal("how often that was reported", strings.Count(r.Reported(), "Verified: "), 1)
	}
}

func TestADrillEndsThoughItsBackupCannotBeLabelled(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", jobsWithDrill)
	backUpAt(r, 1)
	r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if request.Method == http.MethodPatch {
			testbed.Refuse(w, http.StatusUnprocessableEntity, metav1.StatusReasonInvalid)
			return
		}
		server.ServeHTTP(w, request)
	})
	finishCheck(r, complete)
	r.Contains(r.Reported(), "cannot be labelled so")
	r.Equal("the last verified", backupStatus(r).LastVerified.Backup, slot(1))
	r.AtRest()
}

func TestAnInvalidDrillLeavesTheBackOffAlone(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", hourly+jobTemplate+", drill: {steps: [%s]}", dataStep)
	r.Refuse(http.MethodPost, "/jobs")
	atHour(r, 1).Ping()
	r.Contains(r.Ready(policy.BackupSchedules, "db"), "CreateFailed")
	r.AtRest()
}

func TestADrillLeavesAloneWhatItDidNotMake(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", jobsWithDrill)
	atHour(r, 1).Ping()
	r.Before(http.MethodPost, "/jobs", func() {
		name := drillRun(r).Name
		r.FinishedJob(name+"-check", complete, day("Mon 00:00"), "labels: {upkeep.dev/drill: "+name+"}")
	})
	r.Finish(slot(1), complete, day("Mon 01:00"))
	r.Ping()
	r.Contains(verified(r), "False NotRun", "which Upkeep did not make")
	r.Equal("Jobs", steps(r, kube.Jobs), "[check]")
	r.Equal("the phase", drillRun(r).Phase, v1alpha1.DrillEnded)
}

func TestADrillThatCannotRunStopsNoBackup(t *testing.T) {
	const outcome = "outcome: {succeeded: {jsonPath: .status.phase, values: [Done]}}"
	for step, want := range map[string]string{
		"{name: a, template: {apiVersion: v1, kind: ConfigMap}, " + outcome + "}":          "cannot create resource",
		"{name: a, template: {apiVersion: example.com/v1, kind: Absent}, " + outcome + "}": "is not installed",
		"{name: a, template: {apiVersion: batch/v1, kind: Job, spec: {typo: 1}}}":          "unknown field",
		dataStep: "backups go on, but no drill",
	} {
		r := backingUp(t)
		r.Policy("BackupSchedule", "db", hourly+jobTemplate+", drill: {steps: [%s]}", step)
		backUpAt(r, 1)
		r.Contains(verified(r)+r.Ready(policy.BackupSchedules, "db"), "False", want)
		backUpAt(r, 2)
		r.AtRest()
	}
}

func TestStepsGoWithTheirDrillButNotByCleanup(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", jobsWithDrill)
	backUpAt(r, 1)
	r.Finish(drillRun(r).Name+"-check", complete, day("Mon 01:00"))
	r.Policy("CleanupPolicy", "all", "succeeded: {ttl: 0s}, managedJobs: Delete")
	harness.NewRig(r.Bed, r.Account("upkeep-cleanup"), cleanup.New).At("Mon 01:30").Ping()
	r.Equal("steps", steps(r, kube.Jobs), "[check]")

	r.Patch(r.Ref(policy.BackupSchedules, "db"), "spec: {drill: null}")
	r.Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "["+slot(1)+"]")
	r.Equal("the condition", verified(r), "")

	r.Policy("BackupSchedule", "db", jobsWithDrill)
	r.Ping()
	r.Equal("steps", steps(r, kube.Jobs), "[check]")
	r.Run("delete", "backupschedule", "db")
	r.Eventually("Jobs", func() any { return r.Names(kube.Jobs) }, "["+slot(1)+"]")
}

func TestDrillsOfVeleroAndCloudNativePG(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, veleroBackups, "includedNamespaces: [shop]", `drill: {steps: [{name: restore, template: {
  apiVersion: velero.io/v1, kind: Restore, spec: {backupName: $(UPKEEP_BACKUP),
  includedNamespaces: [shop], namespaceMapping: {shop: $(UPKEEP_DRILL)-shop}, includedResources: [secrets]}}}]}`)
	atHour(r, 1).Ping()
	setStatus(r, veleroBackups, slot(1), "phase: Completed")
	r.Equal("the next look", r.Ping(), day("Mon 01:00:05"))
	name := drillRun(r).Name
	r.Contains(r.Content(veleroRestoreKind, name+"-restore"), name+"-shop", "includeClusterResources")
	setStatus(r, veleroRestoreKind, name+"-restore", restoredTwo)
	r.Ping()
	r.Equal("Restores", r.Names(veleroRestoreKind), "[]")
	r.Equal("the label", harness.Get[kube.Metadata](r.Bed, veleroBackups, slot(1)).Labels[v1alpha1.LabelVerified], "true")
	r.Equal("what is left", drillRun(r).Left, "["+name+"-shop]")
	r.Contains(r.Content(veleroBackups, slot(1)), "87600h")

	r = backingUp(t)
	applyHourlyBackup(r, cnpgBackups, "cluster: {name: main}", `drill: {timeout: 10m, steps: [{name: db, template: {
  apiVersion: postgresql.cnpg.io/v1, kind: Cluster, spec: {instances: 1, description: $(UPKEEP_BACKUP_ID)}}}]}`)
	atHour(r, 1).Ping()
	setStatus(r, cnpgBackups, slot(1), "phase: completed, backupId: 21010103T010002")
	r.Ping()
	name = drillRun(r).Name + "-db"
	r.Contains(r.Content(harness.PostgresClusters, name), "21010103T010002")
	r.SetStatus(harness.PostgresClusters, name, "phase: Setting up primary")
	r.At("Mon 01:10").Ping()
	r.Contains(verified(r), `False Unrestorable`, "had not succeeded by the timeout of 10m: Setting up primary")
	r.Equal("Clusters", r.Names(harness.PostgresClusters), "[]")
}
