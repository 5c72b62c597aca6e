package functions

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// These tests are of writes that succeed, or seem harmless, while the user does not get what they asked for.

func TestReadyNamesWhyKEDAHasNotStartedAWorkload(t *testing.T) {
	annotate := func(annotation string) func(*harness.Rig) {
		return func(r *harness.Rig) { r.Run("annotate", "scaledobject", "web", "autoscaling.keda.sh/"+annotation) }
	}
	failTrigger := func(r *harness.Rig) {
		r.SetStatus(harness.ScaledObjects, "web", `conditions: [{type: Ready, status: "False", reason: TriggerError, message: no queue}]`)
	}
	for name, c := range map[string]struct {
		bounds  string
		atNight func(*harness.Rig)
		want    string
	}{
		"a failing trigger":           {"minReplicaCount: 1", failTrigger, "no queue"},
		"one with a minimum of 0":     {"", failTrigger, "no queue"},
		"paused-scale-out":            {"", annotate("paused-scale-out=true"), "paused-scale-out"},
		"a paused that is no boolean": {"minReplicaCount: 1", annotate("paused=yes"), "autoscaling.keda.sh/paused"},
		"no KEDA":                     {"minReplicaCount: 1", func(*harness.Rig) {}, "KEDA's operator"},
	} {
		t.Run(name, func(t *testing.T) {
			r := scaling(t)
			r.Deployment("web", 3)
			r.ScaledObject("web", "", c.bounds)
			r.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(harness.ScaledObjects), office)
			r.At("Mon 20:00").Ping()
			r.Run("scale", "deployment/web", "--replicas=0")
			r.RunPods("web")
			c.atNight(r)
			next := r.At("Tue 08:00").Ping()
			r.Equal("whether it looks again soon", next.Before(day("Tue 08:05")), true)
			r.AtTime(next).Ping()
			r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False NotStarted", "Deployment "+r.NS+"/web", c.want)
			r.AtRest()

			r.Run("scale", "deployment/web", "--replicas=1")
			r.At("Tue 09:00").Ping()
			r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
		})
	}
}

func TestAScaledObjectThatKEDAWouldNotStartIsNotPaused(t *testing.T) {
	for _, annotation := range []string{`paused: "yes"`, `paused-scale-out: "true"`} {
		r := scaling(t)
		r.Deployment("web", 0)
		r.ScaledObject("web", "autoscaling.keda.sh/"+annotation, "minReplicaCount: 1")
		r.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(harness.ScaledObjects), office)
		r.At("Mon 20:00").Ping()
		r.Equal("whether it is paused", strings.Contains(r.Content(harness.ScaledObjects, "web"), pausedAtZero), false)
		r.Contains(warningsOf(r, "office"), "stays at the size that it has")
		// Its owner had stopped it, so the morning has not failed.
		r.At("Tue 08:00").Ping()
		r.At("Tue 09:00").Ping()
		r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
	}
}

func TestAWorkloadThatKEDALeavesIdleIsHealthy(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 0)
	r.ScaledObject("web", "", "")
	r.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(harness.ScaledObjects), office)
	for _, when := range []string{"Mon 20:00", "Tue 08:00", "Tue 09:00"} {
		r.At(when).Ping()
		r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
	}
}

func TestReadyNamesAQuotaThatRefusesTheMorningsPods(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.At("Mon 20:00").Ping()
	r.At("Tue 08:00").Ping()
	r.SetStatus(kube.Deployments, "web", `conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]`)
	r.At("Tue 19:59:59").Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False NotStarted", "exceeded quota")
	r.At("Tue 20:00").Ping()
	r.Equal("size at night", r.Replicas("web"), 0)
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
}

// checkActivationScale refuses what Serving's webhook does: an activation-scale below 2, or outside the bounds.
func checkActivationScale(_ context.Context, request *admissionv1.AdmissionRequest) *metav1.Status {
	var revision metav1.PartialObjectMetadata
	_ = json.Unmarshal(request.Object.Raw, &revision)
	scale := func(name string) int {
		n, _ := strconv.Atoi(revision.Annotations["autoscaling.knative.dev/"+name+"-scale"])
		return n
	}
	if n := scale("activation"); n != 0 && (n < max(2, scale("min")) || scale("max") != 0 && n > scale("max")) {
		return &metav1.Status{Code: http.StatusBadRequest, Message: "activation-scale is out of bounds"}
	}
	return nil
}

