package functions

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	// worker is the target entry for the object that addWorker creates.
	worker = `{apiVersion: ds.apache.dolphinscheduler.dev/v1, kind: DSWorker, name: w}`
	// mayScaleWorkers is the RBAC rule that the function needs for that target.
	mayScaleWorkers = `{apiGroups: [ds.apache.dolphinscheduler.dev],
  resources: [dsworkers, dsworkers/scale], verbs: [get, list, patch]}`
)

var workers = kube.Resource{
	Group: "ds.apache.dolphinscheduler.dev", Version: "v1alpha1", Kind: "DSWorker", Plural: "dsworkers",
}

func scaleStatus(r *harness.Rig) v1alpha1.ScaleScheduleStatus {
	r.Helper()
	return harness.Get[v1alpha1.ScaleSchedule](r.Bed, policy.ScaleSchedules, "office").Status
}

// addWorker creates a custom resource with 4 replicas, and returns a function that reads its size.
func addWorker(r *harness.Rig) (replicas func() int) {
	r.Apply(`
apiVersion: ds.apache.dolphinscheduler.dev/v1alpha1
kind: DSWorker
metadata: {name: w}
spec:
  replicas: 4
  datasource: {drive_name: a, url: b, username: c, password: d}`)
	return func() int {
		return harness.Get[struct{ Spec struct{ Replicas int } }](r.Bed, workers, "w").Spec.Replicas
	}
}

func TestScaleSuspendsAndResumesOnlyActiveCronJobs(t *testing.T) {
	r := scaling(t)
	addCronJob := func(name string, suspend bool) {
		r.Apply(`
apiVersion: batch/v1
kind: CronJob
metadata: {name: %s}
spec: {schedule: "@daily", suspend: %t, jobTemplate: {spec: {template: %s}}}`, name, suspend, harness.PodTemplate)
	}
	isSuspended := func(name string) bool {
		return *harness.Get[batchv1.CronJob](r.Bed, kube.CronJobs, name).Spec.Suspend
	}
	addCronJob("a", true)
	addCronJob("b", false)
	r.Policy("ScaleSchedule", "office", `targets: [{apiVersion: batch/v1, kind: CronJob, selector: {}}], `+office)

	r.At("Mon 20:00").Ping()
	r.Equal("whether a is suspended at night", isSuspended("a"), true)
	r.Equal("whether b is suspended at night", isSuspended("b"), true)

	r.At("Tue 08:00").Ping()
	r.Equal("whether a is suspended in the morning", isSuspended("a"), true)
	r.Equal("whether b is suspended in the morning", isSuspended("b"), false)
	r.Contains(newViewer(r.Bed).upkeep("plan"), "will run a missed slot")
}

func TestScaleSelectorSkipsKeptAndOwnedObjects(t *testing.T) {
	r := scaling(t)
	r.Workload("StatefulSet", "db", 2, "tier: dev")
	r.Deployment("web", 3, "tier: dev")
	r.Deployment("kept", 3, "tier: dev", `upkeep.dev/keep: "true"`)
	r.Deployment("owned", 3, "tier: dev")
	r.Deployment("other", 3)
	r.Patch(r.Ref(kube.Deployments, "owned"),
		`metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: App, name: a, uid: "1", controller: true}]}`)
	r.Policy("ScaleSchedule", "office", `targets: [
  {apiVersion: apps/v1beta2, kind: Deployment, selector: {matchLabels: {tier: dev}}},
  {apiVersion: apps/v1, kind: StatefulSet, selector: {matchLabels: {tier: dev}}},
  {apiVersion: batch/v1, kind: CronJob, selector: {}}], `+office)
	r.At("Mon 20:00").Ping()
	db := harness.Get[appsv1.StatefulSet](r.Bed, kube.StatefulSets, "db")
	r.Equal("size of the selected StatefulSet", *db.Spec.Replicas, 0)
	r.Equal("size of the selected Deployment", r.Replicas("web"), 0)
	r.Equal("size of the kept Deployment", r.Replicas("kept"), 3)
	r.Equal("size of the owned Deployment", r.Replicas("owned"), 3)
	r.Equal("size of the Deployment that is not selected", r.Replicas("other"), 3)
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False TargetMissing", "matches nothing")
}

