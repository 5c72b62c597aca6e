package functions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// The backup operators do not run in these tests. Each test writes the status that the operator would write.

var (
	snapshots = kube.Resource{
		Group: "snapshot.storage.k8s.io", Version: "v1", Kind: "VolumeSnapshot", Plural: "volumesnapshots",
	}
	veleroBackups = kube.Resource{
		Group: "velero.io", Version: "v1", Kind: "Backup", Plural: "backups",
	}
	deleteRequests = kube.Resource{
		Group: "velero.io", Version: "v1", Kind: "DeleteBackupRequest", Plural: "deletebackuprequests",
	}
	cnpgBackups = kube.Resource{
		Group: "postgresql.cnpg.io", Version: "v1", Kind: "Backup", Plural: "backups",
	}
	nebulaBackups = kube.Resource{
		Group: "apps.nebula-graph.io", Version: "v1alpha1", Kind: "NebulaBackup", Plural: "nebulabackups",
	}
	nebulaRestores = kube.Resource{
		Group: "apps.nebula-graph.io", Version: "v1alpha1", Kind: "NebulaRestore", Plural: "nebularestores",
	}
)

const (
	snapshotSpec  = `source: {persistentVolumeClaimName: data}`
	snapshotReady = `readyToUse: true`
)

// applyHourlyBackup applies the BackupSchedule "db", which creates objects of that kind with templateSpec.
// The fields in scheduleSpec are added to the schedule's own spec.
func applyHourlyBackup(r *harness.Rig, kind kube.Resource, templateSpec, scheduleSpec string) {
	r.Helper()
	r.Policy("BackupSchedule", "db", hourly+`template: {apiVersion: %s, kind: %s, spec: {%s}}, %s`,
		kind.TypeMeta().APIVersion, kind.Kind, templateSpec, scheduleSpec)
}

func setStatus(r *harness.Rig, kind kube.Resource, name, status string) {
	r.Helper()
	ref := r.Ref(kind, name)
	// Velero's kinds have no status subresource.
	if kind.Group != veleroBackups.Group {
		ref = ref.Sub("status")
	}
	r.Patch(ref, `status: {%s}`, status)
}

func TestBackupEachKindIsCreatedJudgedAndPruned(t *testing.T) {
	tests := []struct {
		kind kube.Resource
		spec string
		// These are the statuses that the operator would write. A kind that cannot fail has no failed one.
		running, failed, complete string
	}{
		{
			kind:     snapshots,
			spec:     snapshotSpec,
			running:  `readyToUse: false, error: {message: busy}`,
			complete: snapshotReady,
		},
		{
			kind:     cnpgBackups,
			spec:     `cluster: {name: main}`,
			running:  `phase: running`,
			failed:   `phase: failed, error: broken`,
			complete: `phase: completed`,
		},
		{
			kind:     nebulaBackups,
			spec:     `config: {clusterName: graph}`,
			running:  `conditions: [{type: Complete, status: "False"}]`,
			failed:   `conditions: [{type: Invalid, status: "True", message: broken}]`,
			complete: `conditions: [{type: Failed, status: "True"}, {type: Complete, status: "True"}]`,
		},
		{
			kind:     veleroBackups,
			spec:     `includedNamespaces: [shop]`,
			running:  `phase: Finalizing`,
			failed:   `phase: PartiallyFailed, failureReason: broken`,
			complete: `phase: Completed`,
		},
	}
	for _, test := range tests {
		t.Run(test.kind.Group, func(t *testing.T) {
			r := backingUp(t)
			applyHourlyBackup(r, test.kind, test.spec, `retention: {keepLast: 1}`)
			r.Equal("the time of the first poll", atHour(r, 1).Ping(), day("Mon 01:00:05"))
			setStatus(r, test.kind, slot(1), test.running)
			atHour(r, 2).Ping()
			r.Equal("backups while the first runs", r.Names(test.kind), []string{slot(1)})
			setStatus(r, test.kind, slot(1), test.complete)
			r.Ping()

			canFail := test.failed != ""
			if canFail {
				setStatus(r, test.kind, slot(2), test.failed)
				r.Ping()
				r.Contains(backupStatus(r).LastFailure.Message, slot(2), "broken")
			} else {
				setStatus(r, test.kind, slot(2), test.complete)
			}

			atHour(r, 3).Ping()
			setStatus(r, test.kind, slot(3), test.complete)
			r.Ping()

			var want []string
			if test.kind == veleroBackups {
				// The function only asks Velero to delete the backup, and Velero does not run here.
				r.Equal("requests", r.Names(deleteRequests), []string{slot(1) + "-prune"})
				want = append(want, slot(1))
			}
			if canFail {
				want = append(want, slot(2))
			}
			want = append(want, slot(3))
			r.Equal("backups", r.Names(test.kind), want)
			r.AtRest()
		})
	}
}

