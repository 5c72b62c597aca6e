package monitoring

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// These are parts of a policy's spec.
const (
	webTarget   = `targets: [{apiVersion: apps/v1, kind: Deployment, name: web}]`
	jobTemplate = `template: {apiVersion: batch/v1, kind: Job, ` +
		`spec: {backoffLimit: 0, template: ` + harness.PodTemplate + `}}`
	noNamespace = `namespaceSelector: {matchLabels: {picked: never}}`
	// muchLater is a schedule whose first slot is long after the end of any test.
	muchLater = `schedule: "@every 1000h"`
)

// A recording is the metrics that exist at one moment, with the labels that Prometheus would store.
type recording struct {
	time time.Time
	// status is from kube-state-metrics, and process from Upkeep's own /metrics.
	status, process []sample
}

// recordChores has the real binary work on policies of every kind, some of which are in trouble, and then stops it.
func recordChores(b *harness.Bed) recording {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "upkeep")
	b.Must(testbed.Build(binary))
	upkeep, err := b.StartUpkeep(b.Ctx, binary, "run", b.Config)
	b.Must(err)
	defer upkeep.Kill()

	applyPolicies(b)
	waitForChores(b)
	process, err := scrape(b, upkeep.MetricsURL)
	b.Must(err)
	b.Must(upkeep.Stop())

	// With Upkeep stopped, this edit stays unseen.
	b.Patch(b.Ref(policy.CleanupPolicies, "edited"), "spec: {suspend: true}")
	status := statusSamples(b)
	if program := os.Getenv("UPKEEP_TEST_STATE_METRICS"); program != "" {
		compareWithRealStateMetrics(b, program, status)
	}
	return recording{
		time:    time.Now(),
		status:  asStored(status, map[string]string{"namespace": stackNamespace, "pod": "kube-state-metrics-1"}),
		process: asStored(process, map[string]string{"namespace": harness.Home, "pod": "upkeep-1"}),
	}
}

func applyPolicies(b *harness.Bed) {
	b.Helper()
	b.Deployment("web", 3)
	b.Run("set", "resources", "deployment/web", "--requests=cpu=250m,memory=512Mi")
	b.Policy("ScaleSchedule", "busy", `%s, rules: [{name: down, schedule: "@every 2s", replicas: 0}]`, webTarget)
	b.Policy("ClusterScaleSchedule", "invalid",
		`%s, %s, rules: [{name: down, schedule: never, replicas: 0}]`, noNamespace, webTarget)
	b.Policy("CleanupPolicy", "edited", `succeeded: {ttl: 7d}`)
	b.Policy("ClusterCleanupPolicy", "healthy", `%s, succeeded: {ttl: 7d}`, noNamespace)
	b.Policy("ClusterBackupSchedule", "healthy", `%s, %s, %s`, noNamespace, muchLater, jobTemplate)
	b.Policy("MemberCluster", "no-secret", `%s, kubeconfigSecretRef: {name: missing}`, noNamespace)
	b.Policy("BackupSchedule", "fresh", `%s, %s, freshWithin: 7d`, muchLater, jobTemplate)
	b.Policy("BackupSchedule", "failed", `%s, %s, freshWithin: 10m`, muchLater, jobTemplate)
	b.Policy("BackupSchedule", "unrestorable", `%s, %s, drill: {steps: [{name: check, %[2]s}]}`, muchLater, jobTemplate)
}

// backUpNow runs a schedule's backup to that end.
func backUpNow(b *harness.Bed, name string, phase corev1.PodPhase) {
	b.Helper()
	b.Patch(b.Ref(policy.BackupSchedules, name),
		"metadata: {annotations: {%s: %q}}", v1alpha1.AnnotationRunNow, instant.Format(time.Now()))
	endJob(b, func(job string) bool { return strings.HasPrefix(job, name) }, phase)
}

func endJob(b *harness.Bed, isMeant func(name string) bool, phase corev1.PodPhase) {
	b.Helper()
	b.Eventually("the Job exists", func() any { return slices.ContainsFunc(b.Names(kube.Jobs), isMeant) }, true)
	jobs := b.Names(kube.Jobs)
	b.End(jobs[slices.IndexFunc(jobs, isMeant)], phase)
}

// waitForChores makes one backup fail, and the drill of another. It waits until the status of each policy tells how it fared.
func waitForChores(b *harness.Bed) {
	b.Helper()
	backUpNow(b, "failed", corev1.PodFailed)
	backUpNow(b, "unrestorable", corev1.PodSucceeded)
	endJob(b, func(job string) bool { return strings.HasSuffix(job, "-check") }, corev1.PodFailed)
	hasFailed := func() any {
		return strings.Contains(b.Condition(policy.BackupSchedules, "unrestorable", "Verified"), "Unrestorable")
	}
	b.Eventually("the drill has failed", hasFailed, true)
	b.Eventually("the size of web", func() any { return b.Replicas("web") }, 0)

	waitForCondition := func(resource kube.Resource, name, conditionType string) {
		b.Helper()
		isSet := func() any { return b.Condition(resource, name, conditionType) != "" }
		b.Eventually(name+" has condition "+conditionType, isSet, true)
	}
	waitForCondition(policy.BackupSchedules, "failed", v1alpha1.ConditionBackedUp)
	for _, resource := range policy.Kinds {
		bed := b
		if resource.ClusterScoped {
			bed = b.In("")
		}
		for _, name := range bed.Names(resource) {
			waitForCondition(resource, name, v1alpha1.ConditionReady)
		}
	}
	hasSavings := func() any { return harness.Get[policy.Scale](b, policy.ScaleSchedules, "busy").Status.Savings != nil }
	b.Eventually("busy has savings", hasSavings, true)
	// The lateness is counted before this Event is sent.
	b.Eventually("scale's Events", func() any { return b.Events("busy") }, "[Normal Scaled]")
}
