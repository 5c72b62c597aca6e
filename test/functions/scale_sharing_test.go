package functions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// These tests are of what lets many teams share one schedule.

// everywhere applies a cluster-wide policy for the rig's namespace alone, under that namespace's name.
func everywhere(r *harness.Rig, format string, args ...any) {
	r.Helper()
	r.Policy("ClusterScaleSchedule", r.NS, "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, %s",
		r.NS, fmt.Sprintf(format, args...))
}

func TestASleepingTargetThatExceptLetsGoIsRestored(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Deployment("gateway", 2)
	r.Deployment("edge", 4, "tier: edge")
	gateway := r.Content(kube.Deployments, "gateway")
	everywhere(r, "targets: [%s], %s", harness.All(kube.Deployments), office)
	r.At("Mon 20:00").Sweep()
	everywhere(r, "targets: [%s], %s",
		harness.All(kube.Deployments, "except: [{name: gateway}, {selector: {matchLabels: {tier: edge}}}]"), office)
	sizes := func() []int32 { return []int32{r.Replicas("web"), r.Replicas("gateway"), r.Replicas("edge")} }

	r.At("Mon 21:00").Event(policy.ClusterScaleSchedules, r.NS)
	r.Equal("sizes", sizes(), "[0 2 4]")
	r.Equal("the gateway", r.Content(kube.Deployments, "gateway"), gateway)
	r.At("Tue 20:00").Sweep()
	r.Equal("sizes the next night", sizes(), "[0 2 4]")
	r.Equal("targets", r.Run("get", "clusterscaleschedule", r.NS, "-o", "jsonpath={.status.targets}"), 1)
}

func TestAnOverridablePolicyLeavesATargetToItsTeam(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Deployment("other", 2)
	everywhere(r, "overridable: true, targets: [%s], %s", harness.All(kube.Deployments), office)
	sizesAt := func(when string) []int32 {
		r.At(when).Sweep()
		return []int32{r.Replicas("web"), r.Replicas("other")}
	}
	r.Equal("at night", sizesAt("Mon 20:00"), "[0 0]")

	// The team's schedule has had no slot yet, so nothing else would wake the target.
	const own = web + `, rules: [{name: late, schedule: "@date 2101-01-04 23:00", replicas: 0}]`
	r.Policy("ScaleSchedule", "own", own)
	r.At("Mon 21:00").Event(policy.ScaleSchedules, "own")
	r.Equal("the size after its event", r.Replicas("web"), 3)
	r.Equal("once the team has its own", sizesAt("Mon 21:00"), "[3 0]")
	r.Equal("the next night", sizesAt("Tue 20:00"), "[3 0]")
	r.Equal("at the team's own slot", sizesAt("Tue 23:00"), "[0 0]")

	// What the team has put to sleep is not the cluster policy's to wake, whatever becomes of the team's schedule.
	r.Policy("ScaleSchedule", "own", own+", timeZone: UTC")
	r.Equal("after an edit", sizesAt("Wed 08:00"), "[0 2]")
	r.Policy("ScaleSchedule", "own", own+", suspend: true")
	r.Equal("while it is suspended", sizesAt("Wed 09:00"), "[0 2]")
	r.Equal("writes for an event of the cluster policy", r.Writes(func() { r.Event(policy.ClusterScaleSchedules, r.NS) }), "[]")
}

func TestEnforceLeavesANewTargetAloneForItsGracePeriod(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	created := harness.Get[appsv1.Deployment](r.Bed, kube.Deployments, "web").CreationTimestamp.UTC()
	r.Policy("ScaleSchedule", "p", web+`, enforce: true, gracePeriod: 30m,
  rules: [{name: off2, schedule: "@date 2020-01-01", replicas: 0}]`)
	end := created.Add(30 * time.Minute)
	r.Equal("the next look", r.AtTime(end.Add(-time.Second)).Ping(), end)
	r.Equal("size", r.Replicas("web"), 3)
	r.Contains(newViewer(r.Bed).upkeep("status"), "it is new, and has its grace period until "+instant.Format(end))
	r.AtTime(end).Ping()
	r.Equal("size", r.Replicas("web"), 0)
}

