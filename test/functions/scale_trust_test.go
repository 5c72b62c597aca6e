package functions

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

const theirHPA = `targets: [{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: theirs}]`

func TestScaleStartsAStoppedWorkloadUnderItsAutoscalerAndStopsItAgain(t *testing.T) {
	const rules = `rules: [{name: up, schedule: "0 8 * * *", replicas: 4}, {name: back, schedule: "0 18 * * *", restore: true}]`
	r := scaling(t)
	r.Deployment("web", 0)
	addHPA(r, 1, 5, "")
	r.Policy("ScaleSchedule", "office", web+", "+rules)
	r.At("Mon 08:00").Ping()
	r.Equal("size", r.Replicas("web"), 4)
	r.AtRest()
	r.Run("scale", "deployment/web", "--replicas=5") // as its autoscaler would
	r.At("Mon 18:00").Ping()
	r.Equal("size after restore", r.Replicas("web"), 0)
	r.Equal("bounds after restore", boundsOf(r, "theirs"), "1-5 memory")

	// An author who names only the autoscaler was not checked for that.
	r.Policy("ScaleSchedule", "office", theirHPA+", "+rules)
	r.Ping()
	r.At("Tue 08:00").Ping()
	r.Equal("size through the autoscaler alone", r.Replicas("web"), 0)
	r.Contains(fmt.Sprint(scaleStatus(r).Warnings), "is at 0, where its autoscaler does nothing")
}

func TestScaleRetriesWhenTheWorkloadBehindAnAutoscalerCannotBeRead(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	addHPA(r, 2, 5, "")
	r.Policy("ScaleSchedule", "office", theirHPA+", "+office)
	r.At("Mon 20:00").Ping()
	r.Refuse(http.MethodGet, "/deployments")
	r.Equal("the retry", r.At("Tue 08:00").Ping(), day("Tue 08:00:15"))
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False", "its workload may be asleep, and cannot be read")
	r.Equal("outcome", scaleStatus(r).Rule("morning").Outcome, v1alpha1.RuleFailed)
	r.Proxy.SetHook(nil)
	r.At("Tue 08:00:15").Ping()
	r.Equal("size", r.Replicas("web"), 3)
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
}

func TestScaleAnEditDropsNoUnfinishedSlot(t *testing.T) {
	for _, cause := range []string{"a refusal", "downtime"} {
		r := scaling(t)
		r.Deployment("web", 3)
		r.Deployment("added", 3)
		rules := `rules: [` + morning + `, {name: night, schedule: "0 20 * * *", replicas: 1}]`
		r.Policy("ScaleSchedule", "office", "%s, %s", web, rules)
		r.At("Mon 12:00").Ping()
		r.Run("label", "deployment/web", "upkeep.dev/slot=21010103t080000", "--overwrite")
		if cause == "a refusal" {
			r.Refuse(http.MethodPatch, "/deployments")
			r.At("Mon 20:00").Ping()
			r.Proxy.SetHook(nil)
		}
		r.Policy("ScaleSchedule", "office", `targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}], %s`, rules)
		r.At("Mon 22:00").Ping()
		r.Equal("size after "+cause+" and an edit", r.Replicas("web"), 1)
		r.Equal("the size of the target that the edit added", r.Replicas("added"), 3)
		r.AtRest()
	}
}

func TestScaleWakingNeverShrinks(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+`, rules: [`+night+`, `+sale+`]`)
	r.At("Mon 05:00").Ping()
	r.Run("annotate", "deployment/web", "upkeep.dev/awake-until="+instant.Format(day("Wed 07:00")))
	for _, step := range []struct {
		at   string
		size int
	}{{"Mon 05:30", 3}, {"Mon 06:00", 40}, {"Mon 20:00", 40}, {"Wed 06:00", 3}, {"Wed 07:00", 0}} {
		r.At(step.at).Ping()
		r.Equal("size at "+step.at, r.Replicas("web"), step.size)
		r.AtRest()
	}
}

func TestScaleASlowPassPutsNoOlderHoldOverANewer(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+`, rules: [`+sale+`]`)
	r.At("Mon 06:00").Ping()
	// The slow pass has read the policy, and is about to read the workload.
	other := harness.NewRig(r.Bed, r.Account("upkeep-scale"), scale.New)
	r.Before(http.MethodGet, "/deployments", func() {
		r.Policy("ScaleSchedule", "office", "%s, rules: [%s]", web, strings.Replace(sale, "40", "60", 1))
		other.At("Mon 07:00").Ping()
	})
	r.At("Mon 07:00").Sweep()
	r.Equal("size", r.Replicas("web"), 60)
	r.AtRest()
}

func TestScaleNamesACustomResourceWithoutReplicas(t *testing.T) {
	r := scaling(t)
	r.Apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`)
	r.Cleanup(func() { r.Run("delete", "crd", "pools.example.com") })
	r.Apply(`{apiVersion: example.com/v1, kind: Pool, metadata: {name: p}, spec: {}}`)
	const account = "system:serviceaccount:" + harness.Home + ":upkeep-scale"
	r.User(strconv.Quote(account), `{apiGroups: [example.com], resources: [pools, pools/scale], verbs: [get, list, patch]}`)
	awaitRight(r.Bed, "patch", "pools", "--as="+account)
	r.Policy("ScaleSchedule", "office", `targets: [{apiVersion: example.com/v1, kind: Pool, name: p}], `+office)
	r.At("Mon 20:00").Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False NoReplicas", "set the field", "spec.replicas")
}

func TestScaleLeaveAutoscalers(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	addHPA(r, 2, 6, "")
	version := func() string { return r.Run("get", "hpa/theirs", "-o=jsonpath={.metadata.resourceVersion}") }
	before := version()
	r.Policy("ScaleSchedule", "office", web+`, leaveAutoscalers: true,
  rules: [{name: busy, schedule: "0 8 * * *", minReplicas: 40, maxReplicas: 50}, `+night+`]`)
	for _, step := range []struct {
		at   string
		size int
	}{{"Mon 08:00", 3}, {"Mon 20:00", 0}, {"Tue 08:00", 3}} {
		r.At(step.at).Ping()
		r.Equal("size at "+step.at, r.Replicas("web"), step.size)
		r.AtRest()
	}
	r.Equal("the autoscaler's version", version(), before)
	r.Contains(fmt.Sprint(scaleStatus(r).Warnings), "is left to its autoscaler")
}

func TestScaleTakesACustomKindToZeroOnlyIfItIsATarget(t *testing.T) {
	r := scaling(t)
	grantWorkers(r.Bed, "system:serviceaccount:"+harness.Home+":upkeep-scale")
	addWorker(r)
	r.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: theirs},
  spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: %s, kind: DSWorker, name: w}}}`, workers.TypeMeta().APIVersion)
	r.Policy("ScaleSchedule", "office", theirHPA+", "+office)
	writes := r.Writes(func() { r.At("Mon 20:00").Ping() })
	r.Equal("whether the workload was written", strings.Contains(fmt.Sprint(writes), "dsworkers"), false)
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False", "add it to spec.targets")

	// A policy that an earlier release stored goes on as it did. This kind refuses 0, but Upkeep now tries.
	r.Patch(r.Ref(policy.ScaleSchedules, "office").Sub("status"), `status: {strictTargets: null}`)
	writes = r.Writes(func() { r.At("Mon 21:00").Ping() })
	r.Contains(fmt.Sprint(writes), "dsworkers/w/scale")
	r.Equal("whether the policy has become strict", scaleStatus(r).StrictTargets, false)
}
