package chaos

import (
	"fmt"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/harness"
)

// This file checks one invariant: whenever a target is not at the size that its rule gives, a backup has failed,
// or something is kept against its policy, then Ready, a warning or `upkeep status` says so, and says why.

// statusAt returns what `upkeep status` would say of each object at that time, by "Kind name".
func (s *simulation) statusAt(now time.Time) map[string]string {
	env := reconcile.Env{Kube: hub.Kube, Now: func() time.Time { return now }, Home: harness.Home}
	q := kube.Query{Namespace: s.NS}
	var policies []policy.Stored[status.Policy]
	for _, kind := range []kube.Resource{policy.ScaleSchedules, policy.CleanupPolicies, policy.BackupSchedules} {
		ofKind, err := policy.List[status.Policy](s.Ctx, hub.Kube, kind, q)
		s.Must(err)
		policies = append(policies, ofKind...)
	}
	scales, err := policy.List[policy.Scale](s.Ctx, hub.Kube, policy.ScaleSchedules, q)
	s.Must(err)
	workloads, _, err := resize.List(s.Ctx, env, resize.Policies{Visible: scales}, s.NS)
	s.Must(err)

	report := status.New(s.Ctx, env, policies, workloads)
	said := map[string]string{}
	for _, p := range report.Policies {
		said[p.Kind+" "+p.Name] = strings.Join(p.Warnings, "; ")
		if !p.Healthy {
			said[p.Kind+" "+p.Name] += "; unhealthy: " + p.Message
		}
	}
	for _, note := range report.Notes {
		said[note.Kind+" "+note.Name] += note.Message
	}
	for _, stranded := range report.Stranded {
		said[stranded.Kind+" "+stranded.Name] += stranded.Why
	}
	return said
}

// checkInvariantUnderFaults holds the resizes and the backups' statuses meanwhile. Upkeep may not have seen a backup fail yet,
// so this goes by the failures that it has recorded.
func (s *simulation) checkInvariantUnderFaults() {
	defer s.lock(sizesGroup, policy.BackupSchedules.Plural)()
	now := time.Now()
	said := s.statusAt(now)
	s.checkSizesAreExplained(said, now)
	for _, name := range backupSchedules {
		run := harness.Get[v1alpha1.BackupSchedule](s.Bed, policy.BackupSchedules, name).Status.Run
		if run != nil && run.Phase == v1alpha1.RunFailed {
			s.requireSaid(said, "BackupSchedule "+name, "unhealthy: ")
		}
	}
}

// checkSizesAreExplained works out by itself what the rules of createScaleSchedule give.
func (s *simulation) checkSizesAreExplained(said map[string]string, now time.Time) {
	for name, original := range s.originalReplicas {
		want := []int32{0, 20, original}[now.Second()%6/2]
		if size := s.Replicas(name); size != want {
			s.requireSaid(said, "Deployment "+name, fmt.Sprintf("%d -> %d, but ", size, want))
			s.count("explained: a size")
		} else if said["Deployment "+name] != "" {
			s.recordViolation("%s is at its rule's size, but the status says: %s", name, said["Deployment "+name])
		}
	}
}

func (s *simulation) requireSaid(said map[string]string, object, text string) {
	if !strings.Contains(said[object], text) {
		s.recordViolation("of %s, the status should say %q, but says %q", object, text, said[object])
	}
}

// checkInvariantAtRest makes trouble that no heartbeat can put right, and checks what is said after one.
func (s *simulation) checkInvariantAtRest(rigs []*harness.Rig, now time.Time) {
	// The latest backup of one schedule fails, and another has an old one that is marked.
	failing, marking := backupSchedules[0], backupSchedules[1]
	latest := harness.Get[v1alpha1.BackupSchedule](s.Bed, policy.BackupSchedules, failing).Status.LastBackup
	s.finishJob(hub, s.listJobs(hub, kube.Query{Name: latest})[0], batchv1.JobFailed)
	marked := marking + "-20200101t000000"
	s.FinishedJob(marked, batchv1.JobComplete, time.Now(), `labels: {upkeep.dev/keep: "true", upkeep.dev/schedule: `+marking+`}`)
	s.FinishedJob(cleanupPrefix+"managed", batchv1.JobComplete, time.Now(), "annotations: {helm.sh/hook: test}")

	runHeartbeat(rigs, now)
	said := s.statusAt(now)
	s.requireSaid(said, "BackupSchedule "+failing, "unhealthy: Job "+latest+" failed")
	s.requireSaid(said, "BackupSchedule "+marking, marked+" stays, though retention would prune it: marked")
	s.requireSaid(said, "CleanupPolicy ttl", "as Managed")
	for _, job := range s.listJobs(hub, kube.Query{}) {
		if matchesCleanupPolicy(job.Name) && policy.IsMarkedKeep(job) {
			s.requireSaid(said, "CleanupPolicy ttl", "as Marked")
		}
	}

	night := now.Add(2 * time.Second)
	runHeartbeat(s.newJudgedRigs(night)[:1], night)
	s.Run("scale", "deployment/web-0", "--replicas=2")
	said = s.statusAt(night)
	s.checkSizesAreExplained(said, night)
	s.requireSaid(said, "Deployment web-0", "has set its size since")
}
