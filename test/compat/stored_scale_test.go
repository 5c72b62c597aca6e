package compat

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// openScale loads a fixture, and checks that a pass at the time it was stored finds nothing to do.
func openScale(t *testing.T, file, storedAt string) *harness.Rig {
	t.Helper()
	r := scaling(t)
	selectNamespace(r.Bed)
	load(r.Bed, file)
	stored := specHashes(r)
	r.At(storedAt)
	if r.Run("get", "scaleschedules", "--output=jsonpath={.items[*].status.warnings}") != "" {
		r.Equal("writes to drop the advice from the status", len(r.Writes(func() { sweep(r) })), 1)
	}
	checkIdle(r)
	r.Equal("specHash after a pass", specHashes(r), stored)
	// Another hash would pass for an edit, and the slots before an edit do not count.
	t.Cleanup(func() { r.Equal("specHash after the work went on", specHashes(r), stored) })
	return r
}

func specHashes(r *harness.Rig) string {
	r.Helper()
	hashes := r.Run("get", "scaleschedules,clusterscaleschedules", "--output=jsonpath={.items[*].status.specHash}")
	if hashes == "" {
		r.Fatal("no policy has a specHash")
	}
	return hashes
}

func statefulSetReplicas(r *harness.Rig, name string) int32 {
	r.Helper()
	return *harness.Get[appsv1.StatefulSet](r.Bed, kube.StatefulSets, name).Spec.Replicas
}

func cronJobSuspended(r *harness.Rig, name string) bool {
	r.Helper()
	return *harness.Get[batchv1.CronJob](r.Bed, kube.CronJobs, name).Spec.Suspend
}

func autoscalerBounds(r *harness.Rig, name string) string {
	r.Helper()
	hpa := harness.Get[autoscalingv2.HorizontalPodAutoscaler](r.Bed, kube.Autoscalers, name)
	return fmt.Sprintf("%d-%d", *hpa.Spec.MinReplicas, hpa.Spec.MaxReplicas)
}

func TestStoredSleepersWakeToTheirOriginals(t *testing.T) {
	r := openScale(t, "scale-asleep.yaml", "Mon 20:00")

	r.At("Tue 08:00").Ping()
	r.Equal("the Deployment", r.Replicas("web"), 3)
	r.Equal("the StatefulSet", statefulSetReplicas(r, "db"), 2)
	r.Equal("the CronJob is suspended", cronJobSuspended(r, "report"), false)
	r.Equal("the CronJob that its owner suspended is suspended", cronJobSuspended(r, "paused"), true)
	r.Equal("the Deployment with someone else's HPA", r.Replicas("api"), 12)
	r.Equal("that HPA", autoscalerBounds(r, "theirs"), "10-50")
	checkIdle(r)
}

func TestStoredAutoscalerIsStillThePolicysOwn(t *testing.T) {
	r := openScale(t, "scale-autoscaler.yaml", "Mon 20:00")

	r.At("Tue 08:00").Ping()
	r.Equal("size", r.Replicas("web"), 4)
	r.Equal("autoscalers", r.Names(kube.Autoscalers), "[web]")
	r.Equal("bounds", autoscalerBounds(r, "web"), "3-20")
	checkIdle(r)

	r.Patch(r.Ref(policy.ScaleSchedules, "office"), `spec: {autoscaler: null}`)
	r.Ping()
	r.Equal("autoscalers once the policy wants none", r.Names(kube.Autoscalers), "[]")
}

func TestStoredEnforcedSizeIsStillEnforced(t *testing.T) {
	r := openScale(t, "scale-enforced.yaml", "Mon 20:00")

	r.Patch(r.Ref(kube.Deployments, "web"), `spec: {replicas: 9}`)
	r.At("Mon 21:00").Ping()
	r.Equal("size after a change by hand", r.Replicas("web"), 0)

	r.At("Tue 08:00").Ping()
	r.Equal("size in the morning", r.Replicas("web"), 3)
}

func TestStoredHoldRunsToItsEnd(t *testing.T) {
	r := openScale(t, "scale-hold.yaml", "Mon 20:00")

	r.At("Wed 05:59:59").Ping()
	r.Equal("size in the hold's last second", r.Replicas("web"), 40)

	r.At("Wed 06:00").Ping()
	r.Equal("size once the night rule applies again", r.Replicas("web"), 0)

	r.At("Wed 08:00").Ping()
	r.Equal("size in the morning", r.Replicas("web"), 3)
	checkIdle(r)
}

func TestStoredAwakeUntilRunsToItsEnd(t *testing.T) {
	r := openScale(t, "scale-awake.yaml", "Mon 21:00")

	r.At("Mon 22:59:59").Ping()
	r.Equal("size in the last second", r.Replicas("web"), 3)

	r.At("Mon 23:00").Ping()
	r.Equal("size after that", r.Replicas("web"), 0)

	r.At("Tue 08:00").Ping()
	r.Equal("size in the morning", r.Replicas("web"), 3)
	checkIdle(r)
}

func TestStoredOnceRuleStaysSpent(t *testing.T) {
	r := openScale(t, "scale-once.yaml", "Mon 12:00")

	r.At("Tue 08:00").Ping()
	r.Equal("size in the morning", r.Replicas("web"), 3)

	r.At("Tue 12:00").Ping()
	r.Equal("size at what would be the rule's second slot", r.Replicas("web"), 3)
}

func TestStoredBackOffIsWaitedOut(t *testing.T) {
	r := openScale(t, "scale-back-off.yaml", "Mon 20:00")

	r.At("Mon 20:00:14")
	checkIdle(r)

	r.At("Mon 20:00:15").Ping()
	status := harness.Get[v1alpha1.ScaleSchedule](r.Bed, policy.ScaleSchedules, "office").Status
	r.Equal("size after the retry", r.Replicas("web"), 0)
	r.Equal("the back-off is over", status.Retry == nil, true)
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")

	r.At("Tue 08:00").Ping()
	r.Equal("size in the morning", r.Replicas("web"), 3)
}

func TestStoredClusterScaleScheduleWakesItsSleepers(t *testing.T) {
	// The policy's zone is Berlin, which is an hour ahead of the rig's clock.
	r := openScale(t, "scale-cluster.yaml", "Mon 19:00")

	sweep(r.At("Tue 07:00"))
	r.Equal("size in the morning", r.Replicas("web"), 3)
	checkIdle(r)
}

func TestAStoredSleepInStagesGoesOnAndWakesInOrder(t *testing.T) {
	r := openScale(t, "scale-stages.yaml", "Mon 20:00")
	sizesAt := func(when string) []int32 {
		r.At(when).Ping()
		r.RunPods("app")
		r.RunPods("db")
		return []int32{r.Replicas("db"), r.Replicas("app")}
	}
	r.Equal("sizes while the app has pods", sizesAt("Mon 20:00:03"), "[2 0]")
	r.Equal("sizes at night", sizesAt("Mon 20:00:06"), "[0 0]")
	r.Equal("sizes at the morning's slot", sizesAt("Tue 08:00"), "[2 0]")
	r.Equal("sizes once the database is ready", sizesAt("Tue 08:00:03"), "[2 2]")
}

func TestStoredSavingsGoOnCounting(t *testing.T) {
	r := openScale(t, "scale-savings.yaml", "Tue 20:00")
	r.At("Wed 08:00").Ping()
	r.Equal("replica hours by day",
		r.Run("get", "scaleschedule", "office", "--output=jsonpath={.status.savings.days[*].replicaHours}"), "12 36 24")
}