func TestBackupTheOnlyReadySnapshotStays(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, snapshots, snapshotSpec, `timeout: 30m, retention: {keepLast: 2}`)
	atHour(r, 1).Ping()
	setStatus(r, snapshots, slot(1), snapshotReady)
	for hour := 2; hour <= 4; hour++ {
		atHour(r, hour).Ping()
	}
	r.At("Mon 04:45").Ping()
	r.Equal("snapshots", r.Names(snapshots), []string{slot(1), slot(2), slot(3), slot(4)})
}

func TestBackupASuccessThatIsBeingDeletedDoesNotCount(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, snapshots, snapshotSpec, `retention: {keepLast: 1}`)
	for hour := 1; hour <= 2; hour++ {
		atHour(r, hour).Ping()
		setStatus(r, snapshots, slot(hour), snapshotReady)
	}
	r.Patch(r.Ref(snapshots, slot(2)), `metadata: {finalizers: [example.com/wait]}`)
	r.Run("delete", "volumesnapshot", slot(2), "--wait=false")
	r.Ping()
	r.Equal("snapshots", r.Names(snapshots), []string{slot(1), slot(2)})
}

func TestBackupOfEachClaimSurvivesACrash(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, snapshots, "",
		`claimSelector: {matchLabels: {app: db}}, freshWithin: 90m, retention: {keepLast: 1}`)
	r.At("Mon 00:30").Ping()
	r.Contains(r.Ready(policy.BackupSchedules, "db"), "False NoClaims")
	addBoundClaims(r.Bed, "c0", "c1", "c2", "c3", "c4", "c5")
	r.Run("label", "pvc", "c5", "app=web", "--overwrite")
	atHour(r, 1).Crash(3)
	r.Equal("snapshots made before the crash", len(r.Names(snapshots)), 2)
	r.Ping()
	r.Equal("snapshots after the next pass", len(r.Names(snapshots)), 5)
	for _, name := range r.Names(snapshots) {
		setStatus(r, snapshots, name, snapshotReady)
	}
	atHour(r, 2).Ping()
	// The second snapshot of claim c4 never becomes ready, so the first slot must stay.
	for i := range 4 {
		setStatus(r, snapshots, fmt.Sprint(slot(2), "-c", i), snapshotReady)
	}
	r.At("Mon 02:30").Ping()
	r.Equal("snapshots", len(r.Names(snapshots)), 10)
	r.Contains(r.Condition(policy.BackupSchedules, "db", "Fresh"), "False Stale", "claim c4")
}

func TestBackupAStuckCloudNativePGBackupMakesWay(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, cnpgBackups, `cluster: {name: main}`, `timeout: 1h`)
	atHour(r, 1).Ping()
	setStatus(r, cnpgBackups, slot(1), `phase: walArchivingFailing`)
	atHour(r, 4).Ping()
	r.Contains(r.Reported(), "Failed", "walArchivingFailing", "Removed")
	r.Equal("backups", r.Names(cnpgBackups), []string{slot(4)})
}

func TestBackupCloudNativePGSnapshotsGoWithTheirBackup(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, cnpgBackups, `cluster: {name: main}, method: volumeSnapshot`, `retention: {keepLast: 1}`)
	for hour := 1; hour <= 2; hour++ {
		atHour(r, hour).Ping()
		setStatus(r, cnpgBackups, slot(hour), `phase: completed`)
		r.Apply(`
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata: {name: s%d, labels: {cnpg.io/backupName: %s}}
spec: {%s}`, hour, slot(hour), snapshotSpec)
	}
	r.Ping()
	r.Equal("backups", r.Names(cnpgBackups), []string{slot(2)})
	r.Equal("snapshots", r.Names(snapshots), "[s2]")
}

func TestBackupWithVelero(t *testing.T) {
	r := backingUp(t)
	r.Apply(`
apiVersion: velero.io/v1
kind: Backup
metadata: {name: %s, labels: {upkeep.dev/schedule: db, upkeep.dev/cluster: another}}
spec: {}
status: {phase: Completed}`, slot(0))
	applyHourlyBackup(r, veleroBackups, "", `retention: {keepLast: 1}`)
	for hour := 1; hour <= 2; hour++ {
		atHour(r, hour).Ping()
		setStatus(r, veleroBackups, slot(hour), `phase: Completed`)
	}
	r.Ping()
	backup := harness.Get[struct{ Spec struct{ TTL string } }](r.Bed, veleroBackups, slot(2))
	r.Equal("ttl", backup.Spec.TTL, "87600h0m0s")
	r.Equal("requests, none for another cluster's backup", r.Names(deleteRequests), []string{slot(1) + "-prune"})
	setStatus(r, deleteRequests, slot(1)+"-prune", `phase: Processed, errors: [read-only bucket]`)
	r.Ping()
	r.Contains(r.Reported(), "Velero could not delete", "read-only bucket")
	r.AtRest()
	setStatus(r, veleroBackups, slot(1), `phase: Deleting`)
	r.Run("delete", "deletebackuprequests", "--all")
	r.Ping()
	r.Equal("the second attempt", r.Names(deleteRequests), []string{slot(1) + "-prune"})
}

