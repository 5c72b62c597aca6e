package functions

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

const (
	complete = batchv1.JobComplete
	failed   = batchv1.JobFailed
)

func TestCleanupIsNeverEarly(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ttl", `failed: {ttl: 1h}`)
	r.FinishedJob("late", failed, day("Mon 10:00"))
	r.FinishedJob("other-outcome", complete, day("Mon 01:00"))
	r.Equal("the next run", r.At("Mon 10:59:59").Ping(), day("Mon 11:00"))
	r.Equal("Jobs", r.Names(kube.Jobs), "[late other-outcome]")
	r.At("Mon 11:00").Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "[other-outcome]")
	r.AtRest()
}

func TestCleanupFindsJobsOlderThanItself(t *testing.T) {
	r := cleaning(t)
	twoDaysAgo := time.Now().Add(-48 * time.Hour)
	for _, name := range []string{"run-1", "run-2", "run-3", "other"} {
		r.FinishedJob(name, complete, twoDaysAgo, "labels: {team: data}")
	}
	r.FinishedJob("run-unlabelled", complete, twoDaysAgo)
	r.FinishedJob("run-argo", complete, twoDaysAgo,
		"labels: {team: data}, annotations: {argocd.argoproj.io/tracking-id: x}")
	r.Policy("CleanupPolicy", "ttl",
		`succeeded: {ttl: 1d}, namePattern: "run-*", selector: {matchLabels: {team: data}}`)
	r.Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "[other run-argo run-unlabelled]")
	r.Contains(r.Reported(), "deleted 3 Jobs")
}

func TestCleanupOnAJobsEventLeavesNoPod(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}`)
	r.Job("pair", "completions: 2, parallelism: 2")
	r.Eventually("pods", func() any { return len(r.Names(kube.Pods)) }, 2)
	r.Event(kube.Jobs, "pair")
	requests, _ := r.Proxy.Take()
	r.Equal("requests for a running Job", len(requests), 1)

	r.End("pair", corev1.PodSucceeded)
	r.Event(kube.Jobs, "pair")
	r.Equal("Jobs", r.Names(kube.Jobs), "[]")
	r.Eventually("pods", func() any { return r.Names(kube.Pods) }, "[]")
}

func TestCleanupSparesWhatChangedSinceTheList(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}`)
	r.FinishedJob("replaced", complete, day("Mon 01:00"))
	r.Before(http.MethodDelete, "/jobs/", func() {
		r.Run("delete", "job", "replaced")
		r.Job("replaced")
	})
	r.At("Mon 12:00").Ping()
	r.FinishedJob("marked", complete, day("Mon 01:00"))
	r.Before(http.MethodDelete, "/jobs/", func() {
		r.Patch(r.Ref(kube.Jobs, "marked"), `metadata: {labels: {upkeep.dev/keep: "true"}}`)
	})
	r.Ping()
	r.Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "[marked replaced]")
}

func cleanupStatus(r *harness.Rig, resource kube.Resource, name string) string {
	r.Helper()
	status := harness.Get[v1alpha1.CleanupPolicy](r.Bed, resource, name).Status
	return fmt.Sprintf("deleted %d, waiting %d, kept %d: %v",
		status.Deleted, status.Waiting, status.Kept, status.KeptBy)
}

func TestCleanupSaysWhatStaysAndWhy(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}, failed: {keepLast: 1}`)
	r.FinishedJob("old", complete, day("Mon 01:00"))
	r.FinishedJob("long", complete, day("Mon 01:00"), "annotations: {upkeep.dev/ttl-succeeded: 1d}")
	r.FinishedJob("typo", complete, day("Mon 01:00"), "annotations: {upkeep.dev/ttl-succeeded: 1 day}")
	r.FinishedJob("argo", complete, day("Mon 01:00"), "annotations: {argocd.argoproj.io/tracking-id: x}")
	r.FinishedJob("crash-1", failed, day("Mon 01:00"))
	r.Equal("the next run", r.At("Mon 12:00").Ping(), day("Tue 01:00"))
	r.Contains(cleanupStatus(r, policy.CleanupPolicies, "ttl"),
		"deleted 1, waiting 1, kept 3", "Argo CD would create and run it again", "among the last 1 that failed")
	r.Contains(r.Reported(),
		"old (it succeeded at 2101-01-03T01:00:00Z, with a TTL of 1h)", "Warned", "ttl-succeeded is not a duration")
	r.AtRest()

	r.FinishedJob("crash-2", failed, day("Mon 13:00"))
	r.At("Mon 13:00").Event(kube.Jobs, "crash-2")
	r.Equal("Jobs", r.Names(kube.Jobs), "[argo crash-2 long typo]")
}

func TestClusterCleanupPolicyYieldsToANamespacedOne(t *testing.T) {
	r := cleaning(t)
	labels := map[string]string{"test": r.NS}
	selected := r.Namespace(r.NS+"-a", labels)
	withOwnPolicy := r.Namespace(r.NS+"-b", labels)
	system := r.Namespace("kube-"+r.NS, labels)
	withOwnPolicy.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1w}`)
	r.Policy("ClusterCleanupPolicy", r.NS, `namespaceSelector: {matchLabels: {test: %s}}, succeeded: {ttl: 1h}`, r.NS)
	for _, namespace := range []*harness.Bed{r.Bed, selected, withOwnPolicy, system} {
		namespace.FinishedJob("job", complete, day("Mon 01:00"))
	}

	r.At("Mon 12:00").Sweep()
	r.Equal("Jobs in a namespace that is not selected", r.Names(kube.Jobs), "[job]")
	r.Equal("Jobs in a selected namespace", selected.Names(kube.Jobs), "[]")
	r.Equal("Jobs in a namespace with its own policy", withOwnPolicy.Names(kube.Jobs), "[job]")
	r.Equal("Jobs in a system namespace", system.Names(kube.Jobs), "[job]")
	r.Contains(cleanupStatus(r, policy.ClusterCleanupPolicies, r.NS), "deleted 1, waiting 1")
}

