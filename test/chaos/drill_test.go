package chaos

import (
	"regexp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// This file has the schedules with a drill, and the one that needs a sleeping database.

const (
	// sleeperName is that of a Deployment which sleeps all the time, and of the schedule that needs it.
	sleeperName = "sleeper"
	oftenJobs   = `schedule: "*/12 * * * * *", template: {apiVersion: batch/v1, kind: Job, spec: {template: ` + harness.PodTemplate + `}}`
)

var drilledSchedules = []string{"proven-a", "proven-b", "proven-c"}

func (s *simulation) createDrills() {
	step := `template: {apiVersion: batch/v1, kind: Job, metadata: {labels: {of: $(UPKEEP_BACKUP)}},
  spec: {template: ` + harness.PodTemplate + `}}`
	for _, name := range drilledSchedules {
		s.Policy("BackupSchedule", name, oftenJobs+`, retention: {keepLast: 1, keepFailed: 0},
  drill: {steps: [{name: one, %[1]s}, {name: two, %[1]s}]}`, step)
	}
	s.Deployment(sleeperName, 2)
	s.Policy("ScaleSchedule", sleeperName, `targets: [{apiVersion: apps/v1, kind: Deployment, name: %s}], enforce: true,
  rules: [{name: night, schedule: "@daily", replicas: 0}]`, sleeperName)
	s.Policy("BackupSchedule", sleeperName, `%s, retention: {keepLast: 1}, needsAwake: [{apiVersion: apps/v1, kind: Deployment, name: %s}]`,
		oftenJobs, sleeperName)
}

// runSleepersPods does what its controller and a kubelet would.
func (s *simulation) runSleepersPods() {
	ref := s.Ref(kube.Deployments, sleeperName)
	if d := find[appsv1.Deployment](s, ref); d != nil {
		s.patch(hub, ref.Sub("status"), `{"status": {"observedGeneration": %d, "replicas": %d, "readyReplicas": %[2]d}}`,
			d.Generation, *d.Spec.Replicas)
	}
}

func (s *simulation) judgeSleeper(send sendFunc) {
	before := *find[appsv1.Deployment](s, s.Ref(kube.Deployments, sleeperName)).Spec.Replicas
	if !send() {
		return
	}
	after := find[appsv1.Deployment](s, s.Ref(kube.Deployments, sleeperName))
	switch size := *after.Spec.Replicas; {
	case size == before:
	case size == 2:
		s.count("work: woken for a backup")
	case size == 0 && after.Labels[v1alpha1.LabelSavedReplicas] == "2":
		s.count("work: put back to sleep")
	default:
		s.recordViolation("%s has lost its size: %d, with %v", sleeperName, size, after.Labels)
	}
}

// judgeNewStep comes after the check that no Job is created twice.
func (s *simulation) judgeNewStep(step *batchv1.Job) {
	s.count("work: step created")
	drill, schedule := step.Labels[v1alpha1.LabelDrill], step.OwnerReferences[0].Name
	// Without a schedule of its own, a drill's slot is a backup's, and that is in its name.
	slot := schedule + slotInName.FindString(drill)
	if other, _ := s.drillOfSlot.LoadOrStore(slot, drill); other != drill {
		s.recordViolation("drills %s and %s have one slot", other, drill)
	}

	for _, other := range s.listJobs(hub, kube.Query{Selector: v1alpha1.LabelDrill}) {
		isEarlierStep := other.Labels[v1alpha1.LabelDrill] == drill && isComplete(other)
		if other.OwnerReferences[0].Name == schedule && other.Name != step.Name && !isEarlierStep {
			s.recordViolation("step %s was created beside %s", step.Name, other.Name)
		}
	}
}

var slotInName = regexp.MustCompile(`-\d{8}t\d{6}`)

// judgePruningOfProven comes after the backup has gone.
func (s *simulation) judgePruningOfProven(pruned *batchv1.Job) {
	if len(s.listJobs(hub, kube.Query{Selector: "of=" + pruned.Name})) > 0 {
		s.recordViolation("%s was pruned under its drill", pruned.Name)
	}
	if pruned.Labels[v1alpha1.LabelVerified] == "" {
		return
	}
	isNewerAndVerified := func(other *batchv1.Job) bool {
		return other.Name > pruned.Name && other.Labels[v1alpha1.LabelVerified] != ""
	}
	if !slices.ContainsFunc(s.backupsOfSameSchedule(pruned), isNewerAndVerified) {
		s.recordViolation("the newest verified backup, %s, was pruned", pruned.Name)
	}
}

// judgeLabelling checks that a backup is called verified only when the last step of its drill has succeeded.
func (s *simulation) judgeLabelling(name string, send sendFunc) {
	before := find[batchv1.Job](s, s.Ref(kube.Jobs, name))
	if !send() {
		return
	}
	s.sendChangeEvent(kube.Jobs, name)
	after := find[batchv1.Job](s, s.Ref(kube.Jobs, name))
	if after == nil {
		return
	}
	s.judgeHookedSuccess(after)
	if before.Labels[v1alpha1.LabelVerified] == after.Labels[v1alpha1.LabelVerified] {
		return
	}
	s.count("work: backup verified")
	steps := s.listJobs(hub, kube.Query{Selector: "of=" + name})
	if len(steps) != 2 || !isComplete(steps[0]) || !isComplete(steps[1]) {
		s.recordViolation("%s was called verified, with %d steps", name, len(steps))
	}
}

// checkDrillsEndAndTheDatabaseSleeps gives the schedules no more slots, and lets what has begun come to its end.
func (s *simulation) checkDrillsEndAndTheDatabaseSleeps(now time.Time) {
	names := slices.Concat(drilledSchedules, hookedSchedules, []string{sleeperName})
	for _, name := range names {
		s.Patch(s.Ref(policy.BackupSchedules, name), `spec: {schedule: "@date 2101-01-01"}`)
	}
	rigs := s.newJudgedRigs(now)
	scale, backup := rigs[0], rigs[2]
	// That takes at most the rest of a drill, a backup that was due, and the drill of that.
	for range 10 {
		s.runSleepersPods()
		s.finishRunningJobs(backupSchedules...)
		backup.AtTime(now).Pass(s.NS)
		scale.AtTime(now).Pass(s.NS)
	}
	s.checkHooksHaveEnded()
	s.Equal("steps that are left", len(s.listJobs(hub, kube.Query{Selector: v1alpha1.LabelDrill})), 0)
	s.Equal("the size of "+sleeperName, s.Replicas(sleeperName), 0)
	for _, name := range drilledSchedules {
		s.Contains(s.Condition(policy.BackupSchedules, name, v1alpha1.ConditionVerified), "True Verified")
	}
}
