package functions

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// A deployTool deploys testdata/shop with those values, as a user with the role edit.
type deployTool func(u *cliUser, values string)

func helm(u *cliUser, args ...string) string {
	b := u.bed
	b.Helper()
	out, err := b.Helm(u.kubeconfig, append(args, "shop", "testdata/shop")...)
	b.Must(err)
	return out
}

func helmUpgrade(flags ...string) deployTool {
	return func(u *cliUser, values string) {
		helm(u, append([]string{"upgrade", "--install", "--set", values}, flags...)...)
	}
}

func kubectlApply(flags ...string) deployTool {
	return func(u *cliUser, values string) {
		b := u.bed
		args := append([]string{"apply", "-f-", "-n", b.NS, "--as", u.name()}, flags...)
		_, err := b.Kubectl(b.Ctx, helm(u, "template", "--set", values), args...)
		b.Must(err)
	}
}

// forEachDeployTool runs a test with each, under the shipped roles and guards.
func forEachDeployTool(t *testing.T, test func(r *harness.Rig, editor *cliUser, deploy func(values string))) {
	for name, tool := range map[string]deployTool{
		"Helm":                       helmUpgrade(),
		"Helm, forcing conflicts":    helmUpgrade("--force-conflicts"),
		"Helm, client-side":          helmUpgrade("--server-side=false"),
		"kubectl apply":              kubectlApply(),
		"kubectl apply, by any name": kubectlApply("--field-manager=pipeline"),
		"kubectl apply, server-side": kubectlApply("--server-side"),
	} {
		t.Run(name, func(t *testing.T) {
			r := scaling(t)
			editor := newEditor(r.Bed)
			test(r, editor, func(values string) { tool(editor, values) })
		})
	}
}

// upkeepOwnsTheSpec reports whether a server-side apply could have a conflict with Upkeep.
func upkeepOwnsTheSpec(r *harness.Rig, resource kube.Resource, name string) bool {
	r.Helper()
	for _, entry := range harness.Get[metav1.PartialObjectMetadata](r.Bed, resource, name).ManagedFields {
		if entry.Manager == "upkeep" && strings.Contains(string(entry.FieldsV1.GetRawBytes()), `"f:spec"`) {
			return true
		}
	}
	return false
}

func TestADeployNeverFailsAndSetsTheOriginal(t *testing.T) {
	forEachDeployTool(t, func(r *harness.Rig, editor *cliUser, deploy func(string)) {
		deploy("replicas=2")
		r.Policy("ScaleSchedule", "office", web+", "+office)
		r.At("Mon 20:00").Ping()
		r.Equal("size at night", r.Replicas("web"), 0)
		r.AtRest()

		deploy("replicas=2")
		r.At("Mon 21:00").Ping()
		r.Equal("size after a deploy at night", r.Replicas("web"), 2)
		r.At("Tue 08:00").Ping()
		r.At("Tue 20:00").Ping()
		r.At("Wed 08:00").Ping()
		deploy("replicas=3")
		r.Equal("size after a deploy by day", r.Replicas("web"), 3)

		r.At("Wed 20:00").Ping()
		deploy("replicas=4")
		r.At("Wed 21:00").Event(kube.Deployments, "web")
		r.AtRest()
		r.Run("scale", "deployment/web", "--replicas=1")
		r.At("Wed 22:00").Event(kube.Deployments, "web")
		r.At("Thu 08:00").Ping()
		r.Equal("size in the morning, after a deploy and a change by hand", r.Replicas("web"), 4)

		r.At("Thu 20:00").Ping()
		deploy("replicas=5")
		r.Contains(editor.upkeep("restore"), "exit 0")
		r.Equal("size after restore, with no pass in between", r.Replicas("web"), 5)
		r.At("Fri 20:00").Ping()
		deploy("replicas=0")
		r.Contains(editor.upkeep("restore"), "0 -> 5", "exit 0")
		deploy("replicas=6")
		r.Equal("size after a deploy that follows restore", r.Replicas("web"), 6)
	})
}

const sale = `{name: sale, schedule: "@date 2101-01-03 06:00:00", holdFor: 2d, minReplicas: 40}`

func TestARunningHoldIsPutBackAfterADeploy(t *testing.T) {
	forEachDeployTool(t, func(r *harness.Rig, _ *cliUser, deploy func(string)) {
		bounds := func() string {
			return r.Run("get", "hpa/web", "-o=jsonpath={.spec.minReplicas}-{.spec.maxReplicas}")
		}
		deploy("replicas=2,maxReplicas=50")
		r.Policy("ScaleSchedule", "office", web+`, rules: [`+sale+`]`)
		r.At("Mon 06:00").Ping()
		r.Equal("bounds", bounds(), "40-50")

		deploy("replicas=3,maxReplicas=60")
		r.At("Mon 12:00").Event(kube.Autoscalers, "web")
		r.Equal("bounds after a deploy", bounds(), "40-60")
		r.Contains(scaleStatus(r).LastAction.Message, "3-60 -> 40-60 (put back after a deploy by ")
		r.AtRest()

		r.Run("patch", "hpa/web", "-p", `{"spec": {"minReplicas": 30}}`)
		r.At("Mon 13:00").Ping()
		r.Equal("bounds after a change by hand", bounds(), "30-60")
		r.At("Wed 06:00").Ping()
		r.Equal("bounds after the hold", bounds(), "3-60")
		r.Equal("whether Upkeep owns them", upkeepOwnsTheSpec(r, kube.Autoscalers, "web"), false)
	})
}