func TestARevisionsActivationScaleFollowsItsBounds(t *testing.T) {
	r := scaling(t)
	r.Revision("web", "it", `autoscaling.knative.dev/activation-scale: "3"`)
	original := r.Content(harness.Revisions, "it")
	r.Webhook("revisions", checkActivationScale)
	r.Policy("ScaleSchedule", "office", `targets: [%s], rules: [%s, {name: a, schedule: "0 9 * * *", minReplicas: 5},
  {name: b, schedule: "0 10 * * *", maxReplicas: 2}, {name: c, schedule: "0 11 * * *", maxReplicas: 1}]`,
		harness.All(kube.KnativeServices), morning)
	for hour, want := range []string{`min-scale":"5"`, `max-scale":"2"`, `max-scale":"1"`} {
		r.At(fmt.Sprintf("Mon %02d:00", 9+hour)).Ping()
		r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
		r.Contains(r.Content(harness.Revisions, "it"), want)
	}
	r.At("Tue 08:00").Ping()
	r.Equal("after restore", r.Content(harness.Revisions, "it"), original)
}

func TestARuleThatLowersAMinimumIsWarnedOf(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 30)
	addHPA(r, 30, 50, "")
	const spec = web + `, rules: [` + morning + `, {name: lunch, schedule: "0 12 * * *", minReplicas: 10}]`
	r.Policy("ScaleSchedule", "office", spec)
	warning := `rule "lunch" lowers the minimum of HorizontalPodAutoscaler ` + r.NS + "/theirs from 30 to 10"
	viewer := newViewer(r.Bed)
	r.Contains(viewer.upkeep("plan"), warning)
	r.Contains(viewer.run(harness.PolicyYAML("ScaleSchedule", "office", spec), "plan", "-f", "-").String(), "minimum 10")
	for _, when := range []string{"Mon 10:00", "Mon 12:00"} {
		r.At(when).Ping()
		r.Contains(warningsOf(r, "office"), warning)
	}
}

func TestADeployByTerraformSetsTheOriginal(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 2)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.At("Mon 20:00").Ping()
	r.Run("patch", "deployment/web", "--field-manager=terraform-provider-helm_v2.13.0_x5", "-p", `{"spec": {"replicas": 4}}`)
	r.At("Tue 08:00").Ping()
	r.Equal("size in the morning", r.Replicas("web"), 4)
}

func TestWakeAndRestoreFailBesideADatabaseThatTheUserCannotSee(t *testing.T) {
	r := scaling(t)
	editor := newEditor(r.Bed)
	r.Deployment("web", 3)
	r.Object(harness.PostgresClusters, "db", "", "instances: 1")
	r.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: db-1, labels: {cnpg.io/cluster: db}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	r.Policy("ScaleSchedule", "office", "targets: [%s, %s], %s",
		harness.All(kube.Deployments), harness.All(harness.PostgresClusters), asleepSinceLongAgo)
	r.Ping()
	r.Contains(editor.upkeep("wake"), "web 0 -> 3", "clusters.postgresql.cnpg.io", "Cluster "+r.NS+"/db", "exit 1")
	r.Contains(editor.upkeep("restore"), "Cluster "+r.NS+"/db", "exit 1")
	r.Contains(editor.upkeep("wake", "web"), "exit 0")
}

func TestWakeFailsForAWorkloadThatKEDAWillNotStart(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 0)
	r.ScaledObject("web", "", "minReplicaCount: 1")
	r.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(harness.ScaledObjects), asleepSinceLongAgo)
	r.Ping()
	r.Run("annotate", "scaledobject", "web", "autoscaling.keda.sh/paused-scale-out=true")
	r.Contains(newOwner(r.Bed).upkeep("wake"), "paused-scale-out", "exit 1")
}

func TestAdviceIsForValidateAndDoctorAndNotForTheStatus(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	applyCronJob(r.Bed, "report", false)
	spec := fmt.Sprintf(`targets: [%s, %s], rules: [{name: aws, schedule: "0 20 * * ? *", replicas: 0}]`,
		harness.All(kube.Deployments), harness.All(kube.CronJobs))
	r.Policy("ScaleSchedule", "typos", "%s", spec)
	everywhere(r, "targets: [%s], %s", harness.All(kube.StatefulSets), office)
	backup := hourly + jobTemplate + ", retention: {keepLast: 3}"
	r.Policy("BackupSchedule", "db", "%s", backup)
	r.At("Mon 00:10").Ping()
	r.Equal("warnings", warningsOf(r, "typos"), "")

	const neverWakes, leavesData = "no rule in this policy wakes", "pruning deletes only the Job and its pods"
	viewer := newViewer(r.Bed)
	r.Contains(viewer.validate(harness.PolicyYAML("ScaleSchedule", "typos", spec)), neverWakes)
	r.Contains(viewer.validate(harness.PolicyYAML("BackupSchedule", "db", backup)), leavesData)
	administrator := &cliUser{bed: r.Bed, kubeconfig: r.Kubeconfig}
	r.Contains(administrator.upkeep("doctor", "-n", r.Home), "ScaleSchedule "+r.NS+"/typos: ", neverWakes, leavesData,
		"CronJob "+r.NS+"/report will run a missed slot", "StatefulSet {}: the selector matches nothing")
}
