package page

import (
	"strings"
	"syscall"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

func TestADrillIsShownAsItIs(t *testing.T) {
	b := harness.New(t, cluster)
	finished := time.Now().Add(-time.Hour).UTC()
	backup := "db-" + finished.Format(v1alpha1.SlotLayout)
	b.FinishedJob(backup, batchv1.JobComplete, finished, "labels: {upkeep.dev/schedule: db}")
	b.Policy("BackupSchedule", "db", `schedule: "@date 2100-01-01", template: {apiVersion: batch/v1, kind: Job, spec: {template: %[1]s}},
  drill: {schedule: "@date 2100-01-02", steps: [{name: check,
    template: {apiVersion: batch/v1, kind: Job, spec: {managedBy: example.com/test, template: %[1]s}}}]}`, harness.PodTemplate)
	b.Cleanup(func() { b.Run("delete", "backupschedules", "--all") })
	schedule := b.Ref(policy.BackupSchedules, "db")
	address, _ := serve(b, "-n", b.NS)
	br := newBrowser(b, address)
	awaitDrill := func(want string) {
		t.Helper()
		br.awaitValue(func() any {
			br.open("/backups")
			state, _, _ := strings.Cut(br.cell("Drill"), "\n")
			return state
		}, want)
	}
	startDrill := func() (step string) {
		t.Helper()
		b.Run("annotate", "--overwrite", "backupschedule/db", "upkeep.dev/drill-now="+instant.Format(time.Now()))
		awaitDrill("Running")
		br.awaitText("step 1 of 1 (check), of " + backup)
		b.Eventually("Jobs", func() any { return len(b.Names(kube.Jobs)) }, 2)
		return harness.Get[v1alpha1.BackupSchedule](b, policy.BackupSchedules, "db").Status.Drill.Run.Steps[0].Name
	}
	pass := func() {
		t.Helper()
		b.Finish(startDrill(), batchv1.JobComplete, time.Now())
		awaitDrill("Passed")
		b.Eventually("Jobs", func() any { return len(b.Names(kube.Jobs)) }, 1)
	}
	awaitDrill("not passed yet")
	pass()

	startDrill()
	b.Patch(schedule, "spec: {suspend: true}")
	awaitDrill("Abandoned")
	b.Patch(schedule, "spec: {suspend: false}")
	b.Eventually("Jobs", func() any { return len(b.Names(kube.Jobs)) }, 1)
	pass()

	// The rest must show even if Upkeep is not running, and so writes no new status.
	b.Must(syscall.Kill(process.PID(), syscall.SIGSTOP))
	defer func() { b.Must(syscall.Kill(process.PID(), syscall.SIGCONT)) }()
	b.Run("delete", "job", backup)
	awaitDrill("Gone")
	br.open("/")
	br.awaitText("0 proven to restore")
	b.SetStatus(policy.BackupSchedules, "db", "verifiedUntil: %q", instant.Format(finished))
	awaitDrill("Overdue")
}

func TestAdviceAboutASpecLeavesAScheduleGreen(t *testing.T) {
	b := harness.New(t, cluster)
	b.Deployment("web", 1)
	b.Policy("BackupSchedule", "db", `schedule: "@date 2100-01-01", startingDeadline: 5m,
  needsAwake: [{apiVersion: apps/v1, kind: Deployment, name: web}],
  template: {apiVersion: batch/v1, kind: Job, spec: {template: %s}}`, harness.PodTemplate)
	b.Cleanup(func() { b.Run("delete", "backupschedules", "--all") })
	b.Contains(upkeep(b, "doctor", "-n", b.NS), "a wait past startingDeadline")
	address, _ := serve(b, "-n", b.NS)
	br := newBrowser(b, address)
	br.open("/backups")
	br.awaitValue(func() any { return br.value(`document.querySelector("td[data-head=Health] .badge").className`) }, "badge good")
}

func TestAHookIsShownWhileItRuns(t *testing.T) {
	b := harness.New(t, cluster)
	b.Policy("BackupSchedule", "db", `schedule: "@date 2100-01-01", hooks: {before: {template: %[1]s}},
  template: {apiVersion: batch/v1, kind: Job, spec: {template: %[1]s}}`, harness.PodTemplate)
	b.Cleanup(func() { b.Run("delete", "backupschedules", "--all") })
	address, _ := serve(b, "-n", b.NS)
	br := newBrowser(b, address)
	br.open("/backups")
	br.press("Back up " + b.NS + "/db")
	br.awaitText("Requested", "hook before is running")
	b.Eventually("Jobs", func() any { return len(b.Names(kube.Jobs)) }, 1)
	b.End(b.Names(kube.Jobs)[0], corev1.PodSucceeded)
	br.awaitNoText("hook before is running")
}
