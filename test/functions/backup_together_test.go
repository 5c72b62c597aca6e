package functions

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// These tests are of snapshots that are of use only together: those of a whole slot, and those of a group.

var groups = kube.Resource{Group: "groupsnapshot.storage.k8s.io", Version: "v1", Kind: "VolumeGroupSnapshot", Plural: "volumegroupsnapshots"}

const groupOfDB = "source: {selector: {matchLabels: {app: db}}}"

// restoredFrom returns the snapshots of the running drill's PVCs for a and b.
func restoredFrom(r *harness.Rig) (names []string) {
	r.Helper()
	for _, pvc := range []string{"a", "b"} {
		names = append(names, harness.Get[corev1.PersistentVolumeClaim](r.Bed, kube.PVCs, drillRun(r).Name+"-data-"+pvc).Spec.DataSource.Name)
	}
	return names
}

func TestADrillAndRecoverTakeAWholeSlot(t *testing.T) {
	r := backingUp(t)
	addBoundClaims(r.Bed, "a", "b")
	applyHourlyBackup(r, snapshots, "", ofTwoPVCs+`timeout: 10m, retention: {keepLast: 1, notice: 0s},
  drill: {together: true, timeout: 5h, schedule: "@date 2101-01-03 03:30", steps: [`+dataStep+`, `+checkStep+`]}`)
	succeed := func(hour int, pvcs ...string) {
		atHour(r, hour).Ping()
		for _, pvc := range pvcs {
			setStatus(r, snapshots, slot(hour)+"-"+pvc, "readyToUse: true")
		}
	}
	succeed(2, "a", "b")
	succeed(3, "a")
	r.At("Mon 03:30").Ping()
	r.Equal("what is restored", restoredFrom(r), []string{slot(2) + "-a", slot(2) + "-b"})
	r.Equal("Jobs", steps(r, kube.Jobs), "[check]")
	r.Ping() // status.kept then says that they are under a drill
	r.AtRest()

	user := newEditor(r.Bed)
	r.User(fmt.Sprintf("%q", user.name()), `{apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: [get, list]}`)
	awaitRight(r.Bed, "list", "volumesnapshots", "--as="+user.name())
	r.Contains(user.upkeep("recover", "db", "--name", "new"), "name: new-a", slot(2)+"-a", slot(2)+"-b", "lack some PVC", "exit 0")
	r.Contains(user.upkeep("recover", "db", "--name", "new", "--slot", "21010103t030000"), slot(3)+"-a", "no snapshot of b", "exit 0")
	r.Contains(user.upkeep("recover", "db", "--name", "new", "--slot", "yesterday"), "is not a time", "exit 1")

	succeed(4, "a", "b")
	r.Ping()
	r.Contains(fmt.Sprint(r.Names(snapshots)), slot(2)+"-a", slot(2)+"-b") // they are under the drill
	finishCheck(r, complete)
	r.Contains(verified(r), "True Verified")
	r.Equal("the labelled", remaining(r.Bed, snapshots, kube.Query{Namespace: r.NS, Selector: v1alpha1.LabelVerified}, slot(2)), "[-a -b]")
	r.Equal("the PVCs that are left", remaining(r.Bed, kube.PVCs, kube.Query{Namespace: r.NS}, ""), "[a b]")
}

// cutGroup does what the snapshot controller would for the group of that hour.
func cutGroup(r *harness.Rig, hour int, pvcs ...string) {
	r.Helper()
	group := harness.Get[kube.Metadata](r.Bed, groups, slot(hour))
	for _, pvc := range pvcs {
		r.Apply(`{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, spec: {source: {persistentVolumeClaimName: %s}},
  metadata: {name: member-%d-%[1]s, ownerReferences: [{apiVersion: %[3]s, kind: VolumeGroupSnapshot, name: %s, uid: %s}]}}`,
			pvc, hour, groups.TypeMeta().APIVersion, group.Name, group.UID)
	}
	setStatus(r, groups, group.Name, "readyToUse: true, "+cut)
}

func TestAGroupIsOneBackupThatIsDrilledRecoveredAndPruned(t *testing.T) {
	r := backingUp(t)
	addBoundClaims(r.Bed, "a", "b")
	applyHourlyBackup(r, groups, groupOfDB, `retention: {keepLast: 1, notice: 0s}, drill: {steps: [`+dataStep+`, `+checkStep+`]}`)
	for _, hour := range []int{2, 3} {
		atHour(r, hour).Ping()
		cutGroup(r, hour, "a", "b")
		r.Ping()
		r.Equal("what is restored", restoredFrom(r), fmt.Sprintf("[member-%d-a member-%[1]d-b]", hour))
		finishCheck(r, complete)
		r.Contains(verified(r), "True Verified: backup "+slot(hour))
	}
	r.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: restoring}, spec: {accessModes: [ReadWriteOnce],
  resources: {requests: {storage: 1Gi}}, dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: member-2-b}}}`)
	r.Ping()
	r.Equal("groups while one is being restored from", r.Names(groups), []string{slot(2), slot(3)})
	deleteClaim(r.Bed, "restoring")
	r.Ping()
	r.Equal("groups", r.Names(groups), []string{slot(3)})
	r.AtRest()

	admin := &cliUser{bed: r.Bed, kubeconfig: r.Kubeconfig}
	r.Contains(admin.upkeep("recover", "db", "--name", "new"), "name: new-a", "name: member-3-a", "name: new-b", "name: member-3-b", "app: db")

	r.Run("label", "pvc/b", "app-")
	r.Ping()
	r.Contains(r.Condition(policy.BackupSchedules, "db", v1alpha1.ConditionBackedUp), "False ClaimDropped", "PersistentVolumeClaim b")
	atHour(r, 4).Ping()
	cutGroup(r, 4, "a")
	r.Ping()
	finishCheck(r, complete)
	r.Ping()
	r.Equal("groups once the newest lacks a PVC", r.Names(groups), []string{slot(3), slot(4)})
	r.Equal("droppedClaims", backupStatus(r).DroppedClaims, 1)
}
