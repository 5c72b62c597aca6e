package functions

import (
	"testing"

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
