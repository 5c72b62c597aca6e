package functions

import (
	"fmt"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

func TestCleanupKeepsOnlyTheJobThatAfterJobStillNeeds(t *testing.T) {
	cleaner := cleaning(t)
	b := cleaner.Bed
	scaler := harness.NewRig(b, b.Account("upkeep-scale"), scale.New)
	b.Deployment("web", 3)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}`)
	b.Policy("ScaleSchedule", "office", web+`, rules: [{name: up, afterJob: {selector: {}}, once: true, replicas: 5}]`)
	b.FinishedJob("first", complete, day("Mon 01:00"))
	scaler.At("Mon 01:00").Ping()
	b.FinishedJob("second", complete, day("Mon 02:00"))
	scaler.At("Mon 02:00").Ping()
	cleaner.At("Mon 12:00").Ping()
	b.Equal("Jobs under a rule that is spent", b.Names(kube.Jobs), "[]")

	b.Policy("BackupSchedule", "db", `afterJob: {selector: {}}, suspend: true, `+jobTemplate)
	b.FinishedJob("third", complete, day("Mon 03:00"))
	b.FinishedJob("fourth", complete, day("Mon 04:00"))
	cleaner.Ping()
	b.Equal("Jobs under a suspended schedule", b.Names(kube.Jobs), "[fourth]")
	b.Contains(newViewer(b).upkeep("status"), "keeps 1 Job as Awaited", "/fourth is kept because BackupSchedule")
}

func TestCleanupKnowsArgoCDByItsFieldManager(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}`)
	for _, name := range []string{"argo", "label-only", "manager-only"} {
		r.FinishedJob(name, complete, day("Mon 01:00"))
	}
	r.Run("label", "job/argo", "app.kubernetes.io/instance=shop", "--field-manager=argocd-controller")
	r.Run("label", "job/label-only", "app.kubernetes.io/instance=shop")
	r.Run("label", "job/manager-only", "team=a", "--field-manager=argocd-controller")
	r.At("Mon 12:00").Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "[argo]")
	r.Contains(cleanupStatus(r, policy.CleanupPolicies, "ttl"), "Managed", "Argo CD")
}

// captureLog has the rig's function log into what it returns.
func captureLog(r *harness.Rig) *observer.ObservedLogs {
	core, logs := observer.New(zap.InfoLevel)
	r.Ctx = logging.WithLogger(r.Ctx, zap.New(core).Sugar())
	return logs
}

func TestEveryDeletionHasALogLineOfItsOwn(t *testing.T) {
	cleaner := cleaning(t)
	backups := harness.NewRig(cleaner.Bed, cleaner.Account("upkeep-backup"), backup.New)
	logs := captureLog(cleaner)
	cleaner.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}`)
	cleaner.Policy("BackupSchedule", "db", `schedule: "@date 2101-01-09", retention: {keepLast: 1, notice: 0s}, `+jobTemplate)
	for i := range 12 {
		cleaner.FinishedJob(fmt.Sprint("job-", i), complete, day("Mon 01:00"))
		cleaner.FinishedJob(slot(i), complete, day("Mon 12:00"), "labels: {upkeep.dev/schedule: db}")
	}
	cleaner.At("Mon 13:00").Ping()
	backups.At("Mon 13:00").Ping()

	lines := logs.FilterMessageSnippet("deleted Job " + cleaner.NS + "/")
	cleaner.Equal("lines for Jobs", lines.FilterMessageSnippet("/job-").Len(), 12)
	cleaner.Equal("lines for backups", lines.FilterMessageSnippet("/db-").Len(), 11)
	for _, line := range lines.All() {
		cleaner.Contains(fmt.Sprint(line.ContextMap()), "policy:", "reason:", "uid:")
	}
}
