package functions

import (
	"testing"
	"time"

	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

func TestAPingSourceGivesItsOwnSlots(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 1)
	r.Policy("ScaleSchedule", "p", web+`, rules: [{name: up, pingSource: mine, replicas: 5}]`)
	r.At("Mon 00:00").Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "p"), "False", "PingSource mine does not exist")
	r.Apply(`
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata: {name: mine}
spec: {schedule: "0 18 3 1 *", timezone: Asia/Tokyo, sink: {uri: "http://sink"}}`)
	r.Equal("the next run", r.At("Mon 00:01").Event(kube.PingSources, "mine"), day("Mon 09:00"))
	r.Contains(r.Ready(policy.ScaleSchedules, "p"), "True")
	r.Patch(r.Ref(kube.Deployments, "web"), `spec: {replicas: 2}`)
	r.At("Mon 08:59:59").Ping()
	r.Equal("size before the slot", r.Replicas("web"), 2)
	r.At("Mon 09:00").Ping()
	r.Equal("size at the slot", r.Replicas("web"), 5)
}

func TestCleanupKeepsAJobUntilItsSlotIsRecorded(t *testing.T) {
	r := scaling(t)
	cleaner := harness.NewRig(r.Bed, r.Account("upkeep-cleanup"), cleanup.New).At("Mon 10:00:01")
	r.Deployment("web", 1)
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}, failed: {ttl: 0s}`)
	r.Policy("ScaleSchedule", "p", web+`,
  rules: [{name: up, afterJob: {selector: {matchLabels: {step: load}}, outcome: Failed}, replicas: 5}]`)
	r.FinishedJob("broke", failed, day("Mon 10:00"), "labels: {step: load}")
	r.FinishedJob("worked", complete, day("Mon 10:00"), "labels: {step: load}")
	r.FinishedJob("other", failed, day("Mon 10:00"))
	cleaner.Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "[broke]")
	r.At("Mon 10:00:01").Event(kube.Jobs, "broke")
	cleaner.Ping()
	r.Equal("size", r.Replicas("web"), 5)
	r.Equal("Jobs once the slot is recorded", r.Names(kube.Jobs), "[]")
	r.AtRest()
}

func TestAPolicysOwnBackupsAreNoSlots(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", `afterJob: {selector: {}, outcome: Any}, `+jobTemplate)
	r.FinishedJob("import", complete, day("Mon 10:00"))
	r.At("Mon 10:00:02").Event(kube.Jobs, "import")
	r.Finish("db-21010103t100000", complete, day("Mon 10:05"))
	r.At("Mon 10:06").Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "[db-21010103t100000 import]")
}

// gapEnd is when Berlin's clocks go from 02:00 to 03:00, and Nuuk's from 23:00 on the 26th to midnight.
var gapEnd = time.Date(2101, time.March, 27, 1, 0, 0, 0, time.UTC)

func TestSlotsThatAGapJoinsKeepTheirOrder(t *testing.T) {
	const down, up = `{name: down, schedule: "0 2 * * *", replicas: 0}`, `{name: up, schedule: "0 3 * * *", replicas: 5}`
	for _, policies := range []map[string]string{{"a": up + ", " + down}, {"a": down + ", " + up}, {"a": up, "b": down}, {"a": down, "b": up}} {
		r := scaling(t)
		r.Deployment("web", 1)
		for name, rules := range policies {
			r.Policy("ScaleSchedule", name, web+`, timeZone: Europe/Berlin, rules: [%s]`, rules)
		}
		r.AtTime(gapEnd).Ping()
		r.Equal("size", r.Replicas("web"), 5)
		r.AtRest()
	}
}

func TestASlotBelongsToTheDayThatItWasWrittenFor(t *testing.T) {
	for excluded, want := range map[string]int{"03-27": 0, "03-26": 5} {
		r := scaling(t)
		r.Deployment("web", 1)
		r.Policy("ScaleSchedule", "p", web+`, timeZone: America/Nuuk, excludeDates: [%q],
  rules: [{name: down, schedule: "30 23 * * SAT", replicas: 0}, {name: up, schedule: "0 8 * * FRI", replicas: 5}]`, excluded)
		r.AtTime(gapEnd).Ping()
		r.Equal("size without "+excluded, r.Replicas("web"), want)
	}
}
