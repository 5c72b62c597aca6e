package functions

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
)

// newOperator returns a user who may read all that the namespace has.
func newOperator(b *harness.Bed) *cliUser {
	user := newCLIUser(b, "operator")
	b.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: operator},
  rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]}`)
	b.Run("create", "rolebinding", "operator", "--role=operator", "--user="+user.name())
	awaitRight(b, "list", "backupschedules", "--as="+user.name())
	return user
}

func TestBackupsSaysWhyEachStaysAndWhenItGoes(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", jobsWithDrill+", retention: {keepLast: 2, notice: 0s}")
	// The command goes by the real clock.
	hour := time.Now().UTC().Truncate(time.Hour)
	for i, metadata := range []string{"", `upkeep.dev/verified: "true"`, ""} {
		slot := hour.Add(time.Duration(-i) * time.Hour)
		r.FinishedJob("db-"+slot.Format("20060102t150405"), complete, slot, "labels: {upkeep.dev/schedule: db, "+metadata+"}")
	}
	viewer := newViewer(r.Bed)
	var list []backups.Backup
	r.Must(json.Unmarshal([]byte(viewer.run("", "backups", "db", "-o", "json").stdout), &list))
	var lines []string
	for _, b := range list {
		lines = append(lines, fmt.Sprintf("%s %t, goes: %t, %s;", b.Outcome, b.Verified, !b.Goes.IsZero(), b.Reason))
	}
	r.Equal("the list", lines, "[Succeeded false, goes: true, the newest success; "+
		"Succeeded true, goes: false, among the last 2, the newest verified; Succeeded false, goes: true, no retention rule wants it;]")
	r.Contains(viewer.upkeep("backups"), "VERIFIED", "yes", "exit 0")
	r.Contains(viewer.upkeep("backups", "typo"), `no BackupSchedule "typo"`, "exit 1")
	r.Contains(viewer.upkeep("recover", "db", "--name", "copy"), "only its author knows", "exit 1")
}

// recoverAs checks that the command writes nothing, and that the server takes what it prints.
func recoverAs(r *harness.Rig, user *cliUser, args ...string) string {
	r.Helper()
	out := user.run("", append([]string{"recover", "db"}, args...)...)
	r.Contains(out.String(), "exit 0")
	r.Must(r.Try(r.Config, out.stdout, "All"))
	return out.String()
}

func TestRecoverASnapshot(t *testing.T) {
	r := backingUp(t)
	user := newOperator(r.Bed)
	for _, name := range []string{"a", "b"} {
		r.Object(kube.PVCs, name, "",
			"storageClassName: fast, volumeName: pv, accessModes: [ReadWriteMany], resources: {requests: {storage: 2Gi}}")
	}
	applyHourlyBackup(r, snapshots, "", "claimSelector: {}")
	atHour(r, 1).Ping()
	r.Contains(user.upkeep("recover", "db", "--name", "copy"), "no backup that has succeeded", "exit 1")
	setStatus(r, snapshots, slot(1)+"-a", "readyToUse: true, restoreSize: 3Gi")
	setStatus(r, snapshots, slot(1)+"-b", "readyToUse: true")

	out := recoverAs(r, user, "--name", "copy")
	r.Contains(out, "name: copy-a", "storage: 3Gi", "name: copy-b", "storage: 2Gi", "storageClassName: fast", "ReadWriteMany")
	r.Equal("whether it names the original's volume", strings.Contains(out, "volumeName"), false)
	r.Contains(recoverAs(r, user, "--name", "copy", "--backup", slot(1)+"-b"), "name: copy\n")
	r.Contains(user.upkeep("recover", "db", "--name", "a", "--backup", slot(1)+"-b"), "exists; choose another", "exit 1")
	r.Contains(user.upkeep("recover", "db", "--name", "Copy"), "exit 2")
}

func TestRecoverVeleroAndCloudNativePG(t *testing.T) {
	r := backingUp(t)
	applyHourlyBackup(r, veleroBackups, "includedNamespaces: [shop, till]", "")
	atHour(r, 1).Ping()
	setStatus(r, veleroBackups, slot(1), "phase: Completed")
	administrator := &cliUser{bed: r.Bed, kubeconfig: r.Kubeconfig}
	r.Contains(recoverAs(r, administrator, "--name", "copy"), "backupName: "+slot(1), "shop: copy-shop", "till: copy-till",
		"backupschedules.upkeep.dev")

	const plugin = "name: barman-cloud.cloudnative-pg.io"
	for method, want := range map[string][]string{
		"method: volumeSnapshot": {"name: " + slot(1)},
		"method: plugin, pluginConfiguration: {" + plugin + "}": {
			"backupID: 21010103T010002", "barmanObjectName: store", "serverName: main", "replays the archived WAL",
		},
	} {
		r := backingUp(t)
		r.Object(harness.PostgresClusters, "main", "", `instances: 3, storage: {size: 7Gi}, bootstrap: {initdb: {database: shop}},
  serviceAccountTemplate: {metadata: {annotations: {role: bucket-reader}}}, inheritedMetadata: {labels: {identity: workload}},
  env: [{name: AWS_REGION, value: north}], affinity: {topologyKey: zone},
  plugins: [{`+plugin+`, isWALArchiver: true, parameters: {barmanObjectName: store}}]`)
		applyHourlyBackup(r, cnpgBackups, "cluster: {name: main}, "+method, "")
		atHour(r, 1).Ping()
		setStatus(r, cnpgBackups, slot(1), "phase: completed, backupId: 21010103T010002")
		user := newOperator(r.Bed)
		out := recoverAs(r, user, "--name", "copy")
		r.Contains(out, append(want, "size: 7Gi", "database: shop", "bucket-reader", "identity: workload", "AWS_REGION", "topologyKey")...)
		r.Equal("whether it archives", strings.Contains(out, "isWALArchiver"), false)

		r.Run("delete", "clusters.postgresql.cnpg.io", "main")
		r.Contains(recoverAs(r, user, "--name", "main"), "name: main\n", "cannot be read, so check")
	}
}

func TestTriggerExitsWithTheDrillsResult(t *testing.T) {
	r := backingUp(t)
	editor := newEditor(r.Bed)
	r.Policy("BackupSchedule", "db", `schedule: "@date 2101-01-01", `+jobTemplate+`,
  drill: {schedule: "@date 2101-01-01", steps: [`+checkStep+`]}`)
	r.Contains(editor.upkeep("trigger", "db", "--drill"), "has no backup to restore yet", "exit 1")
	r.FinishedJob("db-20200101t000000", complete, time.Now(), "labels: {upkeep.dev/schedule: db}")

	for outcome, want := range map[batchv1.JobConditionType][]string{
		complete: {"was restored and checked", "exit 0"},
		failed:   {"failed its drill", "exit 1"},
	} {
		printed := make(chan string)
		go func() { printed <- editor.upkeep("trigger", "db", "--drill", "--wait", "--timeout", "1m") }()
		r.Eventually("a drill", func() any {
			r.Ping()
			run := backupStatus(r).Drill.Run
			return run != nil && run.Phase == "Running"
		}, true)
		finishCheck(r, outcome)
		r.Contains(<-printed, want...)
	}
}
