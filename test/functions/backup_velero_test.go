package functions

import (
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
)

// These tests play Velero's part. The helpers here write what a real Velero does.

// resync makes a Backup again from the bucket, which has the labels that it was created with.
func resync(r *harness.Rig, name string) {
	r.Helper()
	uploaded := harness.Get[kube.Metadata](r.Bed, veleroBackups, name).Labels
	for _, key := range []string{v1alpha1.Keep, v1alpha1.LabelVerified, "upkeep.dev/outcome"} {
		delete(uploaded, key)
	}
	r.Run("delete", "backups.velero.io", name)
	r.Ping()
	r.Apply(`{apiVersion: velero.io/v1, kind: Backup, metadata: {name: %s, labels: %s}, spec: {}, status: {phase: Completed}}`,
		name, asJSON(uploaded))
}

// startVeleroDrill returns the name of its Restore, and that of the namespace which it restores into.
func startVeleroDrill(r *harness.Rig, resources, backupStatus string) (restore, namespace string) {
	r.Helper()
	applyHourlyBackup(r, veleroBackups, "includedNamespaces: [shop]", `retention: {keepLast: 1}, drill: {
  schedule: "@date 2101-01-03 01:00", steps: [{name: restore, template: {apiVersion: velero.io/v1, kind: Restore, spec: {
  backupName: $(UPKEEP_BACKUP), includedNamespaces: [shop], namespaceMapping: {shop: $(UPKEEP_DRILL)-shop},
  includedResources: [`+resources+`]}}}]}`)
	atHour(r, 1).Ping()
	setStatus(r, veleroBackups, slot(1), "phase: Completed, "+backupStatus)
	r.Ping()
	return drillRun(r).Name + "-restore", drillRun(r).Name + "-shop"
}

// restoredTwo is the status after one object has come back, since its namespace counts too.
const restoredTwo = "phase: Completed, progress: {itemsRestored: 2, totalItems: 2}"

func TestKeepAndVerifiedOutliveVelerosSync(t *testing.T) {
	r := backingUp(t)
	restore, _ := startVeleroDrill(r, "secrets", "")
	setStatus(r, veleroRestoreKind, restore, restoredTwo)
	for hour := 2; hour <= 3; hour++ {
		atHour(r, hour).Ping()
		setStatus(r, veleroBackups, slot(hour), "phase: Completed")
		if hour == 2 {
			r.Run("label", "backups.velero.io", slot(2), "upkeep.dev/keep=true")
		}
	}
	r.Ping()
	resync(r, slot(1))
	resync(r, slot(2))
	r.Ping()
	r.Ping()
	r.Equal("requests", r.Names(deleteRequests), "[]")
	r.Equal("verified", harness.Get[kube.Metadata](r.Bed, veleroBackups, slot(1)).Labels[v1alpha1.LabelVerified], "true")
	r.Contains(verified(r), "True")

	r.Run("label", "backups.velero.io", slot(2), "upkeep.dev/keep-")
	r.Ping()
	r.Equal("requests, once the mark is removed on purpose", r.Names(deleteRequests), []string{slot(2) + "-prune"})
}

func TestAVeleroDrillIsVerifiedOnlyByWhatCameBack(t *testing.T) {
	const claims = "persistentvolumeclaims, pods"
	for name, c := range map[string]struct {
		resources, backup, restore string
		filesLabel                 string
		want                       []string
	}{
		"nothing":    {resources: "secrets", restore: "phase: Completed, progress: {}", want: []string{"False Unrestorable", "no item"}},
		"objects":    {resources: "secrets", restore: restoredTwo, want: []string{"True", "2 items", "no volume"}},
		"empty PVCs": {resources: claims, restore: restoredTwo, want: []string{"False Unrestorable", "the data of 0 volumes"}},
		"moved data": {
			resources: claims, restore: restoredTwo + ", restoreItemOperationsCompleted: 1", want: []string{"True", "the data of 1 volume"},
		},
		"files":                    {resources: claims, restore: restoredTwo, filesLabel: "pvc-uid", want: []string{"True", "the data of 1 volume"}},
		"the files of an emptyDir": {resources: claims, restore: restoredTwo, filesLabel: "other", want: []string{"False Unrestorable"}},
		"snapshots that stay with their driver": {
			resources: claims, backup: "csiVolumeSnapshotsCompleted: 1", restore: restoredTwo, want: []string{"False NotRun", "snapshotMoveData"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := backingUp(t)
			restore, namespace := startVeleroDrill(r, c.resources, c.backup)
			if c.resources == claims {
				addClaimWith(r.Namespace(namespace, nil), "data", "")
			}
			if c.filesLabel != "" {
				r.Apply(`{apiVersion: velero.io/v1, kind: PodVolumeRestore, status: {phase: Completed},
  metadata: {name: a, labels: {velero.io/%s: a, velero.io/restore-uid: %s}}}`,
					c.filesLabel, harness.Get[kube.Metadata](r.Bed, veleroRestoreKind, restore).UID)
			}
			setStatus(r, veleroRestoreKind, restore, c.restore)
			r.Ping()
			r.Contains(verified(r), c.want...)
		})
	}
}

