package chaos

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/spread"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

const heartbeatInterval = 10 * time.Minute

// checkConvergence checks that one heartbeat puts everything right once the faults have stopped.
// A back-off can last until that heartbeat. So that the test need not wait for it,
// the functions run in process here, by a clock that is that much later.
func (s *simulation) checkConvergence() {
	now := restoreSlotAfter(time.Now().Add(heartbeatInterval))
	s.freeze.Store(nil) // by that clock, it has ended
	s.finishRunningJobs()
	rigs := s.newJudgedRigs(now)

	runHeartbeat(rigs, now)
	s.checkSizesAreRestored()
	s.checkEnvironmentIsRestored(rigs[0])
	s.checkLatestBackupsExist(now)
	s.finishAllShares()
	s.checkExpiredJobsAreGone()

	// It takes a second heartbeat for spread to see that the shares have finished.
	runHeartbeat(rigs, now)
	s.checkSpreadJobsAreComplete()
	s.checkDrillsEndAndTheDatabaseSleeps(now) // these take several steps
	for _, rig := range rigs {
		rig.AtRest()
	}
	s.checkInvariantAtRest(rigs, now)
	s.checkExpiredObjectsAreGone(now.Add(time.Minute))
}

// finishRunningJobs leaves the backups of the spared schedules.
func (s *simulation) finishRunningJobs(spared ...string) {
	for _, job := range s.listJobs(hub, kube.Query{}) {
		if job.DeletionTimestamp != nil {
			s.advanceJob(hub, job)
		} else if !isFinished(job) && !isSpreadParent(job) && !slices.Contains(spared, job.Labels[v1alpha1.LabelSchedule]) {
			s.finishJob(hub, job, batchv1.JobComplete)
		}
	}
}

// restoreSlotAfter returns the slot of the rule "up" in the cycle that follows the one that t is in.
func restoreSlotAfter(t time.Time) time.Time {
	nextCycle := t.Truncate(scaleCycle).Add(scaleCycle)
	return nextCycle.Add(4 * time.Second).UTC()
}

// newJudgedRigs returns a rig for each function. Their writes are still judged, but no longer harmed.
func (s *simulation) newJudgedRigs(now time.Time) []*harness.Rig {
	rigs := []*harness.Rig{
		harness.NewRig(s.Bed, hub.Config, scale.New),
		harness.NewRig(s.Bed, hub.Config, cleanup.New),
		harness.NewRig(s.Bed, hub.Config, backup.New),
		harness.NewRig(s.Bed, hub.Config, spread.New),
	}
	for _, rig := range rigs {
		// As now is in the future, clockAhead is negative, which moves the judges' clock forward to it.
		injector := &faultInjector{simulation: s, cluster: hub, clockAhead: time.Since(now)}
		rig.Proxy.SetHook(injector.handle)
	}
	return rigs
}

func runHeartbeat(rigs []*harness.Rig, now time.Time) {
	for _, rig := range rigs {
		next := rig.AtTime(now).Sweep()
		// The host runs a function again within the same ping if it asks for that.
		wantsAnotherPass := !next.IsZero() && !next.After(now)
		if wantsAnotherPass {
			rig.Sweep()
		}
	}
}

func (s *simulation) finishAllShares() {
	for _, member := range members {
		for _, share := range s.listJobs(member, kube.Query{}) {
			if !isFinished(share) {
				s.finishJob(member, share, batchv1.JobComplete)
			}
		}
	}
}

func (s *simulation) checkSizesAreRestored() {
	for name, original := range s.originalReplicas {
		s.Equal("the size of "+name, s.Replicas(name), original)
	}
	bounds, _ := s.getSizes(kube.Autoscalers, autoscaledName)
	s.Equal("the autoscaler's bounds", bounds, autoscalerOriginalBounds)
	s.Equal("whether the autoscaler's workload runs", s.Replicas(autoscaledName) > 0, true)
	workerSize, _ := s.getSizes(workers, workerName)
	s.Equal("the size of the custom resource", workerSize, workerOriginalSize)
}

func (s *simulation) checkLatestBackupsExist(now time.Time) {
	// Backups are due every third second, and now is the fourth second of a cycle.
	latestSlot := now.Add(-time.Second).Format(v1alpha1.SlotLayout)
	for _, name := range backupSchedules {
		schedule := harness.Get[v1alpha1.BackupSchedule](s.Bed, policy.BackupSchedules, name)
		status, _ := json.Marshal(schedule.Status)
		backupName := name + "-" + latestSlot
		backups := s.listJobs(hub, kube.Query{Name: backupName})
		s.Equal(fmt.Sprintf("backups named %s, with status %s", backupName, status), len(backups), 1)
	}
}

func (s *simulation) checkExpiredJobsAreGone() {
	for _, job := range s.listJobs(hub, kube.Query{}) {
		shouldBeGone := matchesCleanupPolicy(job.Name) && !isProtected(job)
		s.Equal("whether cleanup missed "+job.Name, shouldBeGone, false)
	}
}

func (s *simulation) checkSpreadJobsAreComplete() {
	for _, job := range s.listJobs(hub, kube.Query{}) {
		if !isSpreadParent(job) {
			continue
		}
		s.Equal("whether "+job.Name+" is complete", isComplete(job), true)
		s.Equal("succeeded pods of "+job.Name, job.Status.Succeeded, spreadCompletions)
		s.Equal("whether "+job.Name+" is being deleted", job.DeletionTimestamp != nil, false)
	}
}
