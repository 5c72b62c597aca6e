package functions

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

const allPVCs = hourly + `claimSelector: {}, template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, spec: {}}`

// inProduction gives the rig's namespace a PVC, and a cluster policy of its name. The policy also selects the namespace that is returned.
func inProduction(r *harness.Rig, spec string) (empty *harness.Bed) {
	r.Helper()
	r.Run("label", "namespace", r.NS, "env="+r.NS)
	addBoundClaims(r.Bed, "data")
	r.Policy("ClusterBackupSchedule", r.NS, "namespaceSelector: {matchLabels: {env: %s}}, %s", r.NS, spec)
	return r.Namespace(r.NS+"-empty", map[string]string{"env": r.NS})
}

func clusterBackupStatus(r *harness.Rig) v1alpha1.ClusterBackupScheduleStatus {
	return harness.Get[v1alpha1.ClusterBackupSchedule](r.Bed, policy.ClusterBackupSchedules, r.NS).Status
}

func TestAClusterBackupScheduleKeepsAScheduleWhereThereIsData(t *testing.T) {
	r := backingUp(t)
	// backup itself may not resize what needsAwake names.
	empty := inProduction(r, allPVCs+`, timeout: 10m, retention: {keepLast: 2}, needsAwake: [{apiVersion: apps/v1, kind: Deployment, name: db}]`)
	atHour(r, 2).Sweep()
	r.Equal("schedules where there is no PVC", empty.Names(policy.BackupSchedules), "[]")
	r.Ping()
	first := r.NS + "-21010103t020000-data"
	r.Equal("snapshots", r.Names(snapshots), []string{first})
	r.Contains(r.Ready(policy.ClusterBackupSchedules, r.NS), "True Active")
	r.Equal("status.schedules", clusterBackupStatus(r).Schedules, 1)

	r.At("Mon 02:11").Ping()
	r.Equal("the sweep that a failure asks for", r.Agenda[len(r.Agenda)-1].Time, day("Mon 02:11:05"))
	r.Sweep()
	r.Contains(r.Ready(policy.ClusterBackupSchedules, r.NS), "False BackupFailed", "namespace "+r.NS, "timeout")
	setStatus(r, snapshots, first, "readyToUse: true")
	atHour(r, 3).Ping()
	setStatus(r, snapshots, r.NS+"-21010103t030000-data", "readyToUse: true")
	r.Sweep()
	r.Contains(r.Ready(policy.ClusterBackupSchedules, r.NS), "True Active")
	r.Equal("writes of another sweep", r.Writes(func() { r.Sweep() }), "[]")

	admin := &cliUser{bed: r.Bed, kubeconfig: r.Kubeconfig}
	r.Contains(admin.upkeep("plan"), "ClusterBackupSchedule "+r.NS, "in each of its namespaces", "exit 0")

	r.Run("label", "namespace", r.NS, "env-")
	r.Sweep()
	r.Equal("schedules once the namespace has left", r.Names(policy.BackupSchedules), "[]")
	r.Run("label", "namespace", r.NS, "env="+r.NS)
	r.Sweep()
	r.Run("delete", "clusterbackupschedule", r.NS)
	r.Equal("writes for a schedule whose policy has gone", atHour(r, 4).Writes(func() { r.Ping() }), "[]")
	r.Eventually("schedules", func() any { return r.Names(policy.BackupSchedules) }, "[]")
	r.Equal("snapshots in the end", len(r.Names(snapshots)), 2)
}

func TestATeamMayTriggerItsScheduleButAnEditIsPutBack(t *testing.T) {
	r := backingUp(t)
	inProduction(r, allPVCs+", retention: {keepLast: 5}")
	team := newEditor(r.Bed)
	r.User(fmt.Sprintf("%q", team.name()), `{apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: ["*"]}`)
	awaitRight(r.Bed, "delete", "volumesnapshots", "--as="+team.name())
	r.At("Mon 01:00").Sweep()
	for _, hour := range []int{1, 2} {
		atHour(r, hour).Ping()
		setStatus(r, snapshots, fmt.Sprintf("%s-21010103t0%d0000-data", r.NS, hour), "readyToUse: true")
	}
	r.Run("patch", "backupschedule", r.NS, "--as", team.name(), "--type=merge", "-p", `spec: {retention: {keepLast: 1, notice: 0s}}`)
	r.Ping()
	r.Ping()
	r.Equal("keepLast", harness.Get[v1alpha1.BackupSchedule](r.Bed, policy.BackupSchedules, r.NS).Spec.Retention.KeepLast, 5)
	r.Equal("snapshots", len(r.Names(snapshots)), 2)

	r.Run("annotate", "backupschedule", r.NS, "--as", team.name(), "upkeep.dev/run-now=2101-01-03T02:30:00Z")
	r.At("Mon 02:30").Ping()
	r.Equal("snapshots after a trigger", len(r.Names(snapshots)), 3)

	r.Patch(policy.ClusterBackupSchedules.Ref("", r.NS), "spec: {suspend: true}")
	r.Ping()
	r.Ping()
	r.Contains(r.Ready(policy.BackupSchedules, r.NS), "Suspended")
}

