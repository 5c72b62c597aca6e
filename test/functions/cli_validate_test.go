package functions

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/hook"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// refusedSpecs returns, by kind, specs that the API server refuses.
func refusedSpecs() map[string][]string {
	const daily = `schedule: "@daily", `
	withRule := func(fields string) string { return web + `, rules: [{name: r, ` + fields + `}]` }
	tooManyTargets := strings.Repeat(`{apiVersion: apps/v1, kind: Deployment, name: web}, `, 17)
	return map[string][]string{
		"ScaleSchedule": {
			web,
			office,
			web + ", " + office + ", timezone: UTC",
			web + ", " + office + ", suspend: maybe",
			`targets: [], ` + office,
			`targets: [` + tooManyTargets + `], ` + office,
			`targets: [{apiVersion: apps/v1, kind: Deployment}], ` + office,
			`targets: [{apiVersion: apps/v1, kind: a/b, name: web}], ` + office,
			web + `, rules: [` + night + `, ` + night + `]`,
			web + `, autoscaler: {minReplicas: 3, maxReplicas: 2}`,
			web + `, autoscaler: {maxReplicas: 2, metrics: [{}]}`,
			withRule(daily),
			web + ", " + office + ", gracePeriod: 5m",
			web + ", " + office + ", overridable: true",
			`targets: [{apiVersion: apps/v1, kind: Deployment, name: web, stage: 10}], ` + office,
			`targets: [{apiVersion: apps/v1, kind: Deployment, name: web, except: [{name: a}]}], ` + office,
			`targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}, except: [{}]}], ` + office,
			`targets: [{apiVersion: example.com/v1, kind: Cache, name: a, sleep: {path: .spec.a}}], ` + office,
			withRule(`replicas: 1`),
			withRule(daily + `replicas: -1`),
			withRule(daily + `replicas: "1"`),
			withRule(daily + `replicas: 1.5`),
			withRule(daily + `restore: false`),
			withRule(daily + `replicas: 1, restore: true`),
			withRule(daily + `minReplicas: 3, maxReplicas: 2`),
			withRule(daily + `pingSource: p, replicas: 1`),
			withRule(daily + `replicas: 1, holdFor: 4 days`),
			withRule(`afterJob: {}, replicas: 1`),
			withRule(`afterJob: {name: j, outcome: Done}, replicas: 1`),
		},
		"ClusterScaleSchedule": {
			web + ", " + office,
			`namespaceSelector: {}, ` + withRule(`pingSource: p, replicas: 1`),
			`namespaceSelector: {matchLabels: {a: 1}}, ` + web + ", " + office,
		},
		"CleanupPolicy": {
			``,
			`failed: {}`,
			`failed: {ttl: 3600}`,
			`failed: {keepLast: -1}`,
			`failed: {ttl: 1h}, managedJobs: keep`,
			`failed: {ttl: 1h}, propagationPolicy: Orphan`,
			`failed: null`,
		},
		"ClusterCleanupPolicy": {
			`failed: {ttl: 1h}`,
		},
		"BackupSchedule": {
			jobTemplate,
			daily,
			daily + jobTemplate + `, retries: 21`,
			daily + jobTemplate + `, claimSelector: {}`,
			daily + jobTemplate + `, retention: {keepDays: 3}`,
			daily + `template: {apiVersion: velero.io/v1, kind: Backup}, deletionPolicy: Delete`,
			daily + `template: {apiVersion: batch/v1, kind: Job, spec: []}`,
		},
		"MemberCluster": {
			`namespaceSelector: {}`,
			`kubeconfigSecretRef: {name: eu}`,
			`namespaceSelector: {}, kubeconfigSecretRef: {name: ../x}`,
		},
	}
}

func TestValidateAgreesWithTheServerOnWhatItRefuses(t *testing.T) {
	b := harness.New(t, cluster)
	user := newCLIUser(b, "no-rights")
	for kind, specs := range refusedSpecs() {
		for _, spec := range specs {
			text := harness.PolicyYAML(kind, "p", spec)
			// The administrator asks the server, so that a refusal is about the policy and not about rights.
			serverErr := b.Try(b.Config, text, "All")
			said := user.validate(text)
			validateRefuses := strings.Contains(said, kind+" p: spec") && strings.HasSuffix(said, "exit 1")
			if serverErr == nil || !validateRefuses {
				t.Errorf("the server says %v, and validate says %s, of:\n%s", serverErr, said, text)
			}
		}
	}
	badName := harness.PolicyYAML("CleanupPolicy", "Not_A_Name", "failed: {ttl: 1h}")
	b.Contains(fmt.Sprint(b.Try(b.Config, badName, "All")), "metadata.name")
	b.Contains(user.validate(badName), "metadata.name", "exit 1")
}

