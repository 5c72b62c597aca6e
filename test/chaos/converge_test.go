package chaos

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/spread"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// converge checks that one heartbeat puts everything right. Back-offs last until then,
// so the functions run in process here, by a clock that is that much later.
func (s *storm) converge() {
	for _, job := range s.jobs(hub, kube.Query{}) {
		if kube.TerminalCondition(job) == nil && job.Spec.ManagedBy == nil {
			s.finish(hub, job, true)
		}
	}
	now := time.Now().Add(heartbeat).Truncate(6 * time.Second).Add(10 * time.Second).UTC() // a slot of "up"
	rigs := []*harness.Rig{
		harness.NewRig(s.Bed, hub.Config, scale.New), harness.NewRig(s.Bed, hub.Config, cleanup.New),
		harness.NewRig(s.Bed, hub.Config, backup.New), harness.NewRig(s.Bed, hub.Config, spread.New),
	}
	for _, r := range rigs {
		r.Proxy.SetHook(s.hook(hub, time.Since(now), new(atomic.Pointer[testbed.Upkeep]))) // which only judges, now that it is calm
	}
	beat := func() {
		for _, r := range rigs {
			if next := r.AtTime(now).Pass(chore.Scope{}); !next.IsZero() && !next.After(now) {
				r.Pass(chore.Scope{}) // as the host does, within the same ping
			}
		}
	}
	beat()
	for name, original := range s.originals {
		s.Equal("the size of "+name, s.Replicas(name), original)
	}
	bounds, _ := s.sizes(kube.Autoscalers, "scaled")
	size, _ := s.sizes(workers, "worker")
	s.Equal("the autoscaler, whether its workload runs, the custom resource", []any{bounds, s.Replicas("scaled") > 0, size}, "[2-10 true 4]")
	for _, name := range schedules {
		latest := name + "-" + now.Add(-time.Second).Format(v1alpha1.SlotLayout)
		status, _ := json.Marshal(harness.Get[v1alpha1.BackupSchedule](s.Bed, policy.BackupSchedules, name).Status)
		s.Equal(fmt.Sprintf("backups named %s, with status %s", latest, status), len(s.jobs(hub, kube.Query{Name: latest})), 1)
	}
	for _, c := range members {
		for _, job := range s.jobs(c, kube.Query{}) {
			if kube.TerminalCondition(job) == nil {
				s.finish(c, job, true)
			}
		}
	}
	for _, job := range s.jobs(hub, kube.Query{}) {
		s.Equal("whether "+job.Name+" was left", strings.HasPrefix(job.Name, "chore-") && !policy.IsMarkedKeep(job) && job.Annotations["helm.sh/hook"] == "", false)
	}
	beat() // which sees those shares finished
	for _, job := range s.jobs(hub, kube.Query{}) {
		if job.Spec.ManagedBy != nil {
			s.Equal("whether "+job.Name+" is complete, its count, its deletion", []any{isComplete(job), job.Status.Succeeded, job.DeletionTimestamp == nil}, "[true 6 true]")
		}
	}
	for _, r := range rigs {
		r.AtRest()
	}
}
