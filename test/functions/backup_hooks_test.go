package functions

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

const (
	// The Job controller ignores these Jobs, as it does those of jobTemplate.
	hookJob   = `{managedBy: example.com/test, template: ` + harness.PodTemplate + `}`
	allHooks  = `hooks: {before: ` + hookJob + `, during: ` + hookJob + `, after: ` + hookJob + `}`
	ofTwoPVCs = `claimSelector: {matchLabels: {app: db}}, `
)

// A hooked is schedule "db" with snapshots of PVCs a and b, by a clock that each step moves on.
type hooked struct {
	*harness.Rig
	now time.Time
}

func withHooks(t *testing.T, spec string) *hooked {
	h := &hooked{Rig: backingUp(t), now: day("Mon 02:00")}
	addBoundClaims(h.Bed, "a", "b")
	applyHourlyBackup(h.Rig, snapshots, "", ofTwoPVCs+spec)
	return h
}

// after runs passes at a later time, until none asks for another at once.
func (h *hooked) after(d time.Duration) {
	h.Helper()
	h.now = h.now.Add(d)
	for next := h.now; !next.IsZero() && !next.After(h.now); {
		next = h.AtTime(h.now).Ping()
	}
}

// job returns the name of a hook's Job in the latest attempt.
func (h *hooked) job(hook string) string {
	return backupStatus(h.Rig).Hooks.Name + "-" + hook
}

// running returns the hooks whose Jobs exist.
func (h *hooked) running() []string {
	return remaining(h.Bed, kube.Jobs, kube.Query{Namespace: h.NS}, h.job(""))
}

func (h *hooked) finish(hook string, outcome batchv1.JobConditionType) {
	h.Helper()
	h.Patch(h.Ref(kube.Jobs, h.job(hook)).Sub("status"), "status: {active: 0, ready: 0}")
	h.Finish(h.job(hook), outcome, h.now)
	h.after(time.Second)
}

func (h *hooked) setReady(pods int) {
	h.Helper()
	h.SetStatus(kube.Jobs, h.job("during"), "active: 1, ready: %d", pods)
}

// lock takes the attempt up to where its snapshots exist.
func (h *hooked) lock() {
	h.Helper()
	h.finish("before", complete)
	h.setReady(1)
	h.after(time.Second)
}

func (h *hooked) setSnapshots(attempt, status string, pvcs ...string) {
	for _, pvc := range pvcs {
		setStatus(h.Rig, snapshots, attempt+"-"+pvc, status)
	}
}

// awaitAfter waits for the garbage collector, which lets during go once its pods have.
func (h *hooked) awaitAfter() {
	h.Helper()
	h.Eventually("the hooks", func() any {
		h.after(0)
		return h.running()
	}, "[after]")
}

func (h *hooked) outcomes() string {
	return h.Run("get", "volumesnapshots", `-o=jsonpath={.items[*].metadata.labels.upkeep\.dev/outcome}`)
}

func (h *hooked) backedUp() string {
	return h.Condition(policy.BackupSchedules, "db", v1alpha1.ConditionBackedUp)
}

const cut = `creationTime: "2101-01-03T02:00:03Z"`

func TestHooksHoldTheApplicationUntilEverySnapshotIsCut(t *testing.T) {
	h := withHooks(t, allHooks)
	h.after(0)
	h.Equal("the hooks at the slot", h.running(), "[before]")
	h.AtRest()
	h.finish("before", complete)
	lock := harness.Get[batchv1.Job](h.Bed, kube.Jobs, h.job("during")).Spec
	h.Equal("the lock's deadlines and retries",
		fmt.Sprint(*lock.ActiveDeadlineSeconds, *lock.Template.Spec.ActiveDeadlineSeconds, *lock.BackoffLimit), "300 300 0")
	h.Equal("snapshots before its pod is ready", h.Names(snapshots), "[]")

	h.setReady(1)
	h.after(time.Second)
	h.Equal("snapshots once it is", len(h.Names(snapshots)), 2)
	h.setSnapshots(slot(2), cut+", readyToUse: true", "a")
	h.after(time.Minute)
	h.Equal("the hooks while one is not cut", h.running(), "[before during]")
	h.Equal("outcomes by then", h.outcomes(), "")

	h.setSnapshots(slot(2), cut, "b")
	h.after(time.Second)
	h.after(3 * time.Second)
	h.awaitAfter()
	h.finish("after", complete)
	h.Equal("the hooks in the end", h.running(), "[]")
	h.setSnapshots(slot(2), "readyToUse: true", "b")
	h.after(time.Minute)
	h.Equal("outcomes", h.outcomes(), "Succeeded Succeeded")
	h.Contains(h.backedUp(), "True")
	h.Contains(h.Ready(policy.BackupSchedules, "db"), "True")
	h.AtRest()
}

