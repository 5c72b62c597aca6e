package functions

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

const (
	nights     = `rules: [{name: morning, schedule: "0 8 * * *", restore: true}, {name: night, schedule: "0 20 * * *", replicas: 0}]`
	needsDB    = `needsAwake: [{apiVersion: apps/v1, kind: Deployment, name: db}], `
	nightsDump = "db-21010104t020000"
)

// A sleepyNamespace has Deployments db and web, which sleep at night, and both functions under their own accounts.
type sleepyNamespace struct {
	*harness.Rig // backup's
	scale        *harness.Rig
}

func newSleepyNamespace(t *testing.T, backupAt string) sleepyNamespace {
	r := backingUp(t)
	n := sleepyNamespace{Rig: r, scale: harness.NewRig(r.Bed, r.Account("upkeep-scale"), scale.New)}
	r.Deployment("db", 2)
	r.Deployment("web", 3)
	r.RunPods("db")
	r.Policy("ScaleSchedule", "nights", "targets: [%s], %s", harness.All(kube.Deployments), nights)
	r.Policy("BackupSchedule", "db", needsDB+jobTemplate+`, schedule: "@date 2101-01-04 %s"`, backupAt)
	n.at("Mon 12:00")
	return n
}

// at runs backup, and then scale as the event from backup's status does. It returns the sizes of db and web.
func (n sleepyNamespace) at(time string) string {
	n.Helper()
	n.At(time).Ping()
	n.scale.At(time).Event(policy.BackupSchedules, "db")
	return fmt.Sprint(n.Replicas("db"), " ", n.Replicas("web"))
}

func TestADatabaseIsWokenForItsBackupAndSleepsAgain(t *testing.T) {
	n := newSleepyNamespace(t, "02:00")
	n.Equal("at night", n.at("Mon 20:00"), "0 0")
	n.RunPods("db")
	n.Equal("when scale looks, should no event come", n.scale.Ping(), day("Tue 02:00"))

	n.Equal("at the slot", n.at("Tue 02:00"), "2 0")
	n.Contains(n.scale.Reported(), `rule "needsAwake": Deployment `+n.NS+"/db 0 -> 2")
	n.Equal("the next look", n.At("Tue 02:02").Ping(), day("Tue 02:02:05"))
	n.Equal("backups before it is ready", n.Names(kube.Jobs), "[]")
	n.RunPods("db")
	n.at("Tue 02:02:05")
	n.Equal("backups", n.Names(kube.Jobs), "["+nightsDump+"]")
	n.AtRest()
	n.scale.AtRest()

	for _, time := range []string{"Tue 02:10", "Tue 02:20", "Tue 02:30", "Tue 02:40"} {
		n.Equal("while it runs", n.at(time), "2 0")
	}
	n.Finish(nightsDump, complete, day("Tue 02:41"))
	n.Equal("afterwards", n.at("Tue 02:41"), "0 0")
	n.Equal("in the morning", n.at("Tue 08:00"), "2 3")
}

func TestADatabaseSleepsAgainThoughBackupNeverRunsAgain(t *testing.T) {
	for name, ending := range map[string]func(sleepyNamespace){
		"backup is dead": func(n sleepyNamespace) { n.scale.AtTime(n.scale.Ping()).Ping() },
		"the schedule is deleted": func(n sleepyNamespace) {
			n.Run("delete", "backupschedule", "db")
			n.scale.Ping()
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newSleepyNamespace(t, "02:00")
			n.at("Mon 20:00")
			n.Equal("at the slot", n.at("Tue 02:00"), "2 0")
			n.scale.At("Tue 02:00:05")
			ending(n)
			n.Equal("db", n.Replicas("db"), 0)
		})
	}
}

func TestABackupGoesAheadAfterTenMinutes(t *testing.T) {
	n := newSleepyNamespace(t, "02:00")
	n.at("Mon 20:00")
	n.at("Tue 02:00")
	n.at("Tue 02:09:59")
	n.Equal("backups", n.Names(kube.Jobs), "[]")
	n.at("Tue 02:10")
	n.Equal("backups", n.Names(kube.Jobs), "["+nightsDump+"]")
	n.Contains(n.Reported(), "Warned: the backup started after waiting 10m for Deployment db to be ready")
}

