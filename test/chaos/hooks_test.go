package chaos

import (
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
)

// This file has the schedules with hooks. Their backups are Jobs, which are cut when they complete.

var hookedSchedules = []string{"still-a", "still-b", "still-c"}

func (s *simulation) createHooks() {
	const job = `{template: ` + harness.PodTemplate + `}`
	for _, name := range hookedSchedules {
		s.Policy("BackupSchedule", name, oftenJobs+`, retention: {keepLast: 2}, hooks: {before: %s, during: %[1]s, after: %[1]s}`, job)
	}
}

func isLock(job *batchv1.Job) bool {
	return job.Labels[v1alpha1.LabelHook] != "" && strings.HasSuffix(job.Name, "-during")
}

// advanceLock has the pod get ready, and then die once in a while.
func (s *simulation) advanceLock(job *batchv1.Job) {
	status := kube.Jobs.Of(job).Sub("status")
	switch {
	case job.Status.Ready == nil:
		s.patch(hub, status, `{"status": {"active": 1, "ready": 1}}`)
	case s.oneIn(25) && !s.faultsStopped.Load():
		s.finishJob(hub, job, batchv1.JobFailed)
		s.count("hook: lock lost")
	}
}

// noteCut is called as a backup completes.
func (s *simulation) noteCut(backup *batchv1.Job) {
	prefix := "hook-" + backup.Labels[v1alpha1.LabelSchedule] + "-" + backup.Labels[v1alpha1.LabelSlot]
	for _, job := range s.listJobs(hub, kube.Query{Selector: v1alpha1.LabelHook}) {
		if isLock(job) && strings.HasPrefix(job.Name, prefix) && job.DeletionTimestamp == nil && ptr.Deref(job.Status.Ready, 0) > 0 {
			s.cutUnderLock.Store(backup.Name, true)
		}
	}
}

// judgeNewHook comes after the check that no Job is created twice.
func (s *simulation) judgeNewHook(hook *batchv1.Job) {
	attempt := hook.Labels[v1alpha1.LabelHook]
	name := strings.TrimPrefix(hook.Name, attempt+"-")
	s.count("work: hook " + name)
	s.lastHook.Store(attempt, name)
	for _, other := range s.listJobs(hub, kube.Query{Selector: v1alpha1.LabelHook}) {
		isEarlier := other.Name == attempt+"-before" && isComplete(other) && name == "during"
		if other.OwnerReferences[0].Name == hook.OwnerReferences[0].Name && other.Name != hook.Name && !isEarlier {
			s.recordViolation("hook %s was created beside %s", hook.Name, other.Name)
		}
	}
}

// judgeHookedSuccess comes after a backup has been labelled.
func (s *simulation) judgeHookedSuccess(backup *batchv1.Job) {
	if backup.Labels[v1alpha1.LabelHooked] == "" || backup.Labels[v1alpha1.LabelOutcome] != v1alpha1.OutcomeSucceeded {
		return
	}
	s.count("work: cut under its lock")
	if _, wasLocked := s.cutUnderLock.Load(backup.Name); !wasLocked {
		s.recordViolation("%s is a success, but was not cut under its lock", backup.Name)
	}
}

// checkHooksHaveEnded comes when the schedules have no more slots, and all that had begun has had time to end.
func (s *simulation) checkHooksHaveEnded() {
	s.Equal("hooks that are left", len(s.listJobs(hub, kube.Query{Selector: v1alpha1.LabelHook})), 0)
	for attempt, last := range s.lastHook.Range {
		s.Equal(fmt.Sprint("the last hook of ", attempt), last, "after")
	}
}
