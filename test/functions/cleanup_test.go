package functions

import (
	"net/http"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/testbed"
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
	r.Equal("next", r.At("Mon 10:59:59").Ping(), day("Mon 11:00"))
	r.Equal("Jobs", r.Names(kube.Jobs), "[late other-outcome]")
	r.At("Mon 11:00").Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "[other-outcome]")
	r.AtRest()
}

func TestCleanupFindsJobsOlderThanItself(t *testing.T) {
	r := cleaning(t)
	for _, name := range []string{"run-1", "run-2", "run-3", "other"} {
		r.FinishedJob(name, complete, time.Now().Add(-48*time.Hour), "labels: {team: data}")
	}
	r.FinishedJob("run-unlabelled", complete, time.Now().Add(-48*time.Hour))
	r.FinishedJob("run-argo", complete, time.Now().Add(-48*time.Hour), "labels: {team: data}, annotations: {argocd.argoproj.io/tracking-id: x}")
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1d}, namePattern: "run-*", selector: {matchLabels: {team: data}}`)
	r.Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "[other run-argo run-unlabelled]")
	r.Contains(r.Reported(), "deleted 3 Jobs")
}

func TestCleanupOnAJobsEventLeavesNoPod(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}`)
	r.Job("pair", "completions: 2, parallelism: 2")
	r.Eventually("pods", func() any { return len(r.Names(testbed.Pods)) }, 2)
	r.Event(kube.Jobs, "pair")
	requests, _ := r.Proxy.Take()
	r.Equal("requests for a running Job", len(requests), 1)

	r.End("pair", corev1.PodSucceeded)
	r.Event(kube.Jobs, "pair")
	r.Equal("Jobs", r.Names(kube.Jobs), "[]")
	r.Eventually("pods", func() any { return r.Names(testbed.Pods) }, "[]")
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
	r.Before(http.MethodDelete, "/jobs/", func() { r.Patch(r.Ref(kube.Jobs, "marked"), `metadata: {labels: {upkeep.dev/keep: "true"}}`) })
	r.Ping()
	r.Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "[marked replaced]")
}
