package chaos

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	ttl       = 2 * time.Second
	heartbeat = 10 * time.Minute
)

var (
	schedules = []string{"db-a", "db-b", "db-c"}
	workers   = kube.Resource{Group: "ds.apache.dolphinscheduler.dev", Version: "v1alpha1", Kind: "DSWorker", Plural: "dsworkers"}
)

func (s *storm) populate() {
	schedule := func(apiVersion, kind, name string, low int) {
		s.Policy("ScaleSchedule", name, `targets: [{apiVersion: %s, kind: %s, name: %s}], rules: [{name: down, schedule: "*/6 * * * * *", replicas: %d},
  {name: high, schedule: "2/6 * * * * *", minReplicas: 20}, {name: up, schedule: "4/6 * * * * *", restore: true}]`, apiVersion, kind, name, low)
	}
	for _, name := range []string{"web-0", "web-1", "web-2"} {
		s.originals[name] = 3
		s.Deployment(name, 3)
		schedule("apps/v1", "Deployment", name, 0)
	}
	s.Deployment("scaled", 3)
	s.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: scaled},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scaled}, minReplicas: 2, maxReplicas: 10}}`)
	schedule("apps/v1", "Deployment", "scaled", 0)
	s.Apply(`{apiVersion: %s, kind: DSWorker, metadata: {name: worker}, spec: {replicas: 4, datasource: {drive_name: a, url: b, username: c, password: d}}}`, workers.TypeMeta().APIVersion)
	schedule(workers.TypeMeta().APIVersion, workers.Kind, "worker", 1)
	s.Policy("CleanupPolicy", "ttl", `namePattern: "chore-*", succeeded: {ttl: %s}, failed: {ttl: %[1]s}`, ttl)
	for _, name := range schedules {
		s.Policy("BackupSchedule", name, `schedule: "*/3 * * * * *", retention: {keepLast: 2}, template: {apiVersion: batch/v1, kind: Job, spec: {template: %s}}`, harness.PodTemplate)
	}
	for name, c := range members {
		member := harness.New(s.T, c).Namespace(s.NS, nil)
		proxy := member.Proxy(c.Config)
		proxy.SetHook(s.hook(c, 0, new(atomic.Pointer[testbed.Upkeep])))
		s.Apply("%s", testbed.MemberYAML(name, testbed.Kubeconfig(proxy.Config), "matchLabels: {kubernetes.io/metadata.name: "+s.NS+"}"))
	}
}

func (s *storm) patch(c *testbed.Cluster, ref kube.Ref, format string, args ...any) {
	s.check(c.Kube.Patch(s.Ctx, ref, json.RawMessage(fmt.Sprintf(format, args...)), nil))
}

func (s *storm) create(name, metadata, spec string) {
	var job batchv1.Job
	s.check(yaml.Unmarshal(fmt.Appendf(nil, `{metadata: {namespace: %s, name: %s, %s}, spec: {template: %s, %s}}`, s.NS, name, metadata, harness.PodTemplate, spec), &job))
	s.check(hub.Kube.Create(s.Ctx, kube.Jobs, &job))
	s.changed(kube.Jobs, name)
}

func (s *storm) remove(c *testbed.Cluster, job *batchv1.Job) {
	s.check(c.Kube.Delete(s.Ctx, kube.Jobs.Of(job), kube.VersionOf(job), metav1.DeletePropagationBackground))
}

// finish plays the Job controller.
func (s *storm) finish(c *testbed.Cluster, job *batchv1.Job, succeed bool) {
	now := instant.Format(time.Now())
	first, last, more := "FailureTarget", "Failed", `"failed": 1`
	if succeed {
		first, last, more = "SuccessCriteriaMet", "Complete", fmt.Sprintf(`"succeeded": %d, "completionTime": %q`, *job.Spec.Completions, now)
	}
	s.patch(c, kube.Jobs.Of(job).Sub("status"), `{"status": {%s, "startTime": %q, "conditions": [
  {"type": %q, "status": "True", "lastTransitionTime": %[2]q}, {"type": %[4]q, "status": "True", "lastTransitionTime": %[2]q}]}}`, more, now, first, last)
	s.changed(kube.Jobs, job.Name)
}

// interfere may change a Job between Upkeep's read of it and its delete.
func (s *storm) interfere(job *batchv1.Job) {
	switch s.intN(8) {
	case 0:
		s.remove(hub, job)
		s.create(job.Name, "", "")
		s.count("race: Job replaced")
	case 1:
		s.patch(hub, kube.Jobs.Of(job), `{"metadata": {"labels": {"upkeep.dev/keep": "true"}}}`)
		s.count("race: Job marked")
	}
}

// live is one moment in the life of the clusters: Jobs come, finish, and are deleted by their owners.
func (s *storm) live(tick int) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if tick%2 == 0 {
		s.create(fmt.Sprint("chore-", tick), []string{"", "", "", "", "annotations: {helm.sh/hook: test}"}[s.intN(5)], "")
	}
	if tick%15 == 0 {
		s.create(fmt.Sprint("spread-", tick), "", "managedBy: upkeep.dev/spread, parallelism: 2, completions: 6")
	}
	for _, c := range append(slices.Collect(maps.Values(members)), hub) {
		for _, job := range s.jobs(c, kube.Query{}) {
			switch end := kube.TerminalCondition(job); {
			case job.DeletionTimestamp != nil, end == nil && job.Spec.ManagedBy != nil, s.intN(4) > 0:
			case end == nil:
				s.finish(c, job, c != hub || s.intN(4) > 0)
			case time.Since(end.LastTransitionTime.Time) < 4*time.Second:
			case c != hub, job.Spec.ManagedBy != nil, policy.IsMarkedKeep(job), job.Annotations["helm.sh/hook"] != "":
				if job.Spec.ManagedBy != nil && (!isComplete(job) || job.Status.Succeeded != 6) {
					s.violate("%s ended with %+v", job.Name, job.Status)
				}
				s.remove(c, job)
			}
		}
	}
}