func TestAVeleroDrillFailsIfOneOfItsNamespacesDoesNotComeBack(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, veleroBackups, "includedNamespaces: [shop]", `drill: {steps: [{name: restore, template: {
  apiVersion: velero.io/v1, kind: Restore, spec: {backupName: $(UPKEEP_BACKUP), includedResources: [secrets],
  includedNamespaces: [shop, till], namespaceMapping: {shop: $(UPKEEP_DRILL)-shop, till: $(UPKEEP_DRILL)-till}}}}]}`)
	atHour(r, 1).Ping()
	setStatus(r, veleroBackups, slot(1), "phase: Completed")
	r.Ping()
	name := drillRun(r).Name
	r.Namespace(name+"-shop", nil) // Velero creates one only when it has something to put there
	setStatus(r, veleroRestoreKind, name+"-restore", restoredTwo)
	r.Ping()
	r.Contains(verified(r), "False Unrestorable", "none into namespace "+name+"-till")
}

func TestADrillsCopyOfAKeptNamespaceExpires(t *testing.T) {
	r := backingUp(t)
	restore, namespace := startVeleroDrill(r, "persistentvolumeclaims", "")
	// Velero creates the copy with the original's labels, and adds two of its own to what is in it.
	copied := r.Namespace(namespace, map[string]string{v1alpha1.Keep: "true", "env": r.NS})
	addClaimWith(copied, "data", `upkeep.dev/keep: "true"`)
	copied.Run("label", "pvc", "data", "velero.io/backup-name="+slot(1), "velero.io/restore-name="+restore)
	r.Namespace(r.NS+"-shop", map[string]string{v1alpha1.Keep: "true", "env": r.NS})
	r.Policy("ClusterCleanupPolicy", r.NS,
		`namespaceSelector: {matchLabels: {env: %s}}, resources: [{apiVersion: v1, kind: Namespace, maxAge: 1h}]`, r.NS)
	cleaner := harness.NewRig(r.Bed, r.Account("upkeep-cleanup"), cleanup.New)
	cleaner.AtTime(cleaner.At("Mon 10:00").Sweep()).Sweep()
	r.Equal("Namespaces", remaining(r.Bed, kube.Namespaces, kube.Query{Selector: "env=" + r.NS}, r.NS), "[-shop]")
}

func TestRecoverBringsAVeleroNamespaceBackUnderItsOwnNameOnceItIsGone(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, veleroBackups, "includedNamespaces: ["+r.NS+"-shop]", "")
	atHour(r, 1).Ping()
	setStatus(r, veleroBackups, slot(1), "phase: Completed")
	administrator := &cliUser{bed: r.Bed, kubeconfig: r.Kubeconfig}
	restore := r.Parse(administrator.run("", "recover", "db", "--name", r.NS+"-shop").stdout)[0]
	r.Equal("its spec", asJSON(restore.Object["spec"]), `{"backupName":"`+slot(1)+`","includedNamespaces":["`+r.NS+`-shop"]}`)

	r.Namespace(r.NS+"-shop", nil)
	r.Contains(administrator.upkeep("recover", "db", "--name", r.NS+"-shop"), "exists; choose another", "exit 1")
}
