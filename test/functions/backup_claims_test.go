package functions

import (
	"fmt"
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// These tests are of schedules with a claimSelector, whose PVCs come and go.

const dbClaims = "claimSelector: {matchLabels: {app: db}}, "

// addBoundClaims gives each the label app=db.
func addBoundClaims(b *harness.Bed, names ...string) {
	b.Helper()
	for _, name := range names {
		b.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, labels: {app: db}},
  spec: {volumeName: pv-%[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, name)
	}
}

// deleteClaim also takes off the finalizer, whose controller does not run here.
func deleteClaim(b *harness.Bed, name string) {
	b.Helper()
	b.Patch(b.Ref(kube.PVCs, name), "metadata: {finalizers: null}")
	b.Run("delete", "pvc", name)
}

// snapshotAt makes the snapshots of that hour, and has Upkeep see those of the named PVCs get ready.
func snapshotAt(r *harness.Rig, hour int, ready ...string) {
	r.Helper()
	atHour(r, hour).Ping()
	for _, claim := range ready {
		setStatus(r, snapshots, slot(hour)+"-"+claim, snapshotReady)
	}
	r.Ping()
}

func TestTheNewestSlotThatHasEveryPVCStays(t *testing.T) {
	r := backingUp(t)
	addBoundClaims(r.Bed, "data", "wal")
	applyHourlyBackup(r, snapshots, "", dbClaims+"timeout: 30m, retention: {keepLast: 1, keepFailed: 0}")
	snapshotAt(r, 1, "data", "wal")
	snapshotAt(r, 2, "data")
	snapshotAt(r, 3, "wal")
	r.At("Mon 03:30").Ping()
	r.Equal("snapshots", r.Names(snapshots), []string{slot(1) + "-data", slot(1) + "-wal", slot(2) + "-data", slot(3) + "-wal"})
	r.Contains(backedUp(r), "False")

	snapshotAt(r, 4, "data", "wal")
	r.Equal("snapshots after a whole slot", r.Names(snapshots), []string{slot(4) + "-data", slot(4) + "-wal"})
	r.Contains(backedUp(r), "True")
}

func TestTheNewestWholeSlotOutlastsTheLossOfAPVC(t *testing.T) {
	r := backingUp(t)
	addBoundClaims(r.Bed, "data", "wal")
	applyHourlyBackup(r, snapshots, "", dbClaims+"timeout: 30m, retention: {keepLast: 1}")
	snapshotAt(r, 1, "data", "wal")
	snapshotAt(r, 2, "data")
	snapshotAt(r, 3, "wal")
	deleteClaim(r.Bed, "data")
	r.At("Mon 03:30").Ping()
	r.Equal("the oldest snapshots", r.Names(snapshots)[:2], []string{slot(1) + "-data", slot(1) + "-wal"})
}

func TestAPVCThatWasNeverBoundOrAsksForNoBackupIsSkipped(t *testing.T) {
	r := backingUp(t)
	addBoundClaims(r.Bed, "data", "scratch")
	r.Run("annotate", "pvc", "scratch", "upkeep.dev/backup=false")
	addClaimWith(r.Bed, "pending", "")
	applyHourlyBackup(r, snapshots, "", "claimSelector: {}, freshWithin: 90m")
	snapshotAt(r, 1, "data")
	r.Equal("snapshots", r.Names(snapshots), []string{slot(1) + "-data"})
	r.Contains(backedUp(r), "True")
	r.Contains(r.Condition(policy.BackupSchedules, "db", v1alpha1.ConditionFresh), "True")
}

func TestAPVCThatDropsOutOfItsScheduleIsNoticed(t *testing.T) {
	r := backingUp(t)
	addBoundClaims(r.Bed, "data", "wal")
	applyHourlyBackup(r, snapshots, "", dbClaims+"freshWithin: 90m")
	snapshotAt(r, 1, "data", "wal")
	deleteClaim(r.Bed, "wal")
	addClaimWith(r.Bed, "wal", "")
	snapshotAt(r, 2, "data")
	fresh := func() string { return r.Condition(policy.BackupSchedules, "db", v1alpha1.ConditionFresh) }
	r.Contains(backedUp(r), "False ClaimDropped", "PersistentVolumeClaim wal")
	r.Contains(fresh(), "False ClaimDropped", "PersistentVolumeClaim wal")
	r.AtRest()

	r.Policy("BackupSchedule", "broken", "schedule: never, claimSelector: {}, template: {apiVersion: %s, kind: VolumeSnapshot}",
		snapshots.TypeMeta().APIVersion)
	r.Ping()
	r.Contains(backedUp(r), "False ClaimDropped")

	r.Run("annotate", "pvc", "wal", "upkeep.dev/backup=false")
	r.Ping()
	r.Contains(backedUp(r), "True")
	r.Contains(fresh(), "True")
}

func TestRecoverGivesANewPVCTheOriginalsLabelsAndItsNameOnceItIsGone(t *testing.T) {
	r := backingUp(t)
	user := newOperator(r.Bed)
	addBoundClaims(r.Bed, "data")
	r.Run("label", "pvc", "data", "team=shop", "kustomize.toolkit.fluxcd.io/name=apps")
	applyHourlyBackup(r, snapshots, "", dbClaims)
	snapshotAt(r, 1, "data")
	labelsOf := func(name string) map[string]string {
		return r.Parse(user.run("", "recover", "db", "--name", name).stdout)[0].GetLabels()
	}
	r.Equal("labels", labelsOf("copy"), "map[app:db team:shop]")

	deleteClaim(r.Bed, "data")
	r.Contains(recoverAs(r, user, "--name", "data"), "name: data\n")
	r.Equal("labels, with the original gone", labelsOf("data"), "map[app:db]")
}

func TestTheSnapshotsOfADeletedPVCAreNamed(t *testing.T) {
	r := backingUp(t)
	addBoundClaims(r.Bed, "data", "old")
	applyHourlyBackup(r, snapshots, "", dbClaims+"retention: {keepWithin: 1h}")
	snapshotAt(r, 1, "data", "old")
	deleteClaim(r.Bed, "old")
	snapshotAt(r, 5, "data")
	r.Contains(backedUp(r), "True")
	r.Contains(backupWarnings(r), "PersistentVolumeClaim old is gone", slot(1)+"-old")
	r.Contains(newOperator(r.Bed).upkeep("backups", "db"), "PersistentVolumeClaim old is gone")
}

func TestAFailedDrillOfOnePVCStandsUntilThatPVCPasses(t *testing.T) {
	r := backingUp(t)
	addBoundClaims(r.Bed, "a", "b")
	applyHourlyBackup(r, snapshots, "", dbClaims+"drill: {steps: ["+checkStep+"]}")
	user := newOperator(r.Bed)
	requireMarked := func() {
		r.Helper()
		r.Contains(verified(r), "False Unrestorable", slot(1)+"-a")
		r.Contains(user.upkeep("backups", "db"), "failed its drill")
	}
	snapshotAt(r, 1, "a", "b")
	finishCheck(r, failed)
	r.Equal("the next drill", drillRun(r).Backup, slot(1)+"-b")
	requireMarked()
	finishCheck(r, complete)
	snapshotAt(r, 2, "a", "b")
	requireMarked()

	finishCheck(r, complete)
	finishCheck(r, complete)
	r.Contains(verified(r), "True Verified")
	r.Equal("failures", fmt.Sprint(backupStatus(r).Drill.Failures), "[]")
}

func TestVerifiedEndsWithItsBackup(t *testing.T) {
	r := backingUp(t)
	addBoundClaims(r.Bed, "a", "b")
	applyHourlyBackup(r, snapshots, "", dbClaims+"drill: {steps: ["+checkStep+"]}")
	snapshotAt(r, 1, "a", "b")
	finishCheck(r, complete)
	finishCheck(r, complete)
	r.Contains(verified(r), "True")
	r.Run("delete", "volumesnapshot", slot(1)+"-a")
	r.Ping()
	r.Contains(verified(r), "False BackupMissing", "PersistentVolumeClaim a")
	r.Contains(backedUp(r), "False BackupMissing")
}
