package functions

import (
	"fmt"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

const memoryMetric = `metrics: [{type: Resource,
    resource: {name: memory, target: {type: Utilization, averageUtilization: 70}}}]`

// addHPA gives web an autoscaler that Upkeep did not create. The fields in metadata are added to its metadata.
func addHPA(r *harness.Rig, minReplicas, maxReplicas int, metadata string) {
	r.Helper()
	r.Apply(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: theirs, %s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: %d
  maxReplicas: %d
  %s`, metadata, minReplicas, maxReplicas, memoryMetric)
}

// boundsOf returns an autoscaler's bounds and the resource that it measures, such as "2-10 cpu".
func boundsOf(r *harness.Rig, name string) string {
	r.Helper()
	spec := harness.Get[autoscalingv2.HorizontalPodAutoscaler](r.Bed, kube.Autoscalers, name).Spec
	return fmt.Sprintf("%d-%d %s", *spec.MinReplicas, spec.MaxReplicas, spec.Metrics[0].Resource.Name)
}

func TestScaleMovesAnAutoscalersBoundsInOneWrite(t *testing.T) {
	// It makes no difference whether the policy names the workload or its autoscaler.
	const autoscaler = `targets: [{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, name: theirs}]`
	for _, targets := range []string{web, autoscaler} {
		r := scaling(t)
		r.Deployment("web", 12)
		addHPA(r, 10, 50, "")
		r.Policy("ScaleSchedule", "office", `%s, rules: [
  `+morning+`,
  {name: lunch, schedule: "0 12 * * *", replicas: 12},
  {name: evening, schedule: "0 18 * * *", minReplicas: 2, maxReplicas: 5},
  `+night+`]`, targets)
		writes := r.Writes(func() { r.At("Mon 18:00").Ping() })
		r.Equal("bounds", boundsOf(r, "theirs"), "2-5 memory")
		r.Equal("writes: the bounds, giving up their ownership, and the status", len(writes), 3)
		r.Contains(writes[0], "PATCH /apis/autoscaling/v2/")

		steps := []struct {
			at     string
			size   int
			bounds string
		}{
			{"Mon 20:00", 0, "2-5 memory"},
			{"Tue 08:00", 12, "10-50 memory"},
			{"Tue 12:00", 12, "12-50 memory"},
			{"Wed 08:00", 12, "10-50 memory"},
		}
		for _, step := range steps {
			r.At(step.at).Ping()
			r.Equal("size on "+step.at, r.Replicas("web"), step.size)
			r.Equal("bounds on "+step.at, boundsOf(r, "theirs"), step.bounds)
			r.AtRest()
		}
	}
}

// addKEDAsHPA gives the Deployment "web" a ScaledObject, and the autoscaler that KEDA would make of that.
func addKEDAsHPA(r *harness.Rig, labels string) {
	r.Helper()
	r.ScaledObject("web", "", "minReplicaCount: 1")
	owner := harness.Get[unstructured.Unstructured](r.Bed, harness.ScaledObjects, "web").GetUID()
	addHPA(r, 1, 100, fmt.Sprintf(`labels: {%s}, ownerReferences: [
  {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: web, uid: %q, controller: true}]`, labels, owner))
}

func TestScaleLeavesAWorkloadWhoseAutoscalerIsOwned(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	addKEDAsHPA(r, "")
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.At("Mon 20:00").Ping()
	r.Equal("size", r.Replicas("web"), 3)
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False", "belongs to ScaledObject web; add that to spec.targets")
	r.AtRest()
}

func TestScaleKeepsAnAutoscaler(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	rules := web + `, rules: [` + morning + `, {name: lunch, schedule: "0 12 * * *", minReplicas: 10}]`
	r.Policy("ScaleSchedule", "office", "%s", rules+`, autoscaler: {minReplicas: 2, maxReplicas: 10}`)
	r.At("Mon 09:00").Ping()
	r.Equal("bounds when created", boundsOf(r, "web"), "2-10 cpu")
	r.AtRest()
	r.At("Mon 12:00").Ping()
	r.Contains(r.Reported(), "2-10 -> 10-10", "pinned at minimum = maximum")
	r.Policy("ScaleSchedule", "office", "%s", rules+`, autoscaler: {minReplicas: 3, maxReplicas: 20, `+memoryMetric+`}`)
	r.At("Mon 13:00").Ping()
	r.Equal("bounds when updated under a rule", boundsOf(r, "web"), "10-20 memory")
	r.At("Tue 08:00").Ping()
	r.Equal("bounds when restored", boundsOf(r, "web"), "3-20 memory")
	r.Policy("ScaleSchedule", "office", "%s", rules)
	r.Ping()
	r.Equal("autoscalers", r.Names(kube.Autoscalers), "[]")

	addHPA(r, 4, 5, "")
	r.Policy("ScaleSchedule", "office", web+`, autoscaler: {maxReplicas: 10}`)
	r.Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False AutoscalerExists")
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.Ping()
	r.Equal("autoscalers beside someone else's", r.Names(kube.Autoscalers), "[theirs]")
	r.Equal("bounds of someone else's autoscaler", boundsOf(r, "theirs"), "4-5 memory")
}

func TestScaleAnAutoscalersBoundsWhenItsRulesChange(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	applySchedule := func(spec string) {
		r.Policy("ScaleSchedule", "office", web+", %s", spec)
	}
	applySchedule(`autoscaler: {minReplicas: 2, maxReplicas: 10},
  rules: [{name: lunch, schedule: "0 12 * * *", minReplicas: 5}]`)
	r.At("Mon 12:00").Ping()
	applySchedule(`autoscaler: {minReplicas: 2, maxReplicas: 50},
  rules: [{name: lunch, schedule: "0 11 * * *", minReplicas: 5}]`)
	r.At("Mon 13:00").Event(policy.ScaleSchedules, "office")
	r.Equal("bounds with no slot that counts", boundsOf(r, "web"), "5-50 cpu")
	applySchedule(`autoscaler: {minReplicas: 3, maxReplicas: 20}`)
	r.Ping()
	r.Equal("bounds with no rules", boundsOf(r, "web"), "3-20 cpu")
	r.AtRest()
}

func TestScaleDoesNotRepeatASlotWhenTheAutoscalerGoes(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	addHPA(r, 2, 10, "")
	r.Policy("ScaleSchedule", "office", web+`, rules: [{name: lunch, schedule: "0 12 * * *", replicas: 5}]`)
	r.At("Mon 12:00").Ping()
	r.Run("delete", "hpa", "theirs")
	r.At("Mon 13:00").Ping()
	r.Equal("size", r.Replicas("web"), 3)
}
