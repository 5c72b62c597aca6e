package functions

import (
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// These are parts of a ScaleSchedule's spec. The office rules scale to zero at night, and restore on weekday mornings.
const (
	web     = `targets: [{apiVersion: apps/v1, kind: Deployment, name: web}]`
	morning = `{name: morning, schedule: "0 8 * * MON-FRI", restore: true}`
	night   = `{name: night, schedule: "0 20 * * *", replicas: 0}`
	office  = `rules: [` + morning + `, ` + night + `]`
)

func webLabels(r *harness.Rig) map[string]string {
	return harness.Get[appsv1.Deployment](r.Bed, kube.Deployments, "web").Labels
}

func TestScaleRestoresHoweverLateTheEvent(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+`, timeZone: Europe/Rome,
  rules: [{name: up, schedule: "10 8 * * *", restore: true}, `+night+`]`)
	r.Equal("the next run", r.At("Mon 19:00").Ping(), day("Tue 07:10"))
	r.Equal("size at night", r.Replicas("web"), 0)
	r.Equal("labels", webLabels(r),
		"map[upkeep.dev/next-slot:21010104t071000 upkeep.dev/resized-by:scaleschedule.office "+
			"upkeep.dev/saved-replicas:3 upkeep.dev/slot:21010103t190000]")
	r.At("Tue 12:00").Ping()
	r.Equal("size on the day's first event", r.Replicas("web"), 3)
	r.Equal("labels", webLabels(r), "map[upkeep.dev/next-slot:21010104t190000 upkeep.dev/slot:21010104t071000]")
	r.AtRest()
}

func TestScaleAppliesASlotOnce(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+`,
  rules: [`+morning+`, {name: night, schedule: "0 20-22 * * *", replicas: 2}]`)
	for _, at := range []string{"Mon 20:00", "Mon 21:00", "Mon 21:00", "Mon 22:00", "Tue 08:00"} {
		r.At(at).Ping()
	}
	deployment := harness.Get[appsv1.Deployment](r.Bed, kube.Deployments, "web")
	r.Equal("size", *deployment.Spec.Replicas, 3)
	// The generation starts at 1, and rises with each change to the spec.
	r.Equal("changes of size", deployment.Generation-1, 2)

	r.At("Tue 22:00").Ping()
	r.Patch(r.Ref(kube.Deployments, "web"), `spec: {replicas: 7}`)
	r.At("Tue 23:00").Ping()
	r.Equal("size after a change by hand", r.Replicas("web"), 7)
	r.At("Tue 08:00").Ping()
	r.Equal("size after a pass by a copy whose clock is behind", r.Replicas("web"), 7)
}

func TestScaleEditIsNoSurprise(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.At("Mon 08:00").Ping()
	r.Policy("ScaleSchedule", "office", web+`, rules: [
  `+morning+`,
  {name: night, schedule: "0 21 * * *", replicas: 0},
  {name: new, schedule: "0 11 * * *", replicas: 1}]`)
	r.Equal("the next run", r.At("Mon 12:00").Ping(), day("Mon 21:00"))
	r.At("Mon 20:59:59").Ping()
	r.Equal("size before the new time", r.Replicas("web"), 3)
	r.At("Mon 21:00").Ping()
	r.Equal("size at the new time", r.Replicas("web"), 0)
}

func TestScaleDecidesAgainAfterAConflict(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.Before(http.MethodPatch, "/deployments/", func() {
		r.Patch(r.Ref(kube.Deployments, "web"), `spec: {replicas: 5}`)
	})
	r.At("Mon 20:00").Ping()
	r.Equal("saved size", webLabels(r)[v1alpha1.LabelSavedReplicas], 5)
}

func TestScaleFaultsStayWithTheirPolicy(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "a-schedule", web+`, rules: [{name: night, schedule: "0 20 * *", replicas: 1}]`)
	r.Policy("ScaleSchedule", "a-zone", web+", timeZone: Europe/Atlantis, "+office)
	r.Policy("ScaleSchedule", "a-target", `targets: [{apiVersion: apps/v1, kind: Deployment, name: gone}], `+office)
	r.Policy("ScaleSchedule", "good", web+", "+office)
	r.Equal("the time of the retry", r.At("Mon 20:00").Ping(), day("Mon 20:00:15"))
	r.Equal("size", r.Replicas("web"), 0)
	r.Contains(r.Ready(policy.ScaleSchedules, "a-schedule"),
		"False InvalidSpec", `rule "night": schedule "0 20 * *" has 4 fields`)
	r.Contains(r.Ready(policy.ScaleSchedules, "a-zone"), "False InvalidSpec", "Europe/Atlantis")
	r.Contains(r.Ready(policy.ScaleSchedules, "a-target"), "False", "gone")
	r.Contains(r.Ready(policy.ScaleSchedules, "good"), "True")
	r.At("Mon 20:00:14").AtRest()
	r.Equal("the second retry", r.At("Mon 20:00:15").Ping(), day("Mon 20:00:45"))
}
