package chaos

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func isFinished(job *batchv1.Job) bool {
	return kube.TerminalCondition(job) != nil
}

func isComplete(job *batchv1.Job) bool {
	return isFinished(job) && kube.TerminalCondition(job).Type == batchv1.JobComplete
}

// isProtected reports whether Upkeep must never delete the Job.
func isProtected(job *batchv1.Job) bool {
	isHelmHook := job.Annotations["helm.sh/hook"] != ""
	return isHelmHook || policy.IsMarkedKeep(job)
}

// isSpreadParent relies on the fact that no other Job in this test sets managedBy.
func isSpreadParent(job *batchv1.Job) bool {
	return job.Spec.ManagedBy != nil
}

func matchesCleanupPolicy(jobName string) bool {
	return strings.HasPrefix(jobName, cleanupPrefix)
}

func (s *simulation) listJobs(cluster *testbed.Cluster, query kube.Query) []*batchv1.Job {
	query.Namespace = s.NS
	jobs, err := kube.All[batchv1.Job](s.Ctx, cluster.Kube, kube.Jobs, query)
	s.recordIfFailed(err)
	return jobs
}

// createJob creates a Job on the hub, with the given fields added to its metadata and its spec.
func (s *simulation) createJob(name, metadata, spec string) {
	manifest := fmt.Sprintf(`
metadata: {namespace: %s, name: %s, %s}
spec: {template: %s, %s}`, s.NS, name, metadata, harness.PodTemplate, spec)
	var job batchv1.Job
	s.recordIfFailed(yaml.Unmarshal([]byte(manifest), &job))
	s.recordIfFailed(hub.Kube.Create(s.Ctx, kube.Jobs, &job))
	s.sendChangeEvent(kube.Jobs, name)
}

func (s *simulation) deleteJob(cluster *testbed.Cluster, job *batchv1.Job) {
	err := cluster.Kube.Delete(s.Ctx, kube.Jobs.Of(job), kube.VersionOf(job), metav1.DeletePropagationBackground)
	s.recordIfFailed(err)
}

// finishJob writes the final status that the Job controller would write.
func (s *simulation) finishJob(cluster *testbed.Cluster, job *batchv1.Job, outcome batchv1.JobConditionType) {
	now := instant.Format(time.Now())
	interim := batchv1.JobFailureTarget
	result := `"failed": 1`
	if outcome == batchv1.JobComplete {
		interim = batchv1.JobSuccessCriteriaMet
		result = fmt.Sprintf(`"succeeded": %d, "completionTime": %q`, *job.Spec.Completions, now)
	}
	if job.Labels[v1alpha1.LabelHooked] != "" {
		s.noteCut(job)
	}
	s.patch(cluster, kube.Jobs.Of(job).Sub("status"), `{"status": {%[1]s, "active": 0, "ready": 0, "startTime": %[2]q, "conditions": [
  {"type": %[3]q, "status": "True", "lastTransitionTime": %[2]q},
  {"type": %[4]q, "status": "True", "lastTransitionTime": %[2]q}]}}`, result, now, interim, outcome)
	s.sendChangeEvent(kube.Jobs, job.Name)
}

func (s *simulation) patch(cluster *testbed.Cluster, ref kube.Ref, format string, args ...any) {
	patch := json.RawMessage(fmt.Sprintf(format, args...))
	s.recordIfFailed(cluster.Kube.Patch(s.Ctx, ref, patch, nil))
}
