package functions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// In these tests the operators do not run: a test writes the status that each would.

var (
	snapshots      = kube.Resource{Group: "snapshot.storage.k8s.io", Version: "v1", Kind: "VolumeSnapshot", Plural: "volumesnapshots"}
	veleroBackups  = kube.Resource{Group: "velero.io", Version: "v1", Kind: "Backup", Plural: "backups"}
	deleteRequests = kube.Resource{Group: "velero.io", Version: "v1", Kind: "DeleteBackupRequest", Plural: "deletebackuprequests"}
	cnpgBackups    = kube.Resource{Group: "postgresql.cnpg.io", Version: "v1", Kind: "Backup", Plural: "backups"}
	nebulaBackups  = kube.Resource{Group: "apps.nebula-graph.io", Version: "v1alpha1", Kind: "NebulaBackup", Plural: "nebulabackups"}
)

const (
	ofClaim = `source: {persistentVolumeClaimName: data}`
	ready   = `readyToUse: true`
)

func scheduleOf(r *harness.Rig, kind kube.Resource, spec, more string) {
	r.Helper()
	r.Policy("BackupSchedule", "db", hourly+`template: {apiVersion: %s, kind: %s, spec: {%s}}, %s`, kind.TypeMeta().APIVersion, kind.Kind, spec, more)
}

func setStatus(r *harness.Rig, kind kube.Resource, name, status string) {
	r.Helper()
	ref := r.Ref(kind, name)
	if kind.Group != veleroBackups.Group {
		ref = ref.Sub("status")
	}
	r.Patch(ref, `status: {%s}`, status)
}

func TestBackupEachKindIsCreatedJudgedAndPruned(t *testing.T) {
	const nebulaDone = `conditions: [{type: Failed, status: "True"}, {type: Complete, status: "True"}]`
	for _, c := range []struct {
		kind                            kube.Resource
		spec, running, failed, complete string
	}{
		{snapshots, ofClaim, `readyToUse: false, error: {message: busy}`, "", ready},
		{cnpgBackups, `cluster: {name: main}`, `phase: running`, `phase: failed, error: broken`, `phase: completed`},
		{nebulaBackups, `config: {clusterName: graph}`, `conditions: [{type: Complete, status: "False"}]`, `conditions: [{type: Invalid, status: "True", message: broken}]`, nebulaDone},
		{veleroBackups, `includedNamespaces: [shop]`, `phase: Finalizing`, `phase: PartiallyFailed, failureReason: broken`, `phase: Completed`},
	} {
		t.Run(c.kind.Group, func(t *testing.T) {
			r := backingUp(t)
			scheduleOf(r, c.kind, c.spec, `retention: {keepLast: 1}`)
			r.Equal("the first poll", atHour(r, 1).Ping(), day("Mon 01:00:05"))
			setStatus(r, c.kind, slot(1), c.running)
			atHour(r, 2).Ping()
			r.Equal("while it runs", r.Names(c.kind), []string{slot(1)})
			setStatus(r, c.kind, slot(1), c.complete)
			r.Ping()
			want := []string{slot(3)}
			if setStatus(r, c.kind, slot(2), cmp.Or(c.failed, c.complete)); c.failed != "" {
				r.Ping()
				r.Contains(backupStatus(r).LastFailure.Message, slot(2), "broken")
				want = []string{slot(2), slot(3)}
			}
			atHour(r, 3).Ping()
			setStatus(r, c.kind, slot(3), c.complete)
			r.Ping()
			if c.kind == veleroBackups {
				r.Equal("requests", r.Names(deleteRequests), []string{slot(1) + "-prune"})
				want = slices.Insert(want, 0, slot(1))
			}
			r.Equal("backups", r.Names(c.kind), want)
			r.AtRest()
		})
	}
}

func TestBackupTheOnlyReadySnapshotStays(t *testing.T) {
	r := backingUp(t)
	scheduleOf(r, snapshots, ofClaim, `timeout: 30m, retention: {keepLast: 2}`)
	atHour(r, 1).Ping()
	setStatus(r, snapshots, slot(1), ready)
	for hour := 2; hour <= 4; hour++ {
		atHour(r, hour).Ping()
	}
	r.At("Mon 04:45").Ping()
	r.Equal("snapshots", r.Names(snapshots), []string{slot(1), slot(2), slot(3), slot(4)})
}

