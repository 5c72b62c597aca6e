package chaos

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/testbed"
)

// judgeJobCreation judges a new backup on the hub, or a new share on a member.
func (s *simulation) judgeJobCreation(cluster *testbed.Cluster, job *batchv1.Job, send sendFunc) {
	if !send() {
		return
	}
	// Shares in different members have the same name.
	id := job.Name + " " + job.Annotations[v1alpha1.AnnotationMember]
	if _, wasCreated := s.createdJobs.LoadOrStore(id, true); wasCreated {
		s.recordViolation("%s was run twice", id)
	}

	switch {
	case cluster != hub:
		s.judgeNewShare(job)
	case job.Labels[v1alpha1.LabelDrill] != "":
		s.judgeNewStep(job)
	case job.Labels[v1alpha1.LabelHook] != "":
		s.judgeNewHook(job)
	default:
		s.judgeNewBackup(job)
	}
}

func (s *simulation) judgeNewBackup(backup *batchv1.Job) {
	s.count("work: backup created")
	for _, other := range s.backupsOfSameSchedule(backup) {
		if other.Name != backup.Name && !isFinished(other) {
			s.recordViolation("backup %s overlaps %s", backup.Name, other.Name)
		}
	}
}

func (s *simulation) judgeNewShare(share *batchv1.Job) {
	s.count("work: share created")
	parent := share.Annotations[v1alpha1.AnnotationParent]
	s.completionsGiven[parent] += *share.Spec.Completions
	given := s.completionsGiven[parent]
	if given > spreadCompletions {
		s.recordViolation("%s has been given %d completions of %d", parent, given, spreadCompletions)
	}
}

// judgeJobDeletion judges a deletion on the hub by the Job as it was just before.
func (s *simulation) judgeJobDeletion(name string, now time.Time, send sendFunc) {
	found := s.listJobs(hub, kube.Query{Name: name})
	mayRace := len(found) > 0 && matchesCleanupPolicy(name) && !s.faultsStopped.Load()
	if mayRace {
		s.maybeChangeJob(found[0])
		found = s.listJobs(hub, kube.Query{Name: name})
	}
	if !send() {
		return
	}

	job := found[0]
	if policy.IsStep(job.Labels) {
		s.count("work: step deleted")
		return
	}
	if job.Labels[v1alpha1.LabelHooked] != "" && job.Labels[v1alpha1.LabelOutcome] != v1alpha1.OutcomeSucceeded {
		return // it counts for nothing, however it has ended
	}
	if !isFinished(job) || isProtected(job) {
		s.recordViolation("wrong deletion of %s, with conditions %v and marks %v %v",
			name, job.Status.Conditions, job.Labels, job.Annotations)
		return
	}
	isBackup := job.Labels[v1alpha1.LabelSchedule] != ""
	if isBackup {
		s.judgePrunedBackup(job)
		return
	}
	if !matchesCleanupPolicy(name) {
		s.recordViolation("wrong deletion of %s, which no policy matches", name)
		return
	}
	finishedAt := kube.TerminalCondition(job).LastTransitionTime
	if now.Before(finishedAt.Add(ttl)) {
		s.recordViolation("early deletion of %s, which finished at %v, at %v", name, finishedAt, now)
		return
	}
	s.count("work: Job deleted")
}

func (s *simulation) judgePrunedBackup(pruned *batchv1.Job) {
	s.count("work: backup pruned")
	s.judgePruningOfProven(pruned)
	if !isComplete(pruned) {
		return
	}
	for _, other := range s.backupsOfSameSchedule(pruned) {
		// A backup's name ends in its slot, so names sort by time.
		isNewer := other.Name > pruned.Name
		if isNewer && isComplete(other) {
			return
		}
	}
	s.recordViolation("the newest success, %s, was pruned", pruned.Name)
}

func (s *simulation) backupsOfSameSchedule(backup *batchv1.Job) []*batchv1.Job {
	schedule := backup.Labels[v1alpha1.LabelSchedule]
	return s.listJobs(hub, kube.Query{Selector: v1alpha1.LabelSchedule + "=" + schedule})
}
