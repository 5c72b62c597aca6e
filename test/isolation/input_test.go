package isolation

import (
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

func TestWhatATenantWritesFailsOnlyItsOwnPolicy(t *testing.T) {
	const farDate = `{name: far, schedule: "@date 9999-12-31 23:59:59", replicas: 1}`
	const hugeQuantity = `{type: Pods, pods: {metric: {name: m}, target: {type: AverageValue, averageValue: "1e-2000000000"}}}`
	for name, c := range map[string]struct{ spec, says string }{
		"a date that no status can hold": {
			spec: web + `, timeZone: America/New_York, rules: [` + farDate + `]`,
			says: "9999",
		},
		"a quantity that takes minutes to parse": {
			spec: web + `, autoscaler: {maxReplicas: 5, metrics: [` + hugeQuantity + `]}`,
			says: "exponent",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := scaling(t)
			other := neighbour(r.Bed)
			r.Deployment("web", 3)
			r.Policy("ScaleSchedule", "odd", "%s", c.spec)
			r.At("Mon 20:00").Sweep()
			r.Equal("the other's size", other.Replicas("web"), 0)
			r.Contains(r.Ready(policy.ScaleSchedules, "odd"), "False InvalidSpec", c.says)
			r.AtRest()
		})
	}
}

func TestAnAnnotationPastTheYear9999BreaksNoStatus(t *testing.T) {
	const far = "9999-12-31T23:59:59-05:00"
	r := scaling(t)
	r.Deployment("web", 3)
	r.Patch(r.Ref(kube.Deployments, "web"), `metadata: {annotations: {upkeep.dev/awake-until: %q}}`, far)
	r.Policy("ScaleSchedule", "once", web+`, rules: [{name: night, schedule: "@date 2101-01-03", replicas: 0}]`)
	r.Equal("whether there is a next time", !r.At("Mon 20:00").Ping().IsZero(), false)
	r.Contains(r.Ready(policy.ScaleSchedules, "once"), "True")

	backups := harness.NewRig(r.Bed, r.Account("upkeep-backup"), backup.New)
	r.Policy("BackupSchedule", "db", `schedule: "@date 2020-01-01", `+jobTemplate)
	r.Patch(r.Ref(policy.BackupSchedules, "db"), `metadata: {annotations: {upkeep.dev/run-now: %q}}`, far)
	backups.Ping()
	r.Contains(backups.Reported(), "Warned", "run-now is not a time")
}

func TestAStoredSelectorPastTheLimitWorksWithAWarning(t *testing.T) {
	r := scaling(t)
	other := neighbour(r.Bed)
	selector := `selector: {matchExpressions: [{key: step, operator: In, values: [` + list(17_000, "a-long-value-for-step-number-#") + `]}]}`
	r.Deployment("web", 3, "step: a-long-value-for-step-number-16999")
	r.Deployment("unselected", 3)
	r.Policy("ScaleSchedule", "wide", `targets: [{apiVersion: apps/v1, kind: Deployment, %s}],
  rules: [{name: up, afterJob: {%[1]s}, replicas: 5}]`, selector)
	r.FinishedJob("load", batchv1.JobComplete, harness.Day("Mon 19:00"), "labels: {step: a-long-value-for-step-number-7}")
	r.FinishedJob("unselected", batchv1.JobComplete, harness.Day("Mon 19:30"))

	r.At("Mon 20:00").Sweep()
	r.Equal("the other's size", other.Replicas("web"), 0)
	r.Equal("the selected size", r.Replicas("web"), 5)
	r.Equal("the unselected size", r.Replicas("unselected"), 3)
	status := scaleStatus(r.Bed, "wide")
	r.Equal("the slot", status.Rule("up").LastSlot.UTC(), harness.Day("Mon 19:00"))
	r.Contains(r.Ready(policy.ScaleSchedules, "wide"), "True")
	r.Contains(fmt.Sprint(status.Warnings), "spec.rules[0].afterJob.selector has 17001 keys and values, and the limit is 1000")
	r.AtRest()
}

func TestAPolicyThatHasUsedUpItsShareFailsAlone(t *testing.T) {
	r := scaling(t)
	other := neighbour(r.Bed)
	r.Deployment("web", 3)
	r.Deployment("batch", 3)
	tonight := sleepAt(harness.Day("Mon 20:00"))
	r.Policy("ScaleSchedule", "costly", "%s, %s", everything, tonight)
	r.Policy("ScaleSchedule", "cheap", "%s, %s", web, tonight)
	// What takes a second depends on the machine, so the status is given the verdict of an earlier pass.
	// internal/pass tests how a share is used up.
	r.At("Mon 19:59:55").Ping()
	r.Patch(r.Ref(policy.ScaleSchedules, "costly").Sub("status"), `status: {
  retry: {attempts: 1, lastTime: %[1]q, time: %[2]q},
  conditions: [{type: Ready, status: "False", reason: TooCostly, message: earlier, lastTransitionTime: %[1]q}]}`,
		instant.Format(harness.Day("Mon 19:59:55")), instant.Format(harness.Day("Mon 20:00:10")))

	r.At("Mon 20:00").Sweep()
	r.Equal("the other namespace's size", other.Replicas("web"), 0)
	r.Equal("the size under the cheap policy", r.Replicas("web"), 0)
	r.Equal("the size under the costly one", r.Replicas("batch"), 3)
	r.Contains(r.Ready(policy.ScaleSchedules, "costly"), "False TooCostly", "more than its share")
	r.AtRest()
}

func TestAnAutoscalerThatNamesNoPossibleWorkloadFailsNoSweep(t *testing.T) {
	r := scaling(t)
	other := neighbour(r.Bed)
	r.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: odd},
  spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %s}}}`, strings.Repeat("a", 1<<20+1<<17))
	r.Policy("ScaleSchedule", "odd", `targets: [{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: odd}], `+night)
	r.At("Mon 20:00").Sweep()
	r.Equal("the other's size", other.Replicas("web"), 0)
	r.Contains(r.Ready(policy.ScaleSchedules, "odd"), "False", "its workload")
}
