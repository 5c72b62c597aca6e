package functions

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

var (
	pipelineRuns = kube.Resource{Group: "tekton.dev", Version: "v1", Kind: "PipelineRun", Plural: "pipelineruns"}
	workflows    = kube.Resource{Group: "argoproj.io", Version: "v1alpha1", Kind: "Workflow", Plural: "workflows"}
)

func statusOfCleanup(b *harness.Bed, name string) v1alpha1.CleanupPolicyStatus {
	return harness.Get[v1alpha1.CleanupPolicy](b, policy.CleanupPolicies, name).Status
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// addPod gives it that status, in which $TIME is Monday 10:00.
func addPod(b *harness.Bed, name, status string) {
	b.Helper()
	b.Object(kube.Pods, name, "", "containers: [{name: main, image: busybox}]")
	setStatusAtTen(b, kube.Pods, name, status)
}

func setStatusAtTen(b *harness.Bed, resource kube.Resource, name, status string) {
	b.Helper()
	status = strings.ReplaceAll(status, "$TIME", `"`+instant.Format(day("Mon 10:00"))+`"`)
	b.Patch(b.Ref(resource, name).Sub("status"), "status: {%s}", status)
}

func TestFinishedPodsGoAndOthersStay(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "pods", `resources: [{apiVersion: v1, kind: Pod, succeeded: {ttl: 1h}, failed: {ttl: 1d}}]`)
	addPod(r.Bed, "done", `phase: Succeeded, containerStatuses: [{name: main, state: {terminated: {exitCode: 0, finishedAt: $TIME}}}]`)
	addPod(r.Bed, "evicted", `phase: Failed, reason: Evicted, conditions: [{type: Ready, status: "False", lastTransitionTime: $TIME}]`)
	addPod(r.Bed, "running", `phase: Running, startTime: $TIME`)
	r.Job("job")
	r.End("job", "Succeeded")

	r.Equal("the next run", r.At("Mon 10:59:59").Ping(), day("Mon 11:00"))
	status := statusOfCleanup(r.Bed, "pods")
	r.Equal("the counts", asJSON(status.ByKind), `[{"kind":"Pod","deleted":0,"waiting":2,"announced":0,"kept":1}]`)
	r.Contains(asJSON(status.KeptBy), `"Owned"`, "part of Job job")
	r.Equal("what is to come", asJSON(status.Upcoming[1]), `{"object":"Pod `+r.NS+`/evicted","time":"2101-01-04T10:00:00Z",`+
		`"reason":"it failed at 2101-01-03T10:00:00Z, with a TTL of 1d"}`)

	r.At("Mon 11:00").Event(kube.Pods, "done")
	r.Contains(r.Reported(), "deleted 1 Pod: Pod "+r.NS+"/done")
	r.At("Sun 00:00").Ping()
	r.Equal("the Pods that are left", len(r.Names(kube.Pods)), 2)
	r.Equal("Jobs", r.Names(kube.Jobs), "[job]")
	r.Equal("the counts", asJSON(statusOfCleanup(r.Bed, "pods").ByKind), `[{"kind":"Pod","deleted":2,"waiting":0,"announced":0,"kept":1}]`)
	r.AtRest()
}

func TestPipelinesAndCustomKindsGoThroughTheSameRules(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ci", `succeeded: {ttl: 1h}, resources: [
  {apiVersion: tekton.dev/v1, kind: PipelineRun, failed: {ttl: 1h, keepLast: 1}},
  {apiVersion: argoproj.io/v1alpha1, kind: Workflow, failed: {ttl: 1h}},
  {apiVersion: sleepy.example.com/v1, kind: Cache, succeeded: {ttl: 1h},
   outcome: {succeeded: {jsonPath: "{.status.phase}", values: [Flushed]}, finishedAt: .status.at}}]`)
	r.FinishedJob("job", complete, day("Mon 10:00"))
	for _, name := range []string{"a", "b", "running"} {
		r.Object(pipelineRuns, name, "", "pipelineRef: {name: build}")
	}
	for _, name := range []string{"a", "b"} {
		setStatusAtTen(r.Bed, pipelineRuns, name, `completionTime: $TIME, conditions: [{type: Succeeded, status: "False"}]`)
	}
	for name, archiving := range map[string]string{"archived": "Archived", "pending": "Pending"} {
		r.Object(workflows, name, "", "")
		r.Patch(r.Ref(workflows, name), `
