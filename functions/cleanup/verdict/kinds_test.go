package verdict

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/kube"
)

func at(clock string) string {
	return `"2027-01-04T` + clock + `:00Z"`
}

func ownedBy(apiVersion, kind string) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: owner, uid: u, controller: true}]", apiVersion, kind)
}

func TestTheFateOfOtherFinishedWork(t *testing.T) {
	const helms = ", annotations: {meta.helm.sh/release-name: shop}"
	for name, c := range map[string]struct {
		resource             kube.Resource
		spec, metadata, want string
	}{
		"a pod":                    {kube.Pods, "", "", "1h"},
		"a ReplicaSet's, evicted":  {kube.Pods, "", ownedBy("apps/v1", "ReplicaSet") + helms, "1h"},
		"a Job's":                  {kube.Pods, "managedJobs: Delete", ownedBy("batch/v1", "Job"), "Owned"},
		"a TaskRun's":              {kube.Pods, "managedJobs: Delete", ownedBy("tekton.dev/v1", "TaskRun"), "Owned"},
		"a Workflow's":             {kube.Pods, "managedJobs: Delete", ownedBy("argoproj.io/v1alpha1", "Workflow"), "Owned"},
		"another controller's":     {kube.Pods, "", ownedBy("example.com/v1", "Build"), "Managed"},
		"a Helm test":              {kube.Pods, "", "annotations: {helm.sh/hook: test}", "Managed"},
		"a longer TTL of its own":  {kube.Pods, "", "annotations: {upkeep.dev/ttl-failed: 1d}", "1d"},
		"but no shorter one":       {kube.Pods, "", "annotations: {upkeep.dev/ttl-failed: 1s}", "1h"},
		"extended":                 {kube.Pods, "", "annotations: {upkeep.dev/expires: " + at("15:00") + "}", "3h"},
		"which cannot be earlier":  {kube.Pods, "", "annotations: {upkeep.dev/expires: " + at("12:01") + "}", "1h"},
		"the policy's own pattern": {kube.Pods, "namePattern: x-*", "", ""},
		"a TaskRun":                {kinds.TaskRuns, "", "", "1h"},
		"a PipelineRun's":          {kinds.TaskRuns, "managedJobs: Delete", ownedBy("tekton.dev/v1", "PipelineRun"), "Owned"},
		"a CronWorkflow's":         {kinds.Workflows, "", ownedBy("argoproj.io/v1alpha1", "CronWorkflow") + helms, "1h"},
	} {
		apiVersion := strings.TrimPrefix(c.resource.Group+"/v1", "/")
		s := sceneOf(t, fmt.Sprintf("resources: [{apiVersion: %s, kind: %s, failed: {ttl: 1h}}], %s", apiVersion, c.resource.Kind, c.spec))
		s.add(c.resource, "it", c.metadata, kinds.Ending{Outcome: kinds.Failed, Time: noon})
		s.addJob("a-job-that-no-entry-names", "Failed", noon, "")
		if s.fates() != c.want {
			t.Errorf("%s: got %q, want %q", name, s.fates(), c.want)
		}
	}
}

func TestKeepLastCountsForEachPipeline(t *testing.T) {
	s := sceneOf(t, "resources: [{apiVersion: tekton.dev/v1, kind: PipelineRun, succeeded: {keepLast: 1}}]")
	for i, pipeline := range []string{"build", "build", "test"} {
		end := kinds.Ending{Outcome: kinds.Succeeded, Time: noon.Add(time.Duration(-i) * time.Minute)}
		s.add(kinds.PipelineRuns, fmt.Sprint("run", i), "labels: {tekton.dev/pipeline: "+pipeline+"}", end)
	}
	if got, want := s.fates(), "KeepLast 0s KeepLast"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEntriesThatAreRefused(t *testing.T) {
	const (
		namespaces = "resources: [{apiVersion: v1, kind: Namespace, maxAge: 7d}]"
		outcome    = "outcome: {succeeded: {jsonPath: .status.phase, values: [Done]}, finishedAt: .status.end}"
		builds     = "resources: [{apiVersion: example.com/v1, kind: Build, "
	)
	for spec, want := range map[string]string{
		namespaces: "only a ClusterCleanupPolicy",
		"cluster namespaceSelector: {}, " + namespaces:                    "would take every Namespace",
		"cluster namespaceSelector: {matchLabels: {}}, " + namespaces:     "would take every Namespace",
		`cluster namespaceSelector: {}, namePattern: "**", ` + namespaces: "would take every Namespace",
		"cluster namespaceSelector: {}, namePattern: pr-*, " + namespaces: "<nil>",
		"cluster namespaceSelector: {matchLabels: {a: b}}, " + namespaces: "<nil>",
		"cluster resources: [{apiVersion: v1, kind: Node, maxAge: 1d}]":   "only Namespace can expire",

		"resources: [{apiVersion: v1, kind: Secret, maxAge: 1d, notice: 0s}]":         "resources[0].notice must be at least 1s",
		"resources: [{apiVersion: v1, kind: Secret, succeeded: {}, " + outcome + "}]": "a Secret does not finish",
		"resources: [{apiVersion: v1, kind: Pod, succeeded: {}, " + outcome + "}]":    "remove it",
		builds + "succeeded: {}}]":                                                              "resources[0].outcome is needed",
		builds + "failed: {}, " + outcome + "}]":                                                "outcome.failed is needed",
		builds + "succeeded: {}, " + outcome + "}]":                                             "<nil>",
		builds + "succeeded: {}, " + strings.Replace(outcome, ".status.end", "..end", 1) + "}]": "finishedAt",
	} {
		if got := fmt.Sprint(policyOf(t, "p", spec).Invalid); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}
