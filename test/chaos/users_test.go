package chaos

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

// spreadCompletions is how many completions each spread Job asks for.
const spreadCompletions = 6

// simulateUsers does one tick's work of everyone but Upkeep: Jobs are created, finish, and are deleted by their owners.
func (s *simulation) simulateUsers(tick int) {
	if tick%2 == 0 {
		metadata := ""
		if s.oneIn(5) {
			metadata = "annotations: {helm.sh/hook: test}"
		}
		s.createJob(fmt.Sprint(cleanupPrefix, tick), metadata, "") // no judge looks at a new object
	}
	s.createExpiringObjects(tick)
	if tick%15 == 0 {
		spec := fmt.Sprintf("managedBy: upkeep.dev/spread, parallelism: 2, completions: %d", spreadCompletions)
		s.createJob(fmt.Sprint("spread-", tick), "", spec)
	}
	if s.oneIn(3) {
		s.with(environmentGroup, s.runEnvironmentsPods)
		s.with(sizesGroup, s.runSleepersPods)
	}
	for _, member := range members {
		s.advanceJobs(member)
	}
	s.advanceJobs(hub)
}

// advanceJobs moves about a quarter of a cluster's Jobs on by one step.
func (s *simulation) advanceJobs(cluster *testbed.Cluster) {
	for _, listed := range s.listJobs(cluster, kube.Query{}) {
		if !s.oneIn(4) || isFinished(listed) && isLeftToUpkeep(cluster, listed) {
			continue
		}
		s.with(groupOfJob(listed.Name), func() {
			for _, job := range s.listJobs(cluster, kube.Query{Name: listed.Name}) {
				s.advanceJob(cluster, job)
			}
		})
	}
}

func (s *simulation) advanceJob(cluster *testbed.Cluster, job *batchv1.Job) {
	switch {
	case job.DeletionTimestamp != nil && slices.Contains(job.Finalizers, metav1.FinalizerDeleteDependents):
		s.patch(cluster, kube.Jobs.Of(job), `{"metadata": {"finalizers": null}}`) // as the garbage collector would
	case job.DeletionTimestamp != nil:
	case isFinished(job):
		s.deleteAsOwner(cluster, job)
	case isLock(job):
		s.advanceLock(job)
	case !isSpreadParent(job): // only Upkeep can finish that
		s.finishJob(cluster, job, s.randomOutcome(cluster))
	}
}

// isLeftToUpkeep reports whether cleanup or backup is meant to delete a Job.
func isLeftToUpkeep(cluster *testbed.Cluster, job *batchv1.Job) bool {
	return cluster == hub && !isSpreadParent(job) && !isProtected(job)
}

// randomOutcome fails some Jobs on the hub. Shares always succeed, so every spread Job must end Complete.
func (s *simulation) randomOutcome(cluster *testbed.Cluster) batchv1.JobConditionType {
	if cluster == hub && s.oneIn(4) {
		return batchv1.JobFailed
	}
	return batchv1.JobComplete
}

// deleteAsOwner deletes a Job that finished a while ago, unless cleanup or backup is meant to delete it.
func (s *simulation) deleteAsOwner(cluster *testbed.Cluster, job *batchv1.Job) {
	finishedAt := kube.TerminalCondition(job).LastTransitionTime.Time
	if time.Since(finishedAt) < 4*time.Second || isLeftToUpkeep(cluster, job) {
		return
	}
	ranInFull := isComplete(job) && job.Status.Succeeded == spreadCompletions
	if isSpreadParent(job) && !ranInFull {
		s.recordViolation("%s ended with %+v", job.Name, job.Status)
	}
	s.deleteJob(cluster, job)
}

// maybeChangeJob may replace or mark a Job between Upkeep's read and its delete.
func (s *simulation) maybeChangeJob(job *batchv1.Job) {
	switch s.intN(8) {
	case 0:
		s.deleteJob(hub, job)
		s.createJob(job.Name, "", "")
		s.count("race: Job replaced")
	case 1:
		s.patch(hub, kube.Jobs.Of(job), `{"metadata": {"labels": {"upkeep.dev/keep": "true"}}}`)
		s.count("race: Job marked")
	}
}

// maybeResizeByHand may give a Deployment a new original size between Upkeep's read and its patch.
func (s *simulation) maybeResizeByHand(name string) {
	if !s.oneIn(5) || s.faultsStopped.Load() {
		return
	}
	replicas := int32(1 + s.intN(9))
	s.originalReplicas[name] = replicas
	s.patch(hub, s.Ref(kube.Deployments, name), `{"spec": {"replicas": %d}}`, replicas)
	s.count("race: resized by hand")
}