func TestABackupByDayChangesNothingUntilNightComes(t *testing.T) {
	n := newSleepyNamespace(t, "19:55")
	n.at("Tue 08:00")
	n.Run("scale", "deployment/db", "--replicas=5")
	before := n.Content(kube.Deployments, "db")
	n.at("Tue 19:55")
	n.Equal("backups, though db is not ready", len(n.Names(kube.Jobs)), 1)
	n.Equal("db", n.Content(kube.Deployments, "db"), before)

	n.Equal("at night, while it runs", n.at("Tue 20:00"), "5 0")
	n.Finish(backupStatus(n.Rig).LastBackup, failed, day("Tue 20:05"))
	n.Equal("afterwards", n.at("Tue 20:05"), "0 0")
}

func TestARuleWithTheBackupsSlotWaitsForIt(t *testing.T) {
	n := newSleepyNamespace(t, "20:00")
	n.at("Tue 08:00")
	n.scale.At("Tue 20:00").Ping()
	n.Equal("db, before backup has asked", n.Replicas("db"), 2)
	n.Equal("once it has", n.at("Tue 20:00"), "2 0")
}

func TestABackupThatWasLongRefusedWakesItsDatabaseAgain(t *testing.T) {
	n := newSleepyNamespace(t, "02:00")
	n.at("Mon 20:00")
	n.at("Tue 02:00")
	n.RunPods("db")
	n.Refuse(http.MethodPost, "/jobs")
	for _, time := range []string{"Tue 02:01", "Tue 02:11", "Tue 02:21"} {
		n.at(time)
	}
	n.Equal("while it is refused", n.at("Tue 02:31"), "0 0")
	n.AtRest()
	n.RunPods("db")
	n.Proxy.SetHook(nil)
	n.at("Tue 02:41")
	n.Equal("once it would be accepted", n.at("Tue 02:41:05"), "2 0")
	n.Equal("backups before it is ready", n.Names(kube.Jobs), "[]")
}

func TestAWorkloadThatItsOwnerHasStoppedStaysStopped(t *testing.T) {
	n := newSleepyNamespace(t, "02:00")
	n.Run("scale", "deployment/db", "--replicas=0")
	n.at("Mon 20:00")
	n.Equal("at the slot", n.at("Tue 02:00"), "0 0")
	n.Equal("backups", n.Names(kube.Jobs), "["+nightsDump+"]")
}

func TestAHibernatedClusterIsWokenForItsBackup(t *testing.T) {
	r := backingUp(t)
	scaler := harness.NewRig(r.Bed, r.Account("upkeep-scale"), scale.New)
	r.Object(harness.PostgresClusters, "main", "", "instances: 1")
	r.Policy("ClusterScaleSchedule", r.NS, "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, targets: [%s], %s",
		r.NS, harness.All(harness.PostgresClusters), nights)
	applyHourlyBackup(r, cnpgBackups, "cluster: {name: main}",
		"needsAwake: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: main}]")
	hibernation := func() string {
		scaler.Event(policy.BackupSchedules, "db")
		return harness.Get[kube.Metadata](r.Bed, harness.PostgresClusters, "main").Annotations["cnpg.io/hibernation"]
	}
	scaler.At("Mon 02:00").Event(policy.ClusterScaleSchedules, r.NS)
	r.Equal("before", hibernation(), "on")
	r.RunPostgres("main", true)
	atHour(r, 2).Ping()
	r.Equal("at the slot", hibernation(), "")
	r.Ping()
	r.Equal("waiting for", backupStatus(r).WakeRequest.WaitingFor, "[Cluster main]")
	r.RunPostgres("main", false)
	r.Ping()
	setStatus(r, cnpgBackups, slot(2), "phase: completed")
	r.Ping()
	r.Equal("the run", backupStatus(r).Run.Phase, v1alpha1.RunSucceeded)
	r.Equal("afterwards", hibernation(), "on")
}

func TestPlanWarnsOfABackupThatIsDueAtNight(t *testing.T) {
	r := backingUp(t)
	r.Deployment("db", 2)
	r.Policy("ScaleSchedule", "nights", "targets: [%s], %s", harness.All(kube.Deployments), nights)
	viewer := newViewer(r.Bed)
	for spec, isWarned := range map[string]bool{
		`schedule: "0 2 * * *"`:           true,
		`schedule: "0 12 * * *"`:          false,
		needsDB + `schedule: "0 2 * * *"`: false,
	} {
		r.Policy("BackupSchedule", "db", "%s, %s", spec, jobTemplate)
		r.Equal(spec, strings.Contains(viewer.upkeep("plan"), "is due while Deployment "+r.NS+"/db sleeps"), isWarned)
	}
}