func TestSnapshotsThatWereNotCutUnderTheLockCountForNothing(t *testing.T) {
	for name, c := range map[string]struct {
		harm  func(h *hooked)
		cause string
	}{
		"its pod ends":              {func(h *hooked) { h.setReady(0) }, "ended before the backup was cut"},
		"its Job is deleted":        {func(h *hooked) { h.Run("delete", "job", h.job("during")) }, "was deleted"},
		"Upkeep is away for an age": {func(h *hooked) { h.now = h.now.Add(10 * time.Minute) }, "passed its timeout of 5m"},
		"the hooks are edited": {
			func(h *hooked) { h.Patch(h.Ref(policy.BackupSchedules, "db"), "spec: {hooks: {timeout: 6m}}") }, "were edited",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := withHooks(t, allHooks+", retries: 1")
			h.after(0)
			h.lock()
			h.setSnapshots(slot(2), cut+", readyToUse: true", "a", "b")
			h.after(time.Second) // the lock still looks held
			c.harm(h)
			h.after(time.Second)
			h.awaitAfter()
			h.Equal("outcomes", h.outcomes(), "Failed Failed")
			h.Contains(h.backedUp(), "False BackupFailed", c.cause)
			h.after(time.Minute)
			h.Equal("the hooks while after runs", h.running(), "[after]")

			h.finish("after", complete)
			h.lock()
			h.Equal("snapshots after a retry, which takes both again", len(h.Names(snapshots)), 4)
		})
	}
}

func TestOneSnapshotThatFailsTakesTheOthersOfItsAttemptAlong(t *testing.T) {
	h := withHooks(t, `hooks: {after: `+hookJob+`}, timeout: 10m`)
	h.after(0)
	h.setSnapshots(slot(2), cut+", readyToUse: true", "a")
	h.setSnapshots(slot(2), cut, "b")
	h.after(time.Second)
	h.finish("after", complete)
	h.after(11 * time.Minute)
	h.Equal("outcomes", h.outcomes(), "Failed TimedOut")
}

func TestASnapshotIsNoSuccessOnceTheRecordOfItsLockIsLost(t *testing.T) {
	h := withHooks(t, allHooks)
	h.after(0)
	h.lock()
	h.setSnapshots(slot(2), cut+", readyToUse: true", "a", "b")
	h.SetStatus(policy.BackupSchedules, "db", "run: null, hooks: null")
	h.after(time.Second)
	h.Equal("outcomes", h.outcomes(), "")
	h.Contains(fmt.Sprint(backupStatus(h.Rig).Warnings), "has no known outcome")
}

func TestAfterRunsIfBeforeFailsAndItsOwnFailureShows(t *testing.T) {
	h := withHooks(t, allHooks)
	h.after(0)
	h.finish("before", batchv1.JobFailed)
	h.Equal("the hooks", h.running(), "[after]")
	h.Contains(h.backedUp(), "False", "hook before failed")
	h.finish("after", batchv1.JobFailed)
	h.Contains(h.Ready(policy.BackupSchedules, "db"), "False HookFailed", "hook after failed")
	h.Equal("what is left", slices.Concat(h.Names(kube.Jobs), h.Names(snapshots)), "[]")
	h.AtRest()

	h.after(time.Hour)
	h.finish("before", batchv1.JobFailed)
	h.Contains(h.Ready(policy.BackupSchedules, "db"), "False HookFailed")
	h.finish("after", complete)
	h.Contains(h.Ready(policy.BackupSchedules, "db"), "True")
}

func TestAHookThatCannotBeCreatedFailsOnlyItsOwnAttempt(t *testing.T) {
	const invalid = `{template: {spec: {restartPolicy: Never}}}`
	for name, c := range map[string]struct{ hooks, quota, cause string }{
		"before is invalid": {hooks: "before: " + invalid + ", after: " + hookJob, cause: "containers: Required value"},
		"after is invalid":  {hooks: "before: " + hookJob + ", after: " + invalid, cause: `-after" is invalid`},
		"over a quota":      {hooks: "during: " + hookJob, quota: `{count/jobs.batch: "0"}`, cause: "exceeded quota"},
	} {
		t.Run(name, func(t *testing.T) {
			h := withHooks(t, "hooks: {"+c.hooks+"}, retention: {keepLast: 1, notice: 0s}")
			if c.quota != "" {
				quotas := kube.Resource{Version: "v1", Kind: "ResourceQuota", Plural: "resourcequotas"}
				h.Object(quotas, "none", "", "hard: "+c.quota)
				h.SetStatus(quotas, "none", "hard: %s, used: %[1]s", c.quota)
				h.Eventually("whether the quota counts", func() any {
					return h.Try(h.Config, "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: "+hookJob+"}", "All") != nil
				}, true)
			}
			h.Policy("BackupSchedule", "other", hourly+ofTwoPVCs+"template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}")
			h.after(0)
			h.Contains(h.backedUp(), "False BackupFailed", c.cause)
			h.Equal("Jobs", h.Names(kube.Jobs), "[]")
			h.Equal("snapshots", h.Names(snapshots), "[other-21010103t020000-a other-21010103t020000-b]")
			h.AtRest()
		})
	}
}