func TestBackupASuccessThatIsBeingDeletedDoesNotCount(t *testing.T) {
	r := backingUp(t)
	scheduleOf(r, snapshots, ofClaim, `retention: {keepLast: 1}`)
	for hour := 1; hour <= 2; hour++ {
		atHour(r, hour).Ping()
		setStatus(r, snapshots, slot(hour), ready)
	}
	r.Patch(r.Ref(snapshots, slot(2)), `metadata: {finalizers: [example.com/wait]}`)
	r.Run("delete", "volumesnapshot", slot(2), "--wait=false")
	r.Ping()
	r.Equal("snapshots", r.Names(snapshots), []string{slot(1), slot(2)})
}

func TestBackupOfEachClaimSurvivesACrash(t *testing.T) {
	r := backingUp(t)
	scheduleOf(r, snapshots, "", `claimSelector: {matchLabels: {app: db}}, freshWithin: 90m, retention: {keepLast: 1}`)
	r.At("Mon 00:30").Ping()
	r.Contains(r.Ready(policy.BackupSchedules, "db"), "False NoClaims")
	for i, app := range []string{"db", "db", "db", "db", "db", "web"} {
		r.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c%d, labels: {app: %s}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, i, app)
	}
	atHour(r, 1).Crash(chore.Scope{Namespace: r.NS}, 3)
	r.Equal("before the crash", len(r.Names(snapshots)), 2)
	r.Ping()
	r.Equal("after the next pass", len(r.Names(snapshots)), 5)
	for _, name := range r.Names(snapshots) {
		setStatus(r, snapshots, name, ready)
	}
	atHour(r, 2).Ping()
	for i := range 4 {
		setStatus(r, snapshots, fmt.Sprint(slot(2), "-c", i), ready)
	}
	r.At("Mon 02:30").Ping()
	r.Equal("retention goes by claim", r.Names(snapshots)[:2], []string{slot(1) + "-c4", slot(2) + "-c0"})
	r.Contains(r.Condition(policy.BackupSchedules, "db", "Fresh"), "False Stale", "claim c4")
}

func TestBackupAStuckCloudNativePGBackupMakesWay(t *testing.T) {
	r := backingUp(t)
	scheduleOf(r, cnpgBackups, `cluster: {name: main}`, `timeout: 1h`)
	atHour(r, 1).Ping()
	setStatus(r, cnpgBackups, slot(1), `phase: walArchivingFailing`)
	atHour(r, 4).Ping()
	r.Contains(r.Reported(), "Failed", "walArchivingFailing", "Removed")
	r.Equal("backups", r.Names(cnpgBackups), []string{slot(4)})
}

func TestBackupCloudNativePGSnapshotsGoWithTheirBackup(t *testing.T) {
	r := backingUp(t)
	scheduleOf(r, cnpgBackups, `cluster: {name: main}, method: volumeSnapshot`, `retention: {keepLast: 1}`)
	for hour := 1; hour <= 2; hour++ {
		atHour(r, hour).Ping()
		setStatus(r, cnpgBackups, slot(hour), `phase: completed`)
		r.Apply(`{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: s%d, labels: {cnpg.io/backupName: %s}}, spec: {%s}}`, hour, slot(hour), ofClaim)
	}
	r.Ping()
	r.Equal("backups and snapshots", append(r.Names(cnpgBackups), r.Names(snapshots)...), []string{slot(2), "s2"})
}

