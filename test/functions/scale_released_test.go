package functions

import (
	"net/http"
	"strings"
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// These tests are of targets that leave their policy while they are resized.

// oneOfEachKind has an object called "it" for each way in which a kind is read.
var oneOfEachKind = map[string]sleeper{
	"a Deployment": {kube.Deployments, func(b *harness.Bed) { b.Deployment("it", 3) }, harness.All(kube.Deployments), `"replicas":0`},
	"one behind an HPA": {kube.Deployments, func(b *harness.Bed) {
		b.Deployment("it", 3)
		b.Object(kube.Autoscalers, "it", "", "maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: it}")
	}, harness.All(kube.Autoscalers), `"replicas":0`},
	"a database":     postgres(""),
	"a ScaledObject": scaledObject("", "", pausedAtZero),
	"a Revision":     revision(`autoscaling.knative.dev/min-scale: "2"`),
	"a Cache":        cache("size: 1"),
}

func TestASleepingTargetThatLeavesItsPolicyIsRestored(t *testing.T) {
	const spec = "namespaceSelector: {matchLabels: {env: %s}}, targets: [%s], " + office
	for way, leave := range map[string]func(r *harness.Rig){
		"with its namespace": func(r *harness.Rig) { r.Run("label", "namespace", r.NS, "env-") },
		"with its entry":     func(r *harness.Rig) { r.Policy("ClusterScaleSchedule", r.NS, spec, r.NS, harness.All(kube.CronJobs)) },
	} {
		for name, s := range oneOfEachKind {
			t.Run(name+", "+way, func(t *testing.T) {
				r := scaling(t)
				r.Run("label", "namespace", r.NS, "env="+r.NS)
				s.create(r.Bed)
				original := r.Content(s.resource, "it")
				r.Policy("ClusterScaleSchedule", r.NS, spec, r.NS, s.target)
				r.At("Mon 20:00").Sweep()
				r.Contains(r.Content(s.resource, "it"), s.asleep)

				leave(r)
				r.At("Mon 21:00").Sweep()
				r.Equal("afterwards", r.Content(s.resource, "it"), original)
				r.Contains(r.Ready(policy.ClusterScaleSchedules, r.NS), "True")
				r.Equal("writes of another sweep", r.Writes(func() { r.Sweep() }), "[]")
			})
		}
	}
}

func TestANamespaceThatLeavesIsRestoredByItsEventWithoutTheStatus(t *testing.T) {
	r := scaling(t)
	r.Run("label", "namespace", r.NS, "env="+r.NS)
	postgres("").create(r.Bed)
	r.Policy("ClusterScaleSchedule", r.NS, "namespaceSelector: {matchLabels: {env: %s}}, targets: [%s], %s",
		r.NS, harness.All(harness.PostgresClusters), office)
	r.At("Mon 20:00").Sweep()
	r.Patch(r.Ref(policy.ClusterScaleSchedules, r.NS).Sub("status"), "status: null")
	r.Run("label", "namespace", r.NS, "env-")
	r.At("Mon 21:00").Event(kube.Namespaces, r.NS)
	r.Equal("whether it is hibernated", strings.Contains(r.Content(harness.PostgresClusters, "it"), hibernated), false)
}

const devTier = `targets: [{apiVersion: apps/v1, kind: Deployment, selector: {matchLabels: {tier: dev}}, optional: true}], `

func TestOnlyAPolicyInForceRestoresATargetThatWasRelabelled(t *testing.T) {
	for name, c := range map[string]struct {
		spec string
		want int
	}{
		"in force":  {devTier + office, 3},
		"suspended": {devTier + office + ", suspend: true", 0},
		"a dry run": {devTier + office + ", dryRun: true", 0},
		"invalid":   {devTier + office + ", timeZone: Europe/Atlantis", 0},
		"deleted":   {"", 0},
	} {
		r := scaling(t)
		r.Deployment("web", 3, "tier: dev")
		r.Policy("ScaleSchedule", "office", devTier+office)
		r.At("Mon 20:00").Ping()
		r.Equal("whose it is", webLabels(r)[v1alpha1.LabelResizedBy], "scaleschedule.office")
		r.Run("label", "deployment", "web", "tier-")
		if c.spec == "" {
			r.Run("delete", "scaleschedule", "office")
		} else {
			r.Policy("ScaleSchedule", "office", "%s", c.spec)
		}
		r.At("Mon 21:00").Ping()
		r.Equal("size under a policy that is "+name, r.Replicas("web"), c.want)
	}
}

func TestAnHPAThatLeavesGetsItsBoundsBack(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3, "tier: dev")
	addHPA(r, 2, 6, "")
	r.Policy("ScaleSchedule", "office", devTier+officeWithLunch)
	r.At("Mon 12:00").Ping()
	r.Run("label", "deployment", "web", "tier-")
	r.At("Mon 13:00").Ping()
	r.Equal("bounds", boundsOf(r, "theirs"), "2-6 memory")
}

func TestATargetThatCannotBeReadHasNotLeft(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Deployment("it", 3)
	r.DaemonSet("it", "")
	r.Policy("ScaleSchedule", "office", "targets: [%s, %s], %s", harness.All(kube.Deployments), harness.All(kube.DaemonSets), office)
	r.At("Mon 20:00").Ping()
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.Refuse(http.MethodGet, "/horizontalpodautoscalers")
	r.At("Mon 21:00").Ping()
	r.Equal("sizes while the HPAs cannot be read", []int32{r.Replicas("web"), r.Replicas("it")}, "[0 0]")

	r.Proxy.SetHook(nil)
	r.At("Mon 22:00").Ping()
	r.Equal("sizes", []int32{r.Replicas("web"), r.Replicas("it")}, "[0 3]")
	r.Equal("whether the DaemonSet sleeps", strings.Contains(r.Content(kube.DaemonSets, "it"), "asleep"), false)
}

func TestATargetThatMovesToAPolicyWithTheSameHoursSleepsOn(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3, "tier: dev")
	r.Policy("ScaleSchedule", "old", devTier+office)
	r.Policy("ScaleSchedule", "new", "%s", strings.Replace(devTier, "dev", "test", 1)+office)
	r.At("Mon 20:00").Ping()
	r.Run("label", "deployment", "web", "tier=test", "--overwrite")
	r.At("Mon 21:00").Ping()
	r.Equal("size at night", r.Replicas("web"), 0)
	r.At("Tue 08:00").Ping()
	r.Equal("size in the morning", r.Replicas("web"), 3)
}

func TestTargetsThatSleepWithoutTheLabelWakeAndAreReleased(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Deployment("gateway", 2)
	r.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(kube.Deployments), office)
	r.At("Mon 20:00").Ping()
	r.Run("label", "deployments", "--all", v1alpha1.LabelResizedBy+"-")
	r.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(kube.Deployments, "except: [{name: gateway}]"), office)
	r.At("Mon 21:00").Ping()
	r.Equal("sizes at night", []int32{r.Replicas("web"), r.Replicas("gateway")}, "[0 2]")
	r.At("Tue 08:00").Ping()
	r.Equal("size in the morning", r.Replicas("web"), 3)
}
