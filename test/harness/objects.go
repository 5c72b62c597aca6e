package harness

import (
	"fmt"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// PodTemplate is the smallest pod template that a Job accepts, in YAML's flow style.
const PodTemplate = `{spec: {restartPolicy: Never, containers: [{name: main, image: busybox}]}}`

// Policy applies an object of one of Upkeep's kinds. The spec is a format for args.
func (b *Bed) Policy(kind, name, spec string, args ...any) {
	b.Helper()
	b.Apply("%s", PolicyYAML(kind, name, fmt.Sprintf(spec, args...)))
}

// PolicyYAML returns the manifest of an object of one of Upkeep's kinds.
func PolicyYAML(kind, name, spec string) string {
	return fmt.Sprintf(`apiVersion: upkeep.dev/v1alpha1
kind: %s
metadata: {name: %s}
spec: {%s}
`, kind, name, spec)
}

// Deployment applies a Deployment. Each label is written as "key: value".
func (b *Bed) Deployment(name string, replicas int, labels ...string) {
	b.Helper()
	b.Workload("Deployment", name, replicas, labels...)
}

// Workload applies a Deployment or a StatefulSet.
func (b *Bed) Workload(kind, name string, replicas int, labels ...string) {
	b.Helper()
	b.Apply(`
apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s, labels: {%[3]s}}
spec:
  replicas: %[4]d
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec: {containers: [{name: main, image: nginx}]}`, kind, name, strings.Join(labels, ", "), replicas)
}

// Job applies a Job that the real Job controller runs. The fields in spec are added to its spec.
func (b *Bed) Job(name string, spec ...string) {
	b.Helper()
	b.Apply(`
apiVersion: batch/v1
kind: Job
metadata: {name: %s}
spec: {template: %s, backoffLimit: 0, %s}`, name, PodTemplate, strings.Join(spec, ", "))
}

// End gives a Job's pods that phase, and waits until the Job controller has finished the Job.
func (b *Bed) End(name string, phase corev1.PodPhase) {
	b.Helper()
	b.Must(b.EndJob(b.Ctx, b.NS, name, phase))
}

// FinishedJob creates a Job that ended at the given time. The fields in metadata are added to its metadata.
func (b *Bed) FinishedJob(name string, outcome batchv1.JobConditionType, at time.Time, metadata ...string) {
	b.Helper()
	// With managedBy set, the Job controller leaves the status to the test.
	b.Apply(`
apiVersion: batch/v1
kind: Job
metadata: {name: %s, %s}
spec: {template: %s, managedBy: example.com/test}`, name, strings.Join(metadata, ", "), PodTemplate)
	b.Finish(name, outcome, at)
}

// Finish writes the final status of a Job that the Job controller does not manage.
func (b *Bed) Finish(name string, outcome batchv1.JobConditionType, at time.Time) {
	b.Helper()
	timestamp := instant.Format(at)
	// The API server accepts a final condition only together with the interim one that leads to it.
	interim := batchv1.JobFailureTarget
	reason := "DeadlineExceeded"
	completionTime := "null"
	if outcome == batchv1.JobComplete {
		interim = batchv1.JobSuccessCriteriaMet
		reason = "CompletionsReached"
		completionTime = `"` + timestamp + `"`
	}
	condition := func(conditionType batchv1.JobConditionType) string {
		return fmt.Sprintf(`{type: %s, status: "True", reason: %s, lastTransitionTime: %q}`,
			conditionType, reason, timestamp)
	}
	b.Patch(kube.Jobs.Ref(b.NS, name).Sub("status"),
		`status: {startTime: %q, completionTime: %s, conditions: [%s, %s]}`,
		timestamp, completionTime, condition(interim), condition(outcome))
}