func TestAHoldThatBeginsAtNightLabelsTheAutoscalerSoThatItIsWatched(t *testing.T) {
	for writes := 0; ; writes++ {
		r := scaling(t)
		r.Deployment("web", 3)
		addHPA(r, 2, 50, "")
		r.Policy("ScaleSchedule", "office", web+`, rules: [`+night+`, `+sale+`]`)
		r.At("Mon 05:00").Ping()
		crashed := r.At("Mon 06:00").Crash(writes)
		r.Ping()
		r.Equal("size", r.Replicas("web"), 40)
		r.Equal("autoscalers under a hold", r.Run("get", "hpa", "-l", v1alpha1.LabelHold, "-o=jsonpath={..metadata.name}"), "theirs")
		r.AtRest()
		if !crashed {
			return
		}
	}
}

func TestARollbackSetsTheOriginalToo(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	addHPA(r, 2, 10, "")
	r.Policy("ScaleSchedule", "office", web+`, rules: [`+morning+`, {name: lunch, schedule: "0 12 * * *", minReplicas: 5}]`)
	r.At("Mon 12:00").Ping()
	for _, maxReplicas := range []int{20, 10} {
		addHPA(r, 2, maxReplicas, "")
		r.Ping()
	}
	r.At("Tue 08:00").Ping()
	r.Equal("bounds", boundsOf(r, "theirs"), "2-10 memory")
}

func TestASizeThatAnEarlierReleaseSetAndADeployRepeatedIsNoOriginal(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 10)
	r.Policy("ScaleSchedule", "office", web+`, rules: [`+morning+`, {name: night, schedule: "0 20 * * *", replicas: 1}]`)
	r.Run("patch", "deployment/web", "--field-manager=upkeep", "-p",
		`{"spec": {"replicas": 1}, "metadata": {"labels": {"upkeep.dev/saved-replicas": "10", "upkeep.dev/slot": "21010103t200000"}}}`)
	r.Deployment("web", 1)
	r.At("Mon 21:00").Ping()
	r.Equal("whether Upkeep owns the size", upkeepOwnsTheSpec(r, kube.Deployments, "web"), false)
	r.AtRest()
	r.At("Tue 08:00").Ping()
	r.Equal("size", r.Replicas("web"), 10)
}

func TestAHoldThatChangedNothingIsPutBackToo(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 50)
	r.Policy("ScaleSchedule", "office", web+`, rules: [`+sale+`]`)
	r.At("Mon 06:00").Ping()
	r.Deployment("web", 3)
	r.At("Mon 07:00").Ping()
	r.Equal("size after a deploy", r.Replicas("web"), 40)
	r.At("Wed 06:00").Ping()
	r.Equal("size after the hold", r.Replicas("web"), 3)
}

func TestEveryKindIsHandedBackEvenAfterACrash(t *testing.T) {
	for writes := 0; ; writes++ {
		r := scaling(t)
		grantWorkers(r.Bed, "system:serviceaccount:"+harness.Home+":upkeep-scale")
		workerSize := addWorker(r)
		r.Workload("StatefulSet", "db", 2)
		r.Apply(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: report},
  spec: {schedule: "@hourly", suspend: false, jobTemplate: {spec: {template: %s}}}}`, harness.PodTemplate)
		r.Policy("ScaleSchedule", "office", `%s,
  targets: [{apiVersion: apps/v1, kind: StatefulSet, name: db}, {apiVersion: batch/v1, kind: CronJob, name: report}]`, office)
		r.Policy("ScaleSchedule", "workers", `targets: [%s], rules: [%s, {name: night, schedule: "0 20 * * *", replicas: 1}]`,
			worker, morning)
		crashed := r.At("Mon 20:00").Crash(writes)
		r.At("Mon 20:01").Ping()
		for resource, name := range map[kube.Resource]string{workers: "w", kube.StatefulSets: "db", kube.CronJobs: "report"} {
			r.Equal("whether Upkeep owns the size of "+name, upkeepOwnsTheSpec(r, resource, name), false)
		}
		r.AtRest()
		if crashed {
			continue
		}

		r.Run("patch", "dsworker/w", "--type=merge", "--field-manager=helm", "-p", `{"spec": {"replicas": 7}}`)
		r.At("Mon 21:00").Ping()
		r.AtRest()
		r.Run("scale", "dsworker/w", "--replicas=2")
		r.At("Tue 08:00").Ping()
		r.Equal("the custom resource's size in the morning, after a deploy", workerSize(), 7)
		return
	}
}

func TestUpkeepOwnsWhatArgoCDTracksOnlyWhileItIsResized(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Run("annotate", "deployment/web", "argocd.argoproj.io/tracking-id=shop:apps/Deployment:shop/web")
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.At("Mon 20:00").Ping()
	r.Equal("whether Upkeep owns the size at night", upkeepOwnsTheSpec(r, kube.Deployments, "web"), true)
	r.AtRest()
	r.At("Tue 08:00").Ping()
	r.Equal("whether it does by day", upkeepOwnsTheSpec(r, kube.Deployments, "web"), false)
}

func TestASizeThatCannotBeHandedBackIsReportedAndRetried(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	var writes atomic.Int32
	r.Webhook("deployments", func(ctx context.Context, request *admissionv1.AdmissionRequest) *metav1.Status {
		if n := writes.Add(1); n == 2 || n == 3 { // the one that follows the resize, and the one at the end of the pass
			return harness.Deny(http.StatusForbidden)(ctx, request)
		}
		return nil
	})
	r.Equal("the retry", r.At("Mon 20:00").Ping(), day("Mon 20:00:15"))
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False NotHandedBack", "a deploy may fail")
	r.Equal("the rule's outcome", scaleStatus(r).Rule("night").Outcome, v1alpha1.RuleApplied)
	r.AtRest()
	r.At("Mon 20:00:15").Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
	r.Equal("whether Upkeep owns the size", upkeepOwnsTheSpec(r, kube.Deployments, "web"), false)
}