func TestACalendarExcludesItsDaysFromEveryUser(t *testing.T) {
	r := scaling(t)
	backups := harness.NewRig(r.Bed, r.Account("upkeep-backup"), backup.New)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+`, rules: [{name: night, schedule: "0 20 * * *", replicas: 0},
  {name: morning, schedule: "0 8 * * *", restore: true, excludeCalendars: [%s]}]`, r.NS)
	r.Policy("BackupSchedule", "db", `schedule: "0 8 * * *", excludeCalendars: [%s], %s`, r.NS, harness.JobTemplate)
	warnings := func() string {
		return r.Run("get", "scaleschedule/office", "backupschedule/db", "-o", "jsonpath={.items[*].status.warnings}")
	}
	calendarChanged := func(when string) {
		r.At(when).Event(policy.Calendars, r.NS)
		backups.At(when).Event(policy.Calendars, r.NS)
	}

	calendarChanged("Mon 20:00")
	r.Equal("warnings of it", strings.Count(warnings(), "Calendar "+r.NS+" excludes nothing: it does not exist; create it"), 2)
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
	backupsSoFar := len(r.Names(kube.Jobs))

	r.Policy("Calendar", r.NS, `dates: ["01-04", "02-30"]`)
	calendarChanged("Mon 21:00")
	r.Contains(warnings(), `is used only in part: entry \"02-30\" is not a day that exists`)
	calendarChanged("Tue 08:00")
	r.Equal("size on the holiday", r.Replicas("web"), 0)
	r.Equal("backups on the holiday", len(r.Names(kube.Jobs)), backupsSoFar)

	// The slot that this brings back is older than the edit.
	r.Run("delete", "calendar", r.NS)
	calendarChanged("Tue 10:00")
	r.Equal("size after the edit", r.Replicas("web"), 0)
	r.Equal("backups after the edit", len(r.Names(kube.Jobs)), backupsSoFar)
	r.At("Wed 08:00").Ping()
	r.Equal("size the next day", r.Replicas("web"), 3)
}

func TestPlanAndValidateKnowCalendarsAndTheNewKinds(t *testing.T) {
	b := harness.New(t, cluster)
	user := newCLIUser(b, "no-rights")
	recipe := harness.Path("examples", "scale", "development.yaml")
	b.Contains(user.upkeep("plan", "-f", recipe, "--from", "2026-12-23", "--for", "7d"),
		"Fri 25 Dec", "excluded day", "hibernated", "paused", "it wakes in this order", "exit 0")
	b.Contains(user.validate(harness.PolicyYAML("Calendar", "c", `dates: ["02-30"]`)), `dates entry "02-30" is not a day`, "exit 1")
}

func TestTheDevelopmentRecipeIsHealthyOnAClusterThatLacksSomeOfItsKinds(t *testing.T) {
	b := onOwnCluster(t, testbed.Controllers)
	b.Run("apply", "-f", harness.Path("examples", "scale", "development.yaml"))
	awaitRight(b, "list", "daemonsets", "--as=system:serviceaccount:upkeep-system:upkeep-scale")
	b.Run("label", "namespace", b.NS, "env=dev")
	b.Deployment("web", 3)
	b.DaemonSet("agent", "")
	applyCronJob(b, "report", false)
	r := harness.NewRig(b, b.Account("upkeep-scale"), scale.New)
	r.At("Mon 13:00").Sweep()
	warnings := func() string {
		return b.Run("get", "clusterscaleschedule", "development", "-o", "jsonpath={.status.warnings}")
	}
	b.Equal("warnings", warnings(), "")

	b.Deployment("queue", 3)
	b.Apply(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: queue
  ownerReferences: [{apiVersion: example.com/v1, kind: Scaler, name: queue, uid: a, controller: true}]
spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: queue}}`)

	for range 3 {
		r.At("Tue 01:00").Sweep()
	}
	b.Contains(b.Ready(policy.ClusterScaleSchedules, "development"), "True Active")
	b.Equal("sizes", []int32{b.Replicas("web"), b.Replicas("queue")}, "[0 3]")
	b.Contains(b.Content(kube.DaemonSets, "agent"), "upkeep.dev/asleep")
	b.Contains(warnings(), "/queue is left alone")
	administrator := &cliUser{bed: b, kubeconfig: b.Kubeconfig}
	b.Contains(administrator.upkeep("doctor", "-n", b.Home), "kind Cluster.postgresql.cnpg.io is not installed")
}

func TestExceptDoesNotWakeWhatAnotherPolicyHasPutToSleep(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "most", "targets: [%s], %s", harness.All(kube.Deployments, "except: [{name: web}]"), office)
	r.Policy("ScaleSchedule", "late", web+`, rules: [{name: late, schedule: "0 23 * * *", replicas: 0}]`)
	r.At("Mon 23:00").Ping()
	r.Run("delete", "scaleschedule", "late")
	r.At("Mon 23:30").Ping()
	r.Equal("size", r.Replicas("web"), 0)
}

func TestAnEditOfACalendarStartsNoHold(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "p", web+`, excludeCalendars: [%s],
  rules: [{name: old, schedule: "@date 2020-01-01", holdFor: 5000w, replicas: 9}]`, r.NS)
	r.At("Mon 10:00").Ping()
	r.Policy("Calendar", r.NS, `dates: ["12-25"]`)
	r.At("Mon 11:00").Ping()
	r.Equal("size", r.Replicas("web"), 3)
}
