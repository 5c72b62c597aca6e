package functions

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	memoryMetric = `metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 70}}}]`
	worker       = `{apiVersion: ds.apache.dolphinscheduler.dev/v1, kind: DSWorker, name: w}`
)

var workers = kube.Resource{Group: "ds.apache.dolphinscheduler.dev", Version: "v1alpha1", Kind: "DSWorker", Plural: "dsworkers"}

func addHPA(r *harness.Rig, low, high int, metadata string) {
	r.Helper()
	r.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: theirs, %s},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: %d, maxReplicas: %d, %s}}`, metadata, low, high, memoryMetric)
}

func boundsOf(r *harness.Rig, name string) string {
	r.Helper()
	h := harness.Get[autoscalingv2.HorizontalPodAutoscaler](r.Bed, kube.Autoscalers, name)
	return fmt.Sprintf("%d-%d %s", *h.Spec.MinReplicas, h.Spec.MaxReplicas, h.Spec.Metrics[0].Resource.Name)
}

func scaleStatus(r *harness.Rig) v1alpha1.ScaleScheduleStatus {
	r.Helper()
	return harness.Get[v1alpha1.ScaleSchedule](r.Bed, policy.ScaleSchedules, "office").Status
}

func addWorker(r *harness.Rig) (replicas func() int) {
	r.Apply(`{apiVersion: ds.apache.dolphinscheduler.dev/v1alpha1, kind: DSWorker, metadata: {name: w},
  spec: {replicas: 4, datasource: {drive_name: a, url: b, username: c, password: d}}}`)
	return func() int {
		return harness.Get[struct{ Spec struct{ Replicas int } }](r.Bed, workers, "w").Spec.Replicas
	}
}

func TestScaleMovesAnAutoscalersBoundsInOneWrite(t *testing.T) {
	for _, targets := range []string{web, `targets: [{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, name: theirs}]`} {
		r := scaling(t)
		r.Deployment("web", 12)
		addHPA(r, 10, 50, "")
		r.Policy("ScaleSchedule", "office", "%s", targets+`, rules: [`+morning+`, {name: lunch, schedule: "0 12 * * *", replicas: 12},
  {name: evening, schedule: "0 18 * * *", minReplicas: 2, maxReplicas: 5}, `+night+`]`)
		writes := r.Writes(func() { r.At("Mon 18:00").Ping() })
		r.Equal("bounds and writes", []any{boundsOf(r, "theirs"), len(writes)}, "[2-5 memory 2]")
		r.Contains(writes[0], "PATCH /apis/autoscaling/v2/")
		for _, step := range [][2]string{{"Mon 20:00", "[0 2-5 memory]"}, {"Tue 08:00", "[12 10-50 memory]"}, {"Tue 12:00", "[12 12-50 memory]"}, {"Wed 08:00", "[12 10-50 memory]"}} {
			r.At(step[0]).Ping()
			r.Equal("size and bounds on "+step[0], []any{r.Replicas("web"), boundsOf(r, "theirs")}, step[1])
			r.AtRest()
		}
	}
}

func TestScaleLeavesAWorkloadWhoseAutoscalerIsOwned(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	addHPA(r, 2, 10, `ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: web, uid: "1", controller: true}]`)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.At("Mon 20:00").Ping()
	r.Equal("size", r.Replicas("web"), 3)
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False", "belongs to ScaledObject web")
	r.AtRest()
}

func TestScaleSuspendsAndResumesOnlyActiveCronJobs(t *testing.T) {
	r := scaling(t)
	for name, suspend := range map[string]bool{"a": true, "b": false} {
		r.Apply(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: %s}, spec: {schedule: "@daily", suspend: %t, jobTemplate: {spec: {template: %s}}}}`, name, suspend, harness.PodTemplate)
	}
	r.Policy("ScaleSchedule", "office", `targets: [{apiVersion: batch/v1, kind: CronJob, selector: {}}], `+office)
	for _, step := range [][2]string{{"Mon 20:00", "[true true]"}, {"Tue 08:00", "[true false]"}} {
		r.At(step[0]).Ping()
		r.Equal("suspended on "+step[0], []bool{*harness.Get[batchv1.CronJob](r.Bed, kube.CronJobs, "a").Spec.Suspend, *harness.Get[batchv1.CronJob](r.Bed, kube.CronJobs, "b").Spec.Suspend}, step[1])
	}
	r.Contains(r.Reported(), "Warned", "will run a missed slot")
}

