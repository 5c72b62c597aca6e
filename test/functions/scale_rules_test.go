package functions

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// scaledToZero returns a rig in which web went from 3 to 0 on Friday night. The policy's spec ends with extraSpec.
func scaledToZero(t *testing.T, extraSpec string) *harness.Rig {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", "%s", web+", "+office+extraSpec)
	r.At("Fri 20:00").Ping()
	r.Equal("size", r.Replicas("web"), 0)
	return r
}

var nextMonday = day("Mon 08:00").AddDate(0, 0, 7)

func TestScaleAwakeUntil(t *testing.T) {
	r := scaledToZero(t, "")
	r.Proxy.Take()
	r.Event(kube.Deployments, "web")
	requests, _ := r.Proxy.Take()
	r.Equal("requests for the event from the function's own resize", len(requests), 1)

	awakeUntil := instant.Format(day("Sat 14:00"))
	r.Patch(r.Ref(kube.Deployments, "web"), `metadata: {annotations: {upkeep.dev/awake-until: %q}}`, awakeUntil)
	r.Equal("the next run", r.At("Sat 10:00").Event(kube.Deployments, "web"), day("Sat 14:00"))
	r.Equal("size while awake", r.Replicas("web"), 3)
	r.AtRest()
	r.At("Sat 14:00").Ping()
	r.Equal("size when awake-until has passed", r.Replicas("web"), 0)
	r.AtTime(nextMonday).Ping()
	r.Equal("size on Monday", r.Replicas("web"), 3)
	r.Equal("number of labels on Monday", len(webLabels(r)), 2)

	r.Patch(r.Ref(kube.Deployments, "web"), `metadata: {annotations: {upkeep.dev/awake-until: tomorrow}}`)
	r.AtTime(nextMonday.Add(12 * time.Hour)).Ping()
	r.Equal("size with a time that cannot be read", r.Replicas("web"), 3)
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False", "awake-until is not a time")
}

func TestASaleRaisesFloorsAndSharesNeverCompound(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	addHPA(r, 2, 6, "")
	r.Deployment("small", 5)
	r.Deployment("large", 40)
	r.Policy("ScaleSchedule", "all", `targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}], rules: [
  {name: night, schedule: "0 20 * * *", percent: 50}, {name: sale, schedule: "0 8 * * WED", atLeast: 10},
  {name: usual, schedule: "0 8 * * THU", restore: true}]`)
	for _, step := range [][2]string{
		{"Mon 20:00", "1-3 3 20"}, {"Tue 20:00", "1-3 3 20"}, {"Wed 08:00", "10-14 10 40"}, {"Wed 20:00", "1-3 3 20"}, {"Thu 08:00", "2-6 5 40"},
	} {
		r.At(step[0]).Ping()
		bounds := r.Run("get", "hpa", "-o=jsonpath={.items[0].spec.minReplicas}-{.items[0].spec.maxReplicas}")
		r.Equal("sizes on "+step[0], fmt.Sprint(bounds, " ", r.Replicas("small"), r.Replicas("large")), step[1])
		r.AtRest()
	}
}

func TestScaleSurvivesARolloutUndo(t *testing.T) {
	b := onOwnCluster(t, testbed.Controllers+",deployment-controller")
	r := harness.NewRig(b, b.Account("upkeep-scale"), scale.New)
	revisions := func() any {
		replicaSets := r.Run("get", "replicasets", "-o", "name")
		return strings.Count(replicaSets, "\n")
	}
	r.Deployment("web", 3)
	r.Eventually("revisions", revisions, 1)
	r.Run("set", "image", "deployment/web", "main=nginx:2")
	r.Eventually("revisions", revisions, 2)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.At("Mon 20:00").Ping()
	r.Contains(r.Run("rollout", "undo", "deployment/web"), "rolled back")
	r.At("Tue 08:00").Ping()
	r.Equal("size", r.Replicas("web"), 3)
}

func TestScaleEnforceFightsWithinBounds(t *testing.T) {
	r := scaledToZero(t, ", enforce: true")
	// Someone scales web up again whenever the function has scaled it down.
	scaleUps := 0
	for second := range 120 {
		if r.Replicas("web") == 0 {
			r.Run("patch", "deployment/web", "--field-manager=test", "-p", `{"spec": {"replicas": 9}}`)
			scaleUps++
		}
		now := day("Fri 21:00").Add(time.Duration(second) * time.Second)
		r.AtTime(now).Event(kube.Deployments, "web")
	}
	// Every scale-up but the first answers a correction by the function.
	r.Equal("corrections in two minutes, at 0, 15, 45 and 105 s", scaleUps-1, 4)
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False Contested", `field manager "test"`)
	r.Equal("the saved size", webLabels(r)[v1alpha1.LabelSavedReplicas], 3)
	r.At("Fri 22:00").Ping()
	r.At("Fri 23:00").Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
}