func TestEveryExampleAndEveryManifestInTheDocsApplies(t *testing.T) {
	b := harness.New(t, cluster)
	user := newCLIUser(b, "no-rights")
	imported := user.run("", "import", "-f", harness.Path("examples", "import"), "--time-zone", "UTC")
	b.Contains(imported.String(), "exit 0")
	texts := slices.Concat(readCheckoutFiles(b, "examples/*/*.yaml"), manifestsInDocs(b), []string{imported.stdout})
	b.Equal("enough were found", len(texts) > 25, true)

	for _, text := range texts {
		b.Contains(user.validate(text), "exit 0")
		for _, object := range b.Parse(text) {
			object.SetNamespace("")
			applyAsDryRun(b, object)
			if object.GetKind() == policy.BackupSchedules.Kind {
				applyTemplateAsDryRun(b, object)
				applyStepsAsDryRun(b, object)
			}
		}
	}
}

// readCheckoutFiles reads the files that match a pattern, except for other tools' objects in examples/import and examples/gitops.
func readCheckoutFiles(b *harness.Bed, pattern string) []string {
	b.Helper()
	names, err := filepath.Glob(harness.Path(pattern))
	b.Must(err)
	var texts []string
	for _, name := range names {
		if folder := filepath.Base(filepath.Dir(name)); folder == "import" || folder == "gitops" {
			continue
		}
		data, err := os.ReadFile(name)
		b.Must(err)
		texts = append(texts, string(data))
	}
	return texts
}

// manifestsInDocs returns the blocks of YAML that hold whole objects, except for kustomizations.
func manifestsInDocs(b *harness.Bed) []string {
	b.Helper()
	block := regexp.MustCompile("(?s)```yaml\n(apiVersion: [^k].*?)```")
	var manifests []string
	for _, page := range slices.Concat(readCheckoutFiles(b, "docs/*/*.md"), readCheckoutFiles(b, "README.md")) {
		for _, match := range block.FindAllStringSubmatch(page, -1) {
			manifests = append(manifests, match[1])
		}
	}
	return manifests
}

func applyAsDryRun(b *harness.Bed, object *unstructured.Unstructured) {
	b.Helper()
	data, err := object.MarshalJSON()
	b.Must(err)
	b.Must(b.Try(b.Config, string(data), "All"))
}

// applyTemplateAsDryRun makes a backup from a BackupSchedule's template, which the server checks only then.
func applyTemplateAsDryRun(b *harness.Bed, backupSchedule *unstructured.Unstructured) {
	b.Helper()
	fields, _, err := unstructured.NestedMap(backupSchedule.Object, "spec", "template")
	b.Must(err)
	delete(fields, "metadata")
	trial := &unstructured.Unstructured{Object: fields}
	trial.SetName("trial")
	switch trial.GetKind() {
	case "Dump":
		// The manual makes this kind up, so no cluster has it.
		return
	case snapshots.Kind:
		// The function fills in the claim for each snapshot.
		b.Must(unstructured.SetNestedField(trial.Object, "data", "spec", "source", "persistentVolumeClaimName"))
	}
	applyAsDryRun(b, trial)
}

func applyStepsAsDryRun(b *harness.Bed, backupSchedule *unstructured.Unstructured) {
	b.Helper()
	var typed v1alpha1.BackupSchedule
	b.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(backupSchedule.Object, &typed))
	typed.UID = "uid"
	parsed := run.Parse(&typed, policy.Followed{})
	if parsed.Hooks != nil {
		for _, step := range parsed.Hooks.Steps() {
			applyAsDryRun(b, hook.Sample(&typed, step))
		}
	}
	if parsed.Drill != nil {
		for _, step := range parsed.Drill.Steps {
			applyAsDryRun(b, step.Sample(&typed))
		}
	}
}