func TestScaleSelectorSkipsKeptAndOwnedObjects(t *testing.T) {
	r := scaling(t)
	r.Workload("StatefulSet", "db", 2, "tier: dev")
	r.Deployment("web", 3, "tier: dev")
	r.Deployment("kept", 3, "tier: dev", `upkeep.dev/keep: "true"`)
	r.Deployment("owned", 3, "tier: dev")
	r.Deployment("other", 3)
	r.Patch(r.Ref(kube.Deployments, "owned"), `metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: App, name: a, uid: "1", controller: true}]}`)
	r.Policy("ScaleSchedule", "office", `targets: [{apiVersion: apps/v1beta2, kind: Deployment, selector: {matchLabels: {tier: dev}}},
  {apiVersion: apps/v1, kind: StatefulSet, selector: {matchLabels: {tier: dev}}}, {apiVersion: batch/v1, kind: CronJob, selector: {}}], `+office)
	r.At("Mon 20:00").Ping()
	db := harness.Get[appsv1.StatefulSet](r.Bed, kube.StatefulSets, "db")
	r.Equal("sizes", []int32{*db.Spec.Replicas, r.Replicas("web"), r.Replicas("kept"), r.Replicas("owned"), r.Replicas("other")}, "[0 0 3 3 3]")
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False TargetMissing", "matches nothing")
}

func TestScaleACustomResourceThroughACrashAfterAnyWrite(t *testing.T) {
	for writes := range 3 {
		r := scaling(t)
		replicas := addWorker(r)
		r.User("system:serviceaccount:upkeep-system:upkeep-scale", `{apiGroups: [ds.apache.dolphinscheduler.dev], resources: [dsworkers, dsworkers/scale], verbs: [get, list, patch]}`)
		r.Policy("ScaleSchedule", "office", `targets: [`+worker+`], rules: [`+morning+`, {name: night, schedule: "0 20 * * *", replicas: 1}]`)
		for _, step := range [][2]string{{"Mon 20:00", "1"}, {"Tue 08:00", "4"}} {
			r.Equal("crashed", r.At(step[0]).Crash(chore.Scope{Namespace: r.NS}, writes), true)
			r.Ping()
			r.Equal("size on "+step[0], replicas(), step[1])
		}
		r.Equal("labels", harness.Get[metav1.PartialObjectMetadata](r.Bed, workers, "w").Labels, "map[upkeep.dev/slot:21010104t080000]")
	}
}

