package install

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// In these tests nothing sends an event for a policy, as when Knative's source has not begun to watch.

func hasStatus(b *harness.Bed, kind kube.Resource, name string) func() any {
	return func() any { return b.Ready(kind, name) != "" }
}

func TestAPolicyThatIsAppliedWithTheInstallIsOnTime(t *testing.T) {
	b := newBed(t)
	installChart(b, "--set", "mode=eventing")
	b.Policy("BackupSchedule", "before", "%s, %s", harness.OnceAt(harness.SlotIn(time.Hour)), harness.JobTemplate)
	u := startPod(b, "upkeep-backup")
	b.Eventually("a policy from before the start", hasStatus(b, policy.BackupSchedules, "before"), true)

	// The next sweep comes before this slot, and stays for it.
	slot := harness.SlotIn(17 * time.Second)
	b.BackUpAt(slot)
	b.Eventually("backups", func() any { return len(b.Names(kube.Jobs)) }, 1)
	backup := harness.Get[batchv1.Job](b, kube.Jobs, b.Names(kube.Jobs)[0])
	b.Equal("when it was started", backup.Annotations[v1alpha1.AnnotationStarted], instant.Format(slot))

	// The source is still not ready, so a process that is scaled to zero has the alarm start another.
	b.Run("delete", "backupschedule", "db")
	b.Must(u.Stop())
	alarm := harness.Get[metav1.PartialObjectMetadata](b.In(b.Home), kube.PingSources, "upkeep-alarm-backup")
	due, err := time.Parse(time.RFC3339, alarm.Annotations[v1alpha1.AnnotationDue])
	b.Must(err)
	b.Equal("whether the alarm is due within a minute", time.Until(due) < time.Minute, true)
}

func TestAProcessThatNoPingHasStartedSweepsOnce(t *testing.T) {
	b := newBed(t)
	b.Policy("CleanupPolicy", "unseen", `succeeded: {ttl: 1h}`)
	u, err := b.StartUpkeep(b.Ctx, binary, "serve", b.Config, "POD_NAMESPACE="+b.Home, "UPKEEP_CHAT_WEBHOOK=no-url")
	b.Must(err)
	defer u.Kill()
	// An event for something else does not stand in for the sweep.
	job := reconcile.Change{Kind: kube.Jobs.GroupKind(), Namespace: "default", Name: "other"}
	_, err = u.Send(b.Ctx, testbed.Change("update", "batch/v1", job))
	b.Must(err)
	b.Eventually("its status", hasStatus(b, policy.CleanupPolicies, "unseen"), true)
	b.Contains(u.Output(), "there are no chat messages")
}