func TestARefusedSnapshotEndsTheLockAtOnce(t *testing.T) {
	h := withHooks(t, allHooks)
	h.after(0)
	h.Refuse(http.MethodPost, "/volumesnapshots")
	h.lock()
	h.awaitAfter()
	h.Contains(h.backedUp(), "False", "creating VolumeSnapshot")
}

func TestHooksSurviveACrashAtEachWrite(t *testing.T) {
	for writes := range 4 {
		h := withHooks(t, allHooks)
		var created sync.Map
		h.Webhook("jobs", countCreations(&created))
		h.Eventually("the run and its hooks", func() any {
			h.AtTime(h.now).Crash(writes)
			h.after(31 * time.Second) // a claim that the crash has left has run out by then
			hooks := backupStatus(h.Rig).Hooks
			switch running := h.running(); {
			case hooks.Phase == v1alpha1.HooksBefore && len(running) == 1, hooks.Phase == v1alpha1.HooksAfter && len(running) == 1:
				h.Finish(h.job(running[0]), complete, h.now)
			case hooks.Phase == v1alpha1.HooksLocking && len(running) == 2:
				h.setReady(1)
			case hooks.Phase == v1alpha1.HooksBackingUp && len(h.Names(snapshots)) == 2:
				h.setSnapshots(slot(2), cut+", readyToUse: true", "a", "b")
			case hooks.Phase == v1alpha1.HooksReleasing:
				h.now = h.now.Add(-31 * time.Second) // the garbage collector goes by the real clock
			}
			return fmt.Sprint(backupStatus(h.Rig).Run.Phase, " ", hooks.Phase)
		}, "Succeeded Ended")
		h.Equal("Jobs that are left", h.running(), "[]")
		for _, hook := range []string{"before", "during", "after"} {
			count, _ := created.Load(h.job(hook))
			h.Equal("how often "+hook+" was created", count, 1)
		}
	}
}

func countCreations(counts *sync.Map) harness.Review {
	return func(_ context.Context, request *admissionv1.AdmissionRequest) *metav1.Status {
		if request.Operation == admissionv1.Create && !*request.DryRun {
			count, _ := counts.LoadOrStore(request.Name, 0)
			counts.Store(request.Name, count.(int)+1)
		}
		return nil
	}
}

func TestAHookGivesItsOwnScheduleNoSlot(t *testing.T) {
	h := &hooked{Rig: backingUp(t), now: day("Mon 02:00")}
	addBoundClaims(h.Bed, "a")
	h.Policy("BackupSchedule", "db", ofTwoPVCs+`afterJob: {selector: {}}, hooks: {before: `+hookJob+`},
  template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}`)
	h.FinishedJob("load", complete, h.now)
	h.after(time.Minute)
	h.finish("before", complete)
	h.setSnapshots(slot(2), "readyToUse: true", "a")
	h.after(time.Minute)
	h.Equal("the last slot", backupStatus(h.Rig).LastScheduleTime.UTC(), day("Mon 02:00"))
	h.Equal("whether another is waiting", backupStatus(h.Rig).NextSlot != nil, false)
	h.Equal("whether a hook is left", strings.Contains(fmt.Sprint(h.Names(kube.Jobs)), "hook-"), false)
}

func TestASuccessUnderHooksOutlivesVelerosSync(t *testing.T) {
	h := &hooked{Rig: backingUp(t), now: day("Mon 02:00")}
	applyHourlyBackup(h.Rig, veleroBackups, "", `hooks: {before: `+hookJob+`}`)
	for _, hour := range []int{2, 3} {
		h.now = day(fmt.Sprintf("Mon %02d:00", hour))
		h.after(0)
		h.finish("before", complete)
		setStatus(h.Rig, veleroBackups, slot(hour), "phase: Completed")
		h.after(time.Second)
		h.after(time.Second)
	}
	resync(h.Rig, slot(2))
	h.after(time.Second)
	h.Equal("its outcome", harness.Get[kube.Metadata](h.Bed, veleroBackups, slot(2)).Labels[v1alpha1.LabelOutcome], v1alpha1.OutcomeSucceeded)
}