func TestScaleGoesOnPastForbiddenAndRefusingTargets(t *testing.T) {
	r := scaling(t)
	replicas := addWorker(r)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", `targets: [`+worker+`, {apiVersion: apps/v1, kind: Deployment, name: web}], rules: [{name: night, schedule: "0 20 * * *", once: true, replicas: 0}]`)
	r.At("Mon 20:00").Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False Forbidden", "DSWorker")
	r.Equal("the other target", r.Replicas("web"), 0)

	r.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: workers, labels: {upkeep.dev/aggregate-to-scale: "true"}},
  rules: [{apiGroups: [ds.apache.dolphinscheduler.dev], resources: [dsworkers, dsworkers/scale], verbs: [get, list, patch]}]}`)
	defer r.Run("delete", "clusterrole", "workers")
	r.Eventually("the grant", func() any {
		_, err := r.Kubectl(r.Ctx, "", "auth", "can-i", "get", "dsworkers", "--as=system:serviceaccount:upkeep-system:upkeep-scale")
		return err
	}, nil)
	r.Equal("the retry", r.At("Mon 20:00:15").Ping(), day("Mon 20:00:45"))
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False SizeRefused")
	r.AtRest()
	rule := scaleStatus(r).Rules[0]
	r.Equal("size, and a once rule that failed", []any{replicas(), rule.Outcome, rule.Spent, rule.NextSlot.UTC()}, []any{4, "Failed", "", day("Tue 20:00")})
}

func TestScaleRefusesAKindThatAdmissionDidNotCheck(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	for target, want := range map[string]string{
		`{apiVersion: apps/v1, kind: Deployment, resource: configmaps, name: web}`: "set resource: deployments",
		`{apiVersion: v1, kind: ConfigMap, name: web}`:                             "has no /scale",
		`{apiVersion: example.com/v1, kind: Nothing, name: web}`:                   "KindNotInstalled",
	} {
		r.Policy("ScaleSchedule", "office", "%s", `targets: [`+target+`], `+office)
		r.At("Mon 20:00").Ping()
		r.Contains(r.Ready(policy.ScaleSchedules, "office"), want)
	}
	r.Equal("size", r.Replicas("web"), 3)
}

func TestScaleStatusStaysSmall(t *testing.T) {
	r := scaling(t)
	for i := range 40 {
		r.Deployment(fmt.Sprint("web-", i), 1)
	}
	r.Policy("ScaleSchedule", "office", `targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}], `+office)
	r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if request.Method == http.MethodPatch && !strings.HasSuffix(request.URL.Path, "0") {
			testbed.Refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
			return
		}
		server.ServeHTTP(w, request)
	})
	r.At("Mon 20:00").Ping()
	s := scaleStatus(r)
	text, _ := json.Marshal(s)
	r.Equal("targets, failed, listed, small", []any{s.Targets, s.Failed, len(s.Failures), len(text) < 2000}, "[40 36 5 true]")
	r.AtRest()
	r.Proxy.SetHook(nil)
	r.At("Mon 20:00:15").Ping()
	r.Equal("after the retry", []any{r.Replicas("web-39"), scaleStatus(r).Rule("night").Outcome}, "[0 Applied]")
}

func TestClusterScaleSchedule(t *testing.T) {
	r := scaling(t)
	env := map[string]string{"env": r.NS}
	dev, empty, system, named := r.Namespace(r.NS+"-dev", env), r.Namespace(r.NS+"-empty", env), r.Namespace("kube-"+r.NS, env), r.Namespace("knative-"+r.NS, nil)
	for _, b := range []*harness.Bed{r.Bed, dev, system, named} {
		b.Deployment("web", 3)
	}
	r.Policy("ClusterScaleSchedule", r.NS, web+", "+office+", namespaceSelector: {matchLabels: {env: %s}}", r.NS)
	r.Policy("ClusterScaleSchedule", named.NS, web+", "+office+", namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}", named.NS)
	r.At("Mon 20:00").Pass(chore.Scope{})
	r.Equal("sizes", []int32{r.Replicas("web"), dev.Replicas("web"), system.Replicas("web"), named.Replicas("web")}, "[3 0 3 0]")
	r.Contains(empty.Ready(policy.ClusterScaleSchedules, r.NS), "True")
}

func TestScaleKeepsAnAutoscaler(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	rules := web + `, rules: [` + morning + `, {name: lunch, schedule: "0 12 * * *", minReplicas: 10}]`
	r.Policy("ScaleSchedule", "office", "%s", rules+`, autoscaler: {minReplicas: 2, maxReplicas: 10}`)
	r.At("Mon 09:00").Ping()
	r.Equal("created", boundsOf(r, "web"), "2-10 cpu")
	r.AtRest()
	r.At("Mon 12:00").Ping()
	r.Contains(r.Reported(), "2-10 -> 10-10", "pinned at minimum = maximum")
	r.Policy("ScaleSchedule", "office", "%s", rules+`, autoscaler: {minReplicas: 3, maxReplicas: 20, `+memoryMetric+`}`)
	r.At("Mon 13:00").Ping()
	r.Equal("updated under a rule", boundsOf(r, "web"), "10-20 memory")
	r.At("Tue 08:00").Ping()
	r.Equal("restored", boundsOf(r, "web"), "3-20 memory")
	r.Policy("ScaleSchedule", "office", "%s", rules)
	r.Ping()
	r.Equal("autoscalers", r.Names(kube.Autoscalers), "[]")

	addHPA(r, 4, 5, "")
	r.Policy("ScaleSchedule", "office", web+`, autoscaler: {maxReplicas: 10}`)
	r.Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False AutoscalerExists")
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.Ping()
	r.Equal("someone else's", []any{r.Names(kube.Autoscalers), boundsOf(r, "theirs")}, "[[theirs] 4-5 memory]")
}

func TestScaleAnAutoscalersBoundsWhenItsRulesChange(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	apply := func(rest string) { r.Policy("ScaleSchedule", "office", "%s", web+", "+rest) }
	apply(`autoscaler: {minReplicas: 2, maxReplicas: 10}, rules: [{name: lunch, schedule: "0 12 * * *", minReplicas: 5}]`)
	r.At("Mon 12:00").Ping()
	apply(`autoscaler: {minReplicas: 2, maxReplicas: 50}, rules: [{name: lunch, schedule: "0 11 * * *", minReplicas: 5}]`)
	r.At("Mon 13:00").Event(policy.ScaleSchedules, "office")
	r.Equal("with no slot that counts", boundsOf(r, "web"), "5-50 cpu")
	apply(`autoscaler: {minReplicas: 3, maxReplicas: 20}`)
	r.Ping()
	r.Equal("with no rules", boundsOf(r, "web"), "3-20 cpu")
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
