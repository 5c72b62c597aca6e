package cli

import (
	"strings"
	"testing"
)

func TestImportNamesAMistypedKindOrAMissingName(t *testing.T) {
	rules := rulesConfigMap("rules", previewsRule)
	for source, cause := range map[string]string{
		annotated("Namespace", "", officeUptime):                                        "metadata.name",
		annotated("Namespace", "123", officeUptime):                                     "metadata.name",
		annotated("Deployment", "", "downscaler/exclude: 'true'"):                       "metadata.name",
		annotated("Pod", "", "janitor/ttl: 1d"):                                         "metadata.name",
		rulesConfigMap("", previewsRule):                                                "metadata.name",
		strings.Replace(sleepInfo(""), "namespace: dev", "namespace: 7", 1):             "metadata.namespace",
		strings.Replace(rules, "ConfigMap", "CONFIGMAP", 1):                             "did you mean ConfigMap of v1?",
		strings.Replace(rules, "apiVersion: v1", "apiVersion: core/v1", 1):              "did you mean ConfigMap of v1?",
		strings.Replace(annotated("Pod", "p", "janitor/ttl: 1d"), "Pod", "pod", 1):      "did you mean Pod of v1?",
		strings.Replace(oldTool("kube-janitor", ""), "Deployment", "deployment", 1):     "did you mean Deployment of apps/v1?",
		annotated("statefulset", "db", officeUptime):                                    "did you mean StatefulSet of apps/v1?",
		"{apiVersion: v1, kind: LIST, items: [" + sleepInfo("timeZone: Etc/UTC") + "]}": "write List",
	} {
		got := runUpkeep(t, source, "import", "-f", "-")
		expectContains(t, got.String(), cause, "exit 1")
		if got.stdout != "" {
			t.Errorf("it printed a policy for %s", source)
		}
	}
}

func TestImportTakesObjectsThatNeedNoName(t *testing.T) {
	source := `{apiVersion: batch/v1, kind: Job, metadata: {generateName: a-, annotations: {janitor/ttl: 1d}}}
---
{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, commonAnnotations: {downscaler/exclude: "true"}}`
	expectContains(t, runUpkeep(t, source, "import", "-f", "-").String(), "janitor-annotated-jobs", "exit 0")
}

func TestValidateNamesAKindInTheWrongCase(t *testing.T) {
	const job = `{apiVersion: batch/v1, kind: JOB, metadata: {name: x}, spec: {managedBy: upkeep.dev/spread}}`
	expectContains(t, runUpkeep(t, job, "validate", "-f", "-").String(), "kind: write Job", "exit 1")
}
