package main

import (
	"fmt"
	"os/exec"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var snapshots = catalog.VolumeSnapshots.Resource

func (b *bench) createPVCs(n int) {
	b.must(b.InstallCRDs(b.ctx, harness.CRDs()...))
	pvcs := b.spreadOver(n/perNamespace, kube.PVCs, n)
	b.must(kube.Each(b.Kube, pvcs, func(ref kube.Ref) error {
		return b.createIn(ref.Namespace, kube.PVCs, `{metadata: {name: %s},
  spec: {volumeName: %[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, ref.Name)
	}))
}

func (b *bench) createClusterBackupSchedule(slot time.Time) {
	b.must(b.createIn("", policy.ClusterBackupSchedules, `{metadata: {name: all}, spec: {namespaceSelector: {},
  schedule: "@date %s", claimSelector: {}, template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}}}`,
		slot.UTC().Format(time.DateTime)))
}

// measureClusterBackups gives n PVCs one slot of one ClusterBackupSchedule. The bare client writes a status
// for each namespace, and the same snapshots.
func (b *bench) measureClusterBackups(n, rounds int) {
	b.createPVCs(n)
	watchSnapshots := func() *changeWatcher { return b.watchChanges(snapshots, watch.Added, n) }
	var upkeepTimes, bareTimes []time.Duration
	for range rounds {
		upkeep, bareClient := b.startFunction("backup")
		slot := time.Now().Add(alarmLead + 15*time.Second).Truncate(time.Second)
		created := watchSnapshots()
		b.createClusterBackupSchedule(slot)
		b.send(upkeep, testbed.Ping(""))
		upkeepTimes = append(upkeepTimes, b.timeToLastChange(created, slot))
		upkeep.Kill() // it would poll the snapshots, which never get ready here
		made := b.takeAll(snapshots)

		created, start := watchSnapshots(), time.Now()
		b.must(kube.Each(bareClient, made, func(s *unstructured.Unstructured) error { return bareClient.Create(b.ctx, snapshots, s) }))
		bareTimes = append(bareTimes, b.timeToLastChange(created, start)+b.timeBareClaims(bareClient))
		b.takeAll(snapshots)
		b.takeAll(policy.ClusterBackupSchedules)
		b.takeAll(policy.BackupSchedules)
	}
	b.printRow(fmt.Sprintf("one ClusterBackupSchedule, for %d namespaces of %d PVCs", n/perNamespace, perNamespace),
		"one slot: time to the last snapshot", "%s", formatComparison(upkeepTimes, bareTimes))
}

// takeAll deletes the objects of a resource, and returns them ready to be created again.
func (b *bench) takeAll(resource kube.Resource) (deleted []*unstructured.Unstructured) {
	list, err := b.dynamic.Resource(resource.GVR()).List(b.ctx, metav1.ListOptions{})
	b.must(err)
	for i := range list.Items {
		object := &list.Items[i]
		object.SetUID("")
		object.SetResourceVersion("")
		object.SetManagedFields(nil)
		deleted = append(deleted, object)
	}
	b.must(kube.Each(b.Kube, deleted, func(object *unstructured.Unstructured) error {
		return b.dynamic.Resource(resource.GVR()).Namespace(object.GetNamespace()).Delete(b.ctx, object.GetName(), metav1.DeleteOptions{})
	}))
	return deleted
}

// measureCoverage runs the command on n PVCs, which all have schedules.
func (b *bench) measureCoverage(n int) {
	b.createPVCs(n)
	upkeep, _ := b.startFunction("backup")
	b.createClusterBackupSchedule(time.Now().AddDate(1, 0, 0))
	b.pingUntilIdle(upkeep)
	var took time.Duration
	c := b.costOf(upkeep, func() {
		start := time.Now()
		b.must(exec.CommandContext(b.ctx, inRoot("bin/upkeep"), "--kubeconfig", b.Kubeconfig, "backups", "-A", "--coverage").Run())
		took = time.Since(start)
	})
	b.printRow(fmt.Sprintf("%d PVCs in %d namespaces", n, n/perNamespace), "upkeep backups --coverage",
		"%.1f s; %d requests", took.Seconds(), c.requests)
}