func TestScaleACustomResourceThroughACrashAfterAnyWrite(t *testing.T) {
	for writesBeforeCrash := range 3 {
		r := scaling(t)
		replicas := addWorker(r)
		r.User("system:serviceaccount:upkeep-system:upkeep-scale", mayScaleWorkers)
		r.Policy("ScaleSchedule", "office", `targets: [`+worker+`],
  rules: [`+morning+`, {name: night, schedule: "0 20 * * *", replicas: 1}]`)
		crashAndRecover := func(at string) {
			crashed := r.At(at).Crash(writesBeforeCrash)
			r.Equal("whether the pass crashed on "+at, crashed, true)
			r.Ping()
		}

		crashAndRecover("Mon 20:00")
		r.Equal("size at night", replicas(), 1)
		crashAndRecover("Tue 08:00")
		r.Equal("size in the morning", replicas(), 4)
		labels := harness.Get[metav1.PartialObjectMetadata](r.Bed, workers, "w").Labels
		r.Equal("labels", labels, "map[upkeep.dev/next-slot:21010104t200000 upkeep.dev/slot:21010104t080000]")
	}
}

func TestScaleGoesOnPastForbiddenAndRefusingTargets(t *testing.T) {
	r := scaling(t)
	replicas := addWorker(r)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", `targets: [`+worker+`, {apiVersion: apps/v1, kind: Deployment, name: web}],
  rules: [{name: night, schedule: "0 20 * * *", once: true, replicas: 0}]`)
	r.At("Mon 20:00").Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False Forbidden", "DSWorker")
	r.Equal("size of the other target", r.Replicas("web"), 0)

	r.Apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: workers, labels: {upkeep.dev/aggregate-to-scale: "true"}}
rules: [%s]`, mayScaleWorkers)
	defer r.Run("delete", "clusterrole", "workers")
	r.Eventually("the grant", func() any {
		_, err := r.Kubectl(r.Ctx, "", "auth", "can-i", "get", "dsworkers",
			"--as=system:serviceaccount:upkeep-system:upkeep-scale")
		return err
	}, nil)
	r.Equal("the time of the retry", r.At("Mon 20:00:15").Ping(), day("Mon 20:00:45"))
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False SizeRefused")
	r.AtRest()
	rule := scaleStatus(r).Rules[0]
	r.Equal("size of the target that refuses 0", replicas(), 4)
	r.Equal("the rule's outcome", rule.Outcome, "Failed")
	r.Equal("spent, for a once rule that failed", rule.Spent, "")
	r.Equal("the rule's next slot", rule.NextSlot.UTC(), day("Tue 20:00"))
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
		// Only the four Deployments whose names end in 0 can be resized.
		isRefused := request.Method == http.MethodPatch && !strings.HasSuffix(request.URL.Path, "0")
		if isRefused {
			testbed.Refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
			return
		}
		server.ServeHTTP(w, request)
	})
	r.At("Mon 20:00").Ping()
	status := scaleStatus(r)
	statusJSON, _ := json.Marshal(status)
	r.Equal("targets", status.Targets, 40)
	r.Equal("targets that failed", status.Failed, 36)
	r.Equal("failures that are listed", len(status.Failures), 5)
	r.Equal("whether the status is under 2000 bytes", len(statusJSON) < 2000, true)
	r.AtRest()
	r.Proxy.SetHook(nil)
	r.At("Mon 20:00:15").Ping()
	r.Equal("size after the retry", r.Replicas("web-39"), 0)
	r.Equal("the night rule's outcome after the retry", scaleStatus(r).Rule("night").Outcome, "Applied")
}

func TestClusterScaleSchedule(t *testing.T) {
	r := scaling(t)
	labels := map[string]string{"env": r.NS}
	dev := r.Namespace(r.NS+"-dev", labels)
	empty := r.Namespace(r.NS+"-empty", labels)
	systemByLabel := r.Namespace("kube-"+r.NS, labels)
	systemByName := r.Namespace("knative-"+r.NS, nil)
	for _, namespace := range []*harness.Bed{r.Bed, dev, systemByLabel, systemByName} {
		namespace.Deployment("web", 3)
	}
	const spec = web + ", " + office + ", namespaceSelector: {matchLabels: {%s}}"
	r.Policy("ClusterScaleSchedule", r.NS, spec, "env: "+r.NS)
	r.Policy("ClusterScaleSchedule", systemByName.NS, spec, "kubernetes.io/metadata.name: "+systemByName.NS)

	r.At("Mon 20:00").Sweep()
	r.Equal("size in a namespace that is not selected", r.Replicas("web"), 3)
	r.Equal("size in a selected namespace", dev.Replicas("web"), 0)
	r.Equal("size in a system namespace that is selected by label", systemByLabel.Replicas("web"), 3)
	r.Equal("size in a system namespace that is selected by name", systemByName.Replicas("web"), 0)
	r.Contains(empty.Ready(policy.ClusterScaleSchedules, r.NS), "True")
}