func TestBackupWithVelero(t *testing.T) {
	r := backingUp(t)
	r.Apply(`{apiVersion: velero.io/v1, kind: Backup, metadata: {name: %s, labels: {upkeep.dev/schedule: db, upkeep.dev/cluster: another}}, spec: {}, status: {phase: Completed}}`, slot(0))
	scheduleOf(r, veleroBackups, "", `retention: {keepLast: 1}`)
	for hour := 1; hour <= 2; hour++ {
		atHour(r, hour).Ping()
		setStatus(r, veleroBackups, slot(hour), `phase: Completed`)
	}
	r.Ping()
	r.Equal("ttl", harness.Get[struct{ Spec struct{ TTL string } }](r.Bed, veleroBackups, slot(2)).Spec.TTL, "87600h0m0s")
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
	dumps := kube.Resource{Group: r.NS + ".example.com", Version: "v1", Kind: "Dump", Plural: "dumps"}
	scheduleOf(r, dumps, "", `outcome: {succeeded: {jsonPath: .status.state, values: [Done]}, failed: {jsonPath: "{.status.state}", values: [Error]}}`)
	now := day("Mon 01:00")
	readiness := func() any {
		now = now.Add(time.Second)
		r.Patch(r.Ref(policy.BackupSchedules, "db").Sub("status"), `status: {retry: null}`)
		r.AtTime(now).Ping()
		reason, _, _ := strings.Cut(r.Ready(policy.BackupSchedules, "db"), ":")
		time.Sleep(100 * time.Millisecond)
		return reason
	}
	r.Equal("at first", readiness(), "False KindNotInstalled")
	r.Apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: dumps.%s}, spec: {group: %[1]s, scope: Namespaced, names: {kind: Dump, plural: dumps},
  versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, dumps.Group)
	r.Eventually("installed", readiness, "False Forbidden")
	r.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s, labels: {upkeep.dev/aggregate-to-backup: "true"}},
  rules: [{apiGroups: [%[1]s], resources: [dumps], verbs: [get, list, create, patch, delete]}]}`, dumps.Group)
	r.Eventually("granted", readiness, "True Active")
	for state, want := range map[string]string{"Error": "Failed", "Done": "Succeeded"} {
		setStatus(r, dumps, backupStatus(r).LastBackup, "state: "+state)
		r.Ping()
		r.Equal("the run", backupStatus(r).Run.Phase, want)
		now = now.Add(time.Hour)
		r.AtTime(now).Ping()
	}
}

func TestBackupAMistypedOutcomeDeletesNothing(t *testing.T) {
	r := backingUp(t)
	const rest = `timeout: 30m, retention: {keepLast: 9, keepFailed: 0}`
	scheduleOf(r, cnpgBackups, `cluster: {name: main}`, rest)
	for hour := 1; hour <= 2; hour++ {
		atHour(r, hour).Ping()
		setStatus(r, cnpgBackups, slot(hour), `phase: completed`)
	}
	r.Ping()
	scheduleOf(r, cnpgBackups, `cluster: {name: main}`, rest+`, outcome: {succeeded: {jsonPath: .status.phase, values: [Completed]}}`)
	atHour(r, 3).Ping()
	r.Equal("backups", r.Names(cnpgBackups), []string{slot(1), slot(2), slot(3)})
	r.Contains(r.Reported(), "check outcome")
}

func TestBackupKeepsTheBaseOfSomeoneElsesIncremental(t *testing.T) {
	r := backingUp(t)
	scheduleOf(r, nebulaBackups, `config: {clusterName: graph}`, `retention: {keepLast: 1}`)
	r.Apply(`{apiVersion: apps.nebula-graph.io/v1alpha1, kind: NebulaBackup, metadata: {name: theirs}, spec: {config: {clusterName: graph, baseBackupName: FULL1}}}`)
	for hour := 1; hour <= 3; hour++ {
		atHour(r, hour).Ping()
		setStatus(r, nebulaBackups, slot(hour), fmt.Sprintf(`backupName: FULL%d, conditions: [{type: Complete, status: "True"}]`, hour))
	}
	r.Ping()
	r.Equal("backups", r.Names(nebulaBackups), []string{slot(1), slot(3), "theirs"})
}

func TestBackupARequestThatVeleroRefusedChangesNothing(t *testing.T) {
	r := backingUp(t)
	scheduleOf(r, veleroBackups, "", "")
	atHour(r, 1).Ping()
	r.Apply(`{apiVersion: velero.io/v1, kind: DeleteBackupRequest, metadata: {name: by-hand}, spec: {backupName: %s}, status: {phase: Processed, errors: [in progress]}}`, slot(1))
	atHour(r, 2).Ping()
	r.Equal("backups, and the run", []any{r.Names(veleroBackups), backupStatus(r).Run.Phase}, []any{[]string{slot(1)}, "Running"})
}