func TestBackupOfAKindThatIsInstalledLater(t *testing.T) {
	r := backingUp(t)
	dumps := kube.Resource{
		Group: r.NS + ".example.com", Version: "v1", Kind: "Dump", Plural: "dumps",
	}
	applyHourlyBackup(r, dumps, "", `outcome: {
  succeeded: {jsonPath: .status.state, values: [Done]},
  failed: {jsonPath: "{.status.state}", values: [Error]}}`)
	now := day("Mon 01:00")
	// Clearing the retry time makes each ping try again, however long the back-off has grown.
	pingAndGetReady := func() any {
		now = now.Add(time.Second)
		r.Patch(r.Ref(policy.BackupSchedules, "db").Sub("status"), `status: {retry: null}`)
		r.AtTime(now).Ping()
		statusAndReason, _, _ := strings.Cut(r.Ready(policy.BackupSchedules, "db"), ":")
		time.Sleep(100 * time.Millisecond)
		return statusAndReason
	}
	r.Equal("Ready before the kind is installed", pingAndGetReady(), "False KindNotInstalled")

	r.Apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dumps.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Dump, plural: dumps}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`, dumps.Group)
	r.Eventually("Ready once the kind is installed", pingAndGetReady, "False Forbidden")

	r.Apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s, labels: {upkeep.dev/aggregate-to-backup: "true"}}
rules: [{apiGroups: [%[1]s], resources: [dumps], verbs: [get, list, create, patch, delete]}]`, dumps.Group)
	r.Eventually("Ready once the rights are granted", pingAndGetReady, "True Active")
	for state, want := range map[string]string{"Error": "Failed", "Done": "Succeeded"} {
		setStatus(r, dumps, backupStatus(r).LastBackup, "state: "+state)
		r.Ping()
		r.Equal("the run's phase", backupStatus(r).Run.Phase, want)
		now = now.Add(time.Hour)
		r.AtTime(now).Ping()
	}
}

func TestBackupAMistypedOutcomeDeletesNothing(t *testing.T) {
	r := backingUp(t)
	const settings = `timeout: 30m, retention: {keepLast: 9, keepFailed: 0}`
	applyHourlyBackup(r, cnpgBackups, `cluster: {name: main}`, settings)
	for hour := 1; hour <= 2; hour++ {
		atHour(r, hour).Ping()
		setStatus(r, cnpgBackups, slot(hour), `phase: completed`)
	}
	r.Ping()
	// The operator writes "completed", so no backup matches this outcome.
	const mistypedOutcome = `outcome: {succeeded: {jsonPath: .status.phase, values: [Completed]}}`
	applyHourlyBackup(r, cnpgBackups, `cluster: {name: main}`, settings+", "+mistypedOutcome)
	atHour(r, 3).Ping()
	r.Equal("backups", r.Names(cnpgBackups), []string{slot(1), slot(2), slot(3)})
	r.Contains(r.Reported(), "check outcome")
}

func TestBackupKeepsTheBaseOfSomeoneElsesIncremental(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, nebulaBackups, `config: {clusterName: graph}`, `retention: {keepLast: 1}`)
	r.Apply(`
apiVersion: apps.nebula-graph.io/v1alpha1
kind: NebulaBackup
metadata: {name: theirs}
spec: {config: {clusterName: graph, baseBackupName: FULL1}}`)
	for hour := 1; hour <= 3; hour++ {
		atHour(r, hour).Ping()
		status := fmt.Sprintf(`backupName: FULL%d, conditions: [{type: Complete, status: "True"}]`, hour)
		setStatus(r, nebulaBackups, slot(hour), status)
	}
	r.Ping()
	r.Equal("backups", r.Names(nebulaBackups), []string{slot(1), slot(3), "theirs"})
}

func TestBackupARequestThatVeleroRefusedChangesNothing(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, veleroBackups, "", "")
	atHour(r, 1).Ping()
	r.Apply(`
apiVersion: velero.io/v1
kind: DeleteBackupRequest
metadata: {name: by-hand}
spec: {backupName: %s}
status: {phase: Processed, errors: [in progress]}`, slot(1))
	atHour(r, 2).Ping()
	r.Equal("backups", r.Names(veleroBackups), []string{slot(1)})
	r.Equal("the run's phase", backupStatus(r).Run.Phase, "Running")
}
