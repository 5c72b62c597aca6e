package main

import (
	"fmt"
	"os/exec"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

var snapshots = catalog.VolumeSnapshots.Resource

func (b *bench) createPVCs(n int) []kube.Ref {
	b.must(b.InstallCRDs(b.ctx, harness.CRDs()...))
	pvcs := b.spreadOver(n/perNamespace, kube.PVCs, n)
	b.must(kube.Each(b.Kube, pvcs, func(ref kube.Ref) error {
		return b.createIn(ref.Namespace, kube.PVCs, `{metadata: {name: %s},
  spec: {volumeName: %[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, ref.Name)
	}))
	b.must(b.createIn("", policy.ClusterBackupSchedules, `{metadata: {name: all}, spec: {namespaceSelector: {},
  schedule: "@date 2099-01-01", claimSelector: {}, template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}}}`))
	return pvcs
}

// measureClusterBackups gives n PVCs one slot of one ClusterBackupSchedule. The bare client writes a status
// for each namespace, and a snapshot for each PVC.
func (b *bench) measureClusterBackups(n, rounds int) {
	pvcs := b.createPVCs(n)
	watchSnapshots := func() *changeWatcher { return b.watchChanges(snapshots, watch.Added, n) }
	var upkeepTimes, bareTimes []time.Duration
	for range rounds {
		upkeep, bareClient := b.startFunction("backup")
		b.pingUntilIdle(upkeep)
		slot := time.Now().Add(alarmLead + 15*time.Second).Truncate(time.Second).UTC()
		b.kubectl("patch", "clusterbackupschedule/all", "--type=merge", "-p", `spec: {schedule: "@date `+slot.Format(time.DateTime)+`"}`)
		b.pingUntilIdle(upkeep)
		created := watchSnapshots()
		upkeepTimes = append(upkeepTimes, b.timeToLastChange(created, slot))
		b.pingUntilIdle(upkeep) // or the next process would find the slot claimed, and make its snapshots again
		upkeep.Kill()           // it would poll the snapshots, which never get ready here
		b.deleteSnapshots()

		created, start := watchSnapshots(), time.Now()
		b.must(kube.Each(bareClient, pvcs, func(pvc kube.Ref) error { return bareClient.Create(b.ctx, snapshots, snapshotOf(pvc)) }))
		bareTimes = append(bareTimes, b.timeToLastChange(created, start)+b.timeBareClaims(bareClient))
		b.deleteSnapshots()
	}
	b.printRow(fmt.Sprintf("one ClusterBackupSchedule, for %d namespaces of %d PVCs", n/perNamespace, perNamespace),
		"one slot: time to the last snapshot", "%s", formatComparison(upkeepTimes, bareTimes))
}

func snapshotOf(pvc kube.Ref) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": snapshots.TypeMeta().APIVersion, "kind": snapshots.Kind,
		"metadata": map[string]any{"namespace": pvc.Namespace, "name": pvc.Name},
		"spec":     map[string]any{"source": map[string]any{"persistentVolumeClaimName": pvc.Name}},
	}}
}

func (b *bench) deleteSnapshots() {
	all, err := kube.All[kube.Metadata](b.ctx, b.Kube, snapshots, kube.Query{})
	b.must(err)
	b.must(kube.Each(b.Kube, all, func(snapshot *kube.Metadata) error { return b.deleteWith(b.Kube, snapshots.Of(snapshot)) }))
}

// measureCoverage runs the command on n PVCs, which all have schedules.
func (b *bench) measureCoverage(n int) {
	b.createPVCs(n)
	upkeep, _ := b.startFunction("backup")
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