func TestCleanupDryRunAndSuspend(t *testing.T) {
	r := cleaning(t)
	r.FinishedJob("job", complete, day("Mon 01:00"))
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}, dryRun: true`)
	r.At("Mon 12:00").Ping()
	r.Contains(r.Reported(), "Planned: dry run: deleted 1 Job")
	r.AtRest()
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}, suspend: true`)
	r.Policy("CleanupPolicy", "other", `succeeded: {ttl: 1h}`)
	r.Ping()
	r.Contains(cleanupStatus(r, policy.CleanupPolicies, "other"), "deleted 0", "ttl is suspended")
	r.Run("delete", "cleanuppolicy", "ttl")
	r.Event(policy.CleanupPolicies, "ttl")
	r.Equal("Jobs, once the policy that kept it has gone", r.Names(kube.Jobs), "[]")
}

func TestCleanupInTheForegroundWaitsForThePods(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}, propagationPolicy: Foreground`)
	r.Job("job")
	r.End("job", corev1.PodSucceeded)
	pod := r.Ref(kube.Pods, r.Names(kube.Pods)[0])
	r.Patch(pod, `metadata: {finalizers: [example.com/wait]}`)
	r.Ping()
	r.Equal("finalizers", harness.Get[batchv1.Job](r.Bed, kube.Jobs, "job").Finalizers, "[foregroundDeletion]")
	r.AtRest()
	r.Patch(pod, `metadata: {finalizers: null}`)
	r.Eventually("Jobs and pods", func() any {
		return slices.Concat(r.Names(kube.Jobs), r.Names(kube.Pods))
	}, "[]")
}

func TestCleanupAndCronJobs(t *testing.T) {
	r := cleaning(t)
	r.Apply(`
apiVersion: batch/v1
kind: CronJob
metadata: {name: hourly}
spec: {schedule: "@hourly", jobTemplate: {spec: {template: %s}}}`, harness.PodTemplate)
	cronJob := harness.Get[batchv1.CronJob](r.Bed, kube.CronJobs, "hourly")
	owner := fmt.Sprintf("{apiVersion: batch/v1, kind: CronJob, name: hourly, uid: %s, controller: true}", cronJob.UID)
	r.FinishedJob("hourly-1", complete, day("Mon 01:00"), "ownerReferences: ["+owner+"]")
	job := harness.Get[batchv1.Job](r.Bed, kube.Jobs, "hourly-1")
	cronJobStatus := kube.CronJobs.Of(cronJob).Sub("status")
	r.Patch(cronJobStatus, `status: {active: [{name: hourly-1, uid: %s}]}`, job.UID)
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1d}`)
	r.At("Wed 12:00").Ping()
	r.Contains(r.Reported(), "successfulJobsHistoryLimit 3")
	r.Equal("Jobs while the CronJob has not seen it finish", r.Names(kube.Jobs), "[hourly-1]")
	r.Patch(cronJobStatus, `status: {active: null}`)
	r.Ping()
	r.Equal("Jobs once the CronJob has seen it finish", r.Names(kube.Jobs), "[]")
}

func TestCleanupBacksOffFromARefusal(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}`)
	r.FinishedJob("guarded", complete, day("Mon 01:00"))
	r.FinishedJob("free", complete, day("Mon 01:00"))
	r.Refuse(http.MethodDelete, "/guarded")
	r.Equal("the time of the retry", r.At("Mon 12:00").Ping(), day("Mon 12:00:15"))
	r.Contains(r.Ready(policy.CleanupPolicies, "ttl"), "False DeleteFailed", "guarded")
	r.Equal("Jobs", r.Names(kube.Jobs), "[guarded]")
	r.AtRest()
	r.Proxy.SetHook(nil)
	r.At("Mon 12:00:15").Ping()
	r.Contains(r.Ready(policy.CleanupPolicies, "ttl"), "True")
	r.Contains(cleanupStatus(r, policy.CleanupPolicies, "ttl"), "deleted 2")
}