func TestScaleEditsToAHoldApplyAtOnce(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	applySale := func(minReplicas int, holdFor string) {
		r.Policy("ScaleSchedule", "sale", web+`,
  rules: [{name: sale, schedule: "@date 2101-01-03 06:00:00", holdFor: %s, minReplicas: %d}]`, holdFor, minReplicas)
	}
	applySale(40, "4d")
	r.At("Mon 06:00").Event(policy.ScaleSchedules, "sale")
	r.Equal("the hold's end", harness.Get[policy.Scale](r.Bed, policy.ScaleSchedules, "sale").Status.NextTime.UTC(), day("Fri 06:00"))
	r.At("Mon 20:00").Event(policy.ScaleSchedules, "office")
	r.Equal("size, though the event was for the other policy", r.Replicas("web"), 40)
	r.Equal("the night rule's outcome", scaleStatus(r).Rule("night").Outcome, "Skipped")
	r.AtRest()
	applySale(60, "4d")
	r.At("Mon 21:00").Event(policy.ScaleSchedules, "sale")
	r.Equal("size after the hold is raised", r.Replicas("web"), 60)
	applySale(60, "1h")
	r.At("Mon 22:00").Event(policy.ScaleSchedules, "sale")
	r.Equal("size after the hold is cut short", r.Replicas("web"), 0)
}

func TestScaleOnce(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+`,
  rules: [`+morning+`, {name: trial, schedule: "0 12 * * *", once: true, replicas: 5}]`)
	r.At("Mon 12:00").Ping()
	rule := scaleStatus(r).Rule("trial")
	r.Equal("size at the first slot", r.Replicas("web"), 5)
	r.Equal("the rule's outcome", rule.Outcome, "Applied")
	r.Equal("the rule's last slot", rule.LastSlot.UTC(), day("Mon 12:00"))
	r.Equal("whether the rule has a next slot", rule.NextSlot != nil, false)
	r.At("Tue 12:00").Ping()
	r.Equal("size a day later", r.Replicas("web"), 3)
}

func TestScaleSuspendAndDryRun(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+office+", suspend: true")
	r.Equal("whether no next run is asked for", r.At("Mon 20:00").Ping().IsZero(), true)
	r.Policy("ScaleSchedule", "office", web+", "+office+", dryRun: true, autoscaler: {maxReplicas: 5}")
	r.Ping()
	r.Contains(r.Reported(), "Planned: dry run", "web 3 -> 0", "created")
	r.AtRest()
	r.Equal("size in a dry run", r.Replicas("web"), 3)
	r.Equal("labels in a dry run", webLabels(r), "map[]")
	r.Equal("autoscalers in a dry run", r.Names(kube.Autoscalers), "[]")
	r.Equal("the night rule's outcome", scaleStatus(r).Rule("night").Outcome, "DryRun")
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.Ping()
	r.Equal("size once the dry run is off", r.Replicas("web"), 0)
}

func TestAPolicyThatGoCannotReadHoldsUpNoOther(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	// The schema accepts this window, but it does not fit the int32 that Go decodes it into.
	r.Policy("ScaleSchedule", "huge", web+`,
  autoscaler: {maxReplicas: 5, behavior: {scaleUp: {stabilizationWindowSeconds: 99999999999}}}`)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.At("Mon 20:00").Ping()
	r.Equal("size", r.Replicas("web"), 0)
	r.Contains(r.Ready(policy.ScaleSchedules, "huge"), "False InvalidSpec", "stabilizationWindowSeconds")
	r.AtRest()
}

func TestScaleATypoDoesNotEndAHold(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	const sale = web + `, rules: [{name: sale, schedule: "@date 2101-01-03 06:00:00", holdFor: 4d, minReplicas: 40}]`
	r.Policy("ScaleSchedule", "sale", sale)
	r.At("Mon 06:00").Ping()
	r.Policy("ScaleSchedule", "sale", sale+", timeZone: Europe/Berln")
	r.At("Mon 20:00").Event(policy.ScaleSchedules, "office")
	r.Ping()
	r.Equal("size", r.Replicas("web"), 40)
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False", "sale, which is invalid")
}

func TestScaleEnforceAddedAtNight(t *testing.T) {
	r := scaledToZero(t, "")
	r.Policy("ScaleSchedule", "office", web+", "+office+", enforce: true")
	r.Ping()
	r.AtRest()
	r.Deployment("web", 9)
	r.Event(kube.Deployments, "web")
	r.Equal("size", r.Replicas("web"), 0)
}

func TestScaleANewSlotThatFailsJoinsTheBackOff(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+`, rules: [
  {name: a, schedule: "0 0 20 * * *", replicas: 1},
  {name: b, schedule: "5 0 20 * * *", replicas: 2}]`)
	r.Refuse(http.MethodPatch, "/deployments/")
	r.At("Mon 20:00").Ping()
	r.At("Mon 20:00:05").Ping()
	r.At("Mon 20:00:06").AtRest()
}
