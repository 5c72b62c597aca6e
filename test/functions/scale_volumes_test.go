package functions

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// These tests are of a StatefulSet that loses the PVC of each pod that a resize removes.

const dbScaleTarget = "scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}"

func addVolumeDeletingDB(r *harness.Rig) {
	r.Helper()
	r.Workload("StatefulSet", "db", 3)
	r.Patch(r.Ref(kube.StatefulSets, "db"), "spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}")
}

func replicasOfDB(r *harness.Rig) int32 {
	r.Helper()
	return *harness.Get[appsv1.StatefulSet](r.Bed, kube.StatefulSets, "db").Spec.Replicas
}

func warningsOf(r *harness.Rig, name string) string {
	r.Helper()
	return strings.Join(harness.Get[policy.Scale](r.Bed, policy.ScaleSchedules, name).Status.Warnings, "\n")
}

func TestNoRouteTakesAStatefulSetBelowItsVolumesUnlessItsEntryAsks(t *testing.T) {
	const hpa, keda = "minReplicas: 3, maxReplicas: 9, " + dbScaleTarget,
		"minReplicaCount: 3, maxReplicaCount: 9, triggers: [{type: cron, metadata: {}}], " + dbScaleTarget
	for name, c := range map[string]struct {
		// scaler, with that spec, stands between the rule and the StatefulSet.
		scaler, target kube.Resource
		spec, rule     string
		// shrunk is part of the content of the scaler or the StatefulSet, once the volumes may go.
		shrunk string
	}{
		"to 0":                  {target: kube.StatefulSets, rule: "replicas: 0", shrunk: `"replicas":0`},
		"to 1":                  {target: kube.StatefulSets, rule: "replicas: 1", shrunk: `"replicas":1`},
		"a maximum":             {target: kube.StatefulSets, rule: "maxReplicas: 2", shrunk: `"replicas":2`},
		"its HPA's minimum":     {kube.Autoscalers, kube.StatefulSets, hpa, "replicas: 1", `"minReplicas":1`},
		"only its HPA, to 0":    {kube.Autoscalers, kube.Autoscalers, hpa, "replicas: 0", `"replicas":0`},
		"only its HPA's bounds": {kube.Autoscalers, kube.Autoscalers, hpa, "minReplicas: 0", `"minReplicas":1`},
		"a pause":               {harness.ScaledObjects, harness.ScaledObjects, keda, "replicas: 0", pausedAtZero},
		"KEDA's bounds":         {harness.ScaledObjects, harness.ScaledObjects, keda, "minReplicas: 0", `"minReplicaCount":0`},
	} {
		t.Run(name, func(t *testing.T) {
			r := scaling(t)
			addVolumeDeletingDB(r)
			content := func() string { return r.Content(kube.StatefulSets, "db") }
			if c.spec != "" {
				r.Object(c.scaler, "db", "", c.spec)
				content = func() string { return r.Content(kube.StatefulSets, "db") + r.Content(c.scaler, "db") }
			}
			original := content()
			const spec = `targets: [%s], rules: [{name: night, schedule: "0 20 * * *", %s}]`
			r.Policy("ScaleSchedule", "office", spec, harness.All(c.target), c.rule)
			r.At("Mon 20:00").Ping()
			r.Equal("at night", content(), original)
			r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
			r.Contains(warningsOf(r, "office"), "StatefulSet "+r.NS+"/db", "whenScaled: Delete", "deleteVolumes: true")
			r.AtRest()

			r.Policy("ScaleSchedule", "office", spec, harness.All(c.target, "deleteVolumes: true"), c.rule)
			r.At("Mon 21:00").Ping()
			r.At("Tue 20:00").Ping()
			r.Contains(content(), c.shrunk)
			r.Equal("warnings", warningsOf(r, "office"), "")
		})
	}
}

func TestAKeptAutoscalerStartsAtTheSizeOfAStatefulSetsVolumes(t *testing.T) {
	r := scaling(t)
	addVolumeDeletingDB(r)
	const spec = "targets: [%s], autoscaler: {maxReplicas: 2, " + memoryMetric + "}"
	r.Policy("ScaleSchedule", "office", spec, harness.All(kube.StatefulSets))
	r.At("Mon 10:00").Ping()
	r.Equal("bounds", boundsOf(r, "db"), "3-3 memory")
	r.Contains(warningsOf(r, "office"), "whenScaled: Delete")
	r.AtRest()

	r.Policy("ScaleSchedule", "office", spec, harness.All(kube.StatefulSets, "deleteVolumes: true"))
	r.At("Mon 11:00").Ping()
	r.Equal("bounds, once the volumes may go", boundsOf(r, "db"), "1-2 memory")
}

func TestAStatefulSetThatStaysUpHoldsUpNoStageAndIsInThePlan(t *testing.T) {
	for _, stage := range []int{0, 2} {
		r := scaling(t)
		addVolumeDeletingDB(r)
		r.SetStatus(kube.StatefulSets, "db", "replicas: 3")
		r.Deployment("web", 2)
		r.Policy("ScaleSchedule", "office", "targets: [%s, %s], %s",
			harness.All(kube.StatefulSets, fmt.Sprint("stage: ", stage)), harness.All(kube.Deployments, "stage: 1"), office)
		plan := newViewer(r.Bed).upkeep("plan", "--for", "3d")
		r.Contains(plan, "whenScaled: Delete", "web 2 -> 0")
		r.Equal("whether the plan shrinks it", strings.Contains(plan, "db 3 ->"), false)

		r.At("Mon 20:00").Ping()
		r.Equal("sizes at night", []int32{replicasOfDB(r), r.Replicas("web")}, "[3 0]")
		r.At("Tue 08:00").Ping()
		r.Equal("sizes in the morning", []int32{replicasOfDB(r), r.Replicas("web")}, "[3 2]")
	}
}