status: {phase: Error, finishedAt: %q}
metadata: {labels: {workflows.argoproj.io/completed: "true", workflows.argoproj.io/workflow-archiving-status: %s}}`,
			instant.Format(day("Mon 10:00")), archiving)
	}
	for name, status := range map[string]string{
		"flushed": "phase: Flushed, at: $TIME", "full": "phase: Full, at: $TIME", "undated": "phase: Flushed, at: soon",
	} {
		r.Object(harness.Caches, name, "", "")
		setStatusAtTen(r.Bed, harness.Caches, name, status)
	}

	r.Equal("writes before the time, the status's", len(r.Writes(func() { r.At("Mon 10:59:59").Ping() })), 1)
	r.At("Mon 11:00").Ping()
	r.Contains(r.Reported(), "deleted 1 Cache, 1 Job, 1 PipelineRun, 1 Workflow")
	r.Equal("PipelineRuns", r.Names(pipelineRuns), "[b running]")
	r.Equal("Workflows", r.Names(workflows), "[pending]")
	r.Equal("Caches", r.Names(harness.Caches), "[full undated]")
	r.Contains(asJSON(statusOfCleanup(r.Bed, "ci").KeptBy), "Argo's archive has yet to see", "KeepLast", "NoFinishTime")
	r.AtRest()
}

func TestAKindThatIsUnavailableHoldsUpNoOther(t *testing.T) {
	for entry, want := range map[string]string{
		"apiVersion: v1, kind: LimitRange":                   `add {group: "", resource: limitranges} to the chart's cleanup.kinds`,
		"apiVersion: example.com/v1, kind: Absent":           "kind Absent.example.com is not installed",
		"apiVersion: node.k8s.io/v1, kind: RuntimeClass":     "is cluster-scoped",
		"apiVersion: v1, kind: Secret, resource: configmaps": "set resource: secrets",
	} {
		r := cleaning(t)
		r.Policy("CleanupPolicy", "all", `succeeded: {ttl: 1h}, resources: [{%s, maxAge: 1h}]`, entry)
		addSecret(r.Bed, "old", "")
		r.FinishedJob("first", complete, day("Mon 09:00"))
		r.Equal("the next look", r.At("Mon 10:00").Ping(), day("Mon 10:00:05"))
		r.Contains(r.Ready(policy.CleanupPolicies, "all"), "False KindUnavailable: resources[0]: ", want)
		r.Equal("the announcement", deletingAt(r.Bed, kube.Secrets, "old"), "")

		r.FinishedJob("second", complete, day("Mon 08:00"))
		r.Event(kube.Jobs, "second")
		r.Equal("Jobs", r.Names(kube.Jobs), "[]")
		r.Contains(r.Ready(policy.CleanupPolicies, "all"), want)
		r.Equal("the next look, once it has lasted", r.At("Mon 11:00").Ping(), time.Time{})
	}
}

func TestAClusterPolicyIsHealthyWithoutAKindThatIsNotInstalled(t *testing.T) {
	r := cleaning(t)
	r.Policy("ClusterCleanupPolicy", r.NS, `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}},
  resources: [{apiVersion: tekton.dev/v1, kind: TaskRun, failed: {ttl: 1h}}]`, r.NS)
	r.Sweep()
	r.Contains(r.Ready(policy.ClusterCleanupPolicies, r.NS), "True Active")
	r.Equal("reports", r.Reported(), "")
	administrator := &cliUser{bed: r.Bed, kubeconfig: r.Kubeconfig}
	r.Contains(administrator.upkeep("plan"), "resources[0]: kind TaskRun.tekton.dev is not installed")
}

func TestAPodWhoseContainerEndedIn1970IsTimedByItsConditions(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "pods", `resources: [{apiVersion: v1, kind: Pod, failed: {ttl: 1h}}]`)
	addPod(r.Bed, "lost", `phase: Failed, conditions: [{type: Ready, status: "False", lastTransitionTime: $TIME}],
  containerStatuses: [{name: main, state: {terminated: {exitCode: 128, finishedAt: "1970-01-01T00:00:00Z"}}}]`)
	r.Equal("the next run", r.At("Mon 10:01").Ping(), day("Mon 11:00"))
	r.Equal("Pods", r.Names(kube.Pods), "[lost]")
}

// addFailedRun creates a PipelineRun as that field manager.
func addFailedRun(b *harness.Bed, manager, name, labels, spec string) {
	b.Helper()
	manifest := fmt.Sprintf(`
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata: {namespace: %s, name: %s, labels: {%s}}
spec: {%s}`, b.NS, name, labels, spec)
	_, err := b.Kubectl(b.Ctx, manifest, "create", "--field-manager="+manager, "-f-")
	b.Must(err)
	setStatusAtTen(b, pipelineRuns, name, `completionTime: $TIME, conditions: [{type: Succeeded, status: "False"}]`)
}

func TestOnlyATektonRunThatADeployToolAppliedIsManaged(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ci", `resources: [{apiVersion: tekton.dev/v1, kind: PipelineRun, failed: {ttl: 1h}}]`)
	const marks = "tekton.dev/pipeline: build, kustomize.toolkit.fluxcd.io/name: ci"
	addFailedRun(r.Bed, "eventlistenersink", "triggered", marks, "pipelineRef: {name: build}")
	addFailedRun(r.Bed, "kustomize-controller", "applied", marks, "pipelineRef: {name: build}")
	r.At("Tue 10:00").Ping()
	r.Equal("PipelineRuns", r.Names(pipelineRuns), "[applied]")
}

func TestTektonRunsThatAreLabelledWithTheirOwnNamesCountTogether(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ci", `resources: [{apiVersion: tekton.dev/v1, kind: PipelineRun, failed: {ttl: 1h, keepLast: 2}}]`)
	for _, name := range []string{"a", "b", "c", "d"} {
		addFailedRun(r.Bed, "tkn", name, "tekton.dev/pipeline: "+name, "pipelineSpec: {}")
	}
	r.At("Tue 10:00").Ping()
	r.Equal("PipelineRuns", len(r.Names(pipelineRuns)), 2)
}

func TestKeepLastCountsForEachClusterWorkflowTemplate(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ci", `resources: [{apiVersion: argoproj.io/v1alpha1, kind: Workflow, failed: {ttl: 1h, keepLast: 2}}]`)
	for i, template := range []string{"rare", "rare", "rare", "usual", "usual", "usual"} {
		r.Apply(`{apiVersion: argoproj.io/v1alpha1, kind: Workflow, status: {phase: Failed, finishedAt: "2101-01-03T0%[1]d:00:00Z"},
  metadata: {name: %[2]s-%[1]d, labels: {
    workflows.argoproj.io/completed: "true", workflows.argoproj.io/cluster-workflow-template: %[2]s}}}`, i, template)
	}
	r.At("Tue 10:00").Ping()
	r.Equal("Workflows", r.Names(workflows), "[rare-1 rare-2 usual-4 usual-5]")
}