func TestAClusterBackupScheduleTakesNothingOver(t *testing.T) {
	r := backingUp(t)
	other := inProduction(r, allPVCs)
	addBoundClaims(other, "data")
	r.Policy("BackupSchedule", r.NS, `schedule: "@date 2102-01-01", `+jobTemplate)
	r.Refuse(http.MethodPost, other.NS+"/backupschedules")
	atHour(r, 2).Sweep()
	r.Contains(r.Ready(policy.ClusterBackupSchedules, r.NS), "False NameTaken", "2 namespaces are failing")
	r.Equal("the other's reason", clusterBackupStatus(r).Failures[1].Reason, "ScheduleRefused")
	r.Equal("the team's own template", harness.Get[v1alpha1.BackupSchedule](r.Bed, policy.BackupSchedules, r.NS).Spec.Template.Kind, "Job")

	admin := &cliUser{bed: r.Bed, kubeconfig: r.Kubeconfig}
	r.Contains(admin.upkeep("status", "--check"), "ClusterBackupSchedule "+r.NS, "did not make it", "exit 1")
}

func TestAClusterBackupScheduleThatIsADryRunCreatesNothing(t *testing.T) {
	r := backingUp(t)
	inProduction(r, allPVCs+", dryRun: true")
	atHour(r, 2).Sweep()
	r.Contains(r.Reported(), "Planned: dry run: created BackupSchedule "+r.NS)
	r.Equal("schedules", r.Names(policy.BackupSchedules), "[]")
	r.Equal("writes of another sweep", r.Writes(func() { r.Sweep() }), "[]")
	admin := &cliUser{bed: r.Bed, kubeconfig: r.Kubeconfig}
	r.Contains(admin.upkeep("plan", "--for", "2h"), "ClusterBackupSchedule "+r.NS, "create VolumeSnapshot", "exit 0")
}

func TestCoverageStartsFromTheData(t *testing.T) {
	r := backingUp(t)
	user := newViewer(r.Bed)
	r.User(fmt.Sprintf("%q", user.name()), `{apiGroups: [snapshot.storage.k8s.io, postgresql.cnpg.io], resources: ["*"], verbs: [list]}`)
	awaitRight(r.Bed, "list", "volumesnapshots", "--as="+user.name())
	coverage := func() (states []string) {
		var lines []backups.Coverage
		r.Must(json.Unmarshal([]byte(user.run("", "backups", "--coverage", "-o", "json").stdout), &lines))
		for _, line := range lines {
			states = append(states, strings.TrimSpace(fmt.Sprint(line.Name, " ", line.State, " ", line.Schedule)))
		}
		return states
	}
	addBoundClaims(r.Bed, "a", "b", "cache", "forgotten")
	r.Run("label", "pvc/forgotten", "app-")
	r.Run("annotate", "pvc/cache", "upkeep.dev/backup=false")
	r.Object(harness.PostgresClusters, "main", "", "instances: 1")
	applyHourlyBackup(r, snapshots, "", ofTwoPVCs)
	atHour(r, 2).Ping()
	setStatus(r, snapshots, slot(2)+"-a", "readyToUse: true")
	r.Equal("the coverage", coverage(), []string{"a BackedUp db", "b Stale db", "cache Excluded", "forgotten Uncovered", "main Uncovered"})
	r.Contains(user.upkeep("backups", "--coverage", "--check"), "no schedule backs it up", "3 objects", "exit 1")

	setStatus(r, snapshots, slot(2)+"-b", "readyToUse: true")
	r.Run("annotate", "pvc/forgotten", "clusters.postgresql.cnpg.io/main", "upkeep.dev/backup=false")
	r.Contains(user.upkeep("backups", "--coverage", "--check"), "exit 0")

	for i := range 30 {
		addBoundClaims(r.Bed, fmt.Sprint("more-", i))
	}
	proxy := r.Bed.Proxy(user.config)
	user.kubeconfig = writeTempFile(r.Bed, testbed.Kubeconfig(proxy.Config))
	r.Equal("lines", len(coverage()), 35)
	requests, _ := proxy.Take()
	r.Equal(fmt.Sprint("whether these are a few: ", requests), len(requests) < 15, true)
}
