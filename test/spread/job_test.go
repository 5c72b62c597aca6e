package spread

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	function "upkeep.dev/upkeep/functions/spread"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestAJobRunsAcrossMembersAndIsDeletedWithThem(t *testing.T) {
	f := newFixture(t)
	f.submitWithPreferences("parallelism: 10, completions: 20, ttlSecondsAfterFinished: 9999",
		`"west": {"weight": 6}, "east": {"weight": 4}`)
	f.Event(kube.Jobs, "job")
	f.Equal("the share in west", shareSizes(f.west), "[6/12]")
	f.Equal("the share in east", shareSizes(f.east), "[4/8]")
	f.sweepUntil("running, 10 active, 0 succeeded")
	f.AtRest()
	f.Contains(f.Ready(policy.MemberClusters, "east"), "True")

	f.west.End("job", corev1.PodSucceeded)
	f.sweepUntil("running, 4 active, 12 succeeded")
	finishedShare := jobIn(f.west)
	f.Equal("the share's finalizers, once its result is recorded", finishedShare.Finalizers, "[]")
	f.Equal("the share's TTL", finishedShare.Spec.TTLSecondsAfterFinished, nil)
	f.west.Run("delete", "job", "job")
	f.east.End("job", corev1.PodSucceeded)
	f.sweepUntil("Complete, 0 active, 20 succeeded")
	f.Equal("Jobs in west, where the finished share was deleted", f.west.Names(kube.Jobs), "[]")
	f.Equal("whether the function has nothing to wait for", f.sweep().IsZero(), true)
	f.Run("wait", "--for=condition=Complete", "job/job")

	f.Run("delete", "job", "job", "--wait=false")
	f.sweepUntilNothingIsLeft()
}

func TestOneAtATimeRunsInOneMember(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 1, completions: 10")
	f.Ping()
	f.Equal("shares in both members", slices.Concat(shareSizes(f.east), shareSizes(f.west)), "[1/10]")
	for _, member := range []*harness.Bed{f.east, f.west} {
		if len(shareSizes(member)) > 0 {
			member.End("job", corev1.PodSucceeded)
		}
	}
	f.sweepUntil("Complete, 0 active, 10 succeeded")
}

func TestAFailureStopsTheOthersFirst(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 2, completions: 4")
	f.sweepUntil("running, 2 active, 0 succeeded")
	f.east.End("job", corev1.PodFailed)
	f.sweepUntil("Failed, 0 active, 0 succeeded")
	f.Contains(f.parentCondition("Failed"), "BackoffLimitExceeded", "in east")
	f.Eventually("pods in the other member", func() any { return f.west.Names(kube.Pods) }, "[]")
}

func TestSuspensionParallelismAndTheDeadlineFollowTheParent(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 2, completions: 20, activeDeadlineSeconds: 3600")
	f.At("Mon 01:00")
	f.sweepUntil("running, 2 active, 0 succeeded")
	f.Patch(f.Ref(kube.Jobs, "job"), `spec: {parallelism: 6}`)
	f.sweepUntil("running, 6 active, 0 succeeded")
	f.Patch(f.Ref(kube.Jobs, "job"), `spec: {suspend: true}`)
	f.sweepUntil("Suspended, 0 active, 0 succeeded")

	f.At("Mon 05:00")
	f.Patch(f.Ref(kube.Jobs, "job"), `spec: {suspend: false}`)
	f.sweepUntil("running, 6 active, 0 succeeded")
	f.Equal("the next run, at the deadline", f.At("Mon 05:59:59").Ping(), harness.Day("Mon 06:00"))
	f.At("Mon 06:00")
	f.sweepUntil("Failed, 0 active, 0 succeeded")
	f.Contains(f.parentCondition("Failed"), "DeadlineExceeded")
}

func TestSharesTakeTurnsWhenParallelismFalls(t *testing.T) {
	f := newFixture(t)
	f.submitWithPreferences("parallelism: 2, completions: 2",
		`"west": {"weight": 1, "minReplicas": 1}, "east": {"weight": 2, "minReplicas": 1}`)
	f.sweepUntil("running, 2 active, 0 succeeded")
	f.Patch(f.Ref(kube.Jobs, "job"), `spec: {parallelism: 1}`)
	f.sweepUntil("running, 1 active, 0 succeeded")
	f.east.End("job", corev1.PodSucceeded)
	f.sweepUntil("running, 1 active, 1 succeeded")
	f.west.End("job", corev1.PodSucceeded)
	f.sweepUntil("Complete, 0 active, 2 succeeded")
}

func TestClocksThatDisagreeDoNotStopAJob(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 2, completions: 2")
	// The members go by the real clock, so their start times are decades before this.
	f.At("Mon 12:00").Ping()
	f.east.End("job", corev1.PodSucceeded)
	f.west.End("job", corev1.PodSucceeded)
	f.At("Mon 11:00")
	f.sweepUntil("Complete, 0 active, 2 succeeded")
	f.Equal("startTime", f.parent().Status.StartTime.UTC(), harness.Day("Mon 12:00"))
}

func TestThePlanSurvivesKubectlReplace(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 2, completions: 4")
	f.sweepUntil("running, 2 active, 0 succeeded")
	parent := f.parent()
	// kubectl replace drops everything that is not in the user's file.
	parent.Annotations = nil
	parent.Finalizers = nil
	parent.Status = batchv1.JobStatus{}
	f.Must(f.Kube.Update(f.Ctx, kube.Jobs.Of(parent), parent))
	writes := f.Writes(func() { f.Ping() })
	f.Equal("writes", writes, "[PATCH /apis/batch/v1/namespaces/"+f.NS+"/jobs/job]")

	// Even a parent that goes without its finalizer leaves nothing running.
	f.Patch(kube.Jobs.Of(parent), `metadata: {finalizers: null}`)
	f.Run("delete", "job", "job")
	f.sweepUntilNothingIsLeft()
}

func TestAParentThatHasLostItsPlanRunsNothingTwice(t *testing.T) {
	f := newFixture(t)
	f.submitWithPreferences("parallelism: 2, completions: 4", `"east": {"weight": 1}`)
	f.sweepUntil("running, 2 active, 0 succeeded")
	share := jobIn(f.east).UID
	f.Run("annotate", "job/job", "upkeep.dev/job-preferences-")
	f.Run("patch", "job/job", "--subresource=status", "--type=merge", "-p", `{"status": {"conditions": null}}`)
	f.sweep()
	f.sweep()
	f.Equal("Jobs in the other member", f.west.Names(kube.Jobs), "[]")
	f.Equal("the share", jobIn(f.east).UID, share)
	f.Contains(f.parentCondition("upkeep.dev/Spread"), "False", "PlanDamaged", "east", "delete the Job")

	f.Run("delete", "job", "job", "--wait=false")
	f.sweepUntilNothingIsLeft()
}

func TestAMemberJobThatIsDeletedFailsTheParent(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 2")
	f.sweepUntil("running, 2 active, 0 succeeded")
	f.east.Run("delete", "job", "job", "--wait=false")
	f.sweepUntil("Failed, 0 active, 0 succeeded")
	f.Contains(f.parentCondition("Failed"), "MemberJobDeleted")
	f.Equal("Jobs in that member", f.east.Names(kube.Jobs), "[]")
}

// Each subtest lets the function make one more write before it is killed, until it needs no more than that.
func TestKilledBetweenAnyTwoWrites(t *testing.T) {
	for allowedWrites := int64(1); ; allowedWrites++ {
		wasKilled := true
		t.Run(fmt.Sprint(allowedWrites), func(t *testing.T) {
			writes := runJobAndKillAfter(t, allowedWrites)
			wasKilled = writes > allowedWrites
		})
		if !wasKilled || t.Failed() {
			return
		}
	}
}

// runJobAndKillAfter takes a Job from its creation to its deletion, and returns how many writes were attempted.
// To simulate the kill, all three clusters refuse the first write past the limit and the rest of that pass.
func runJobAndKillAfter(t *testing.T, allowedWrites int64) int64 {
	f := newFixture(t)
	var writes, jobsCreated atomic.Int64
	var killed atomic.Bool
	hook := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		isDryRun := r.URL.Query().Has("dryRun")
		inTestNamespace := strings.Contains(r.URL.Path, f.NS)
		isCounted := testbed.IsWrite(r) && !isDryRun && inTestNamespace
		if isCounted {
			number := writes.Add(1)
			if number == allowedWrites+1 {
				killed.Store(true)
			}
		}
		if killed.Load() {
			testbed.Refuse(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
			return
		}
		server.ServeHTTP(w, r)
		if isCounted && r.Method == http.MethodPost {
			jobsCreated.Add(1)
		}
	}
	f.Proxy.SetHook(hook)
	f.memberProxies["east"].SetHook(hook)
	f.memberProxies["west"].SetHook(hook)
	runThreePasses := func() {
		for range 3 {
			_, _ = f.TryPass(reconcile.Everywhere)
			killed.Store(false)
		}
	}

	f.submit("parallelism: 2, completions: 2")
	runThreePasses()
	f.east.End("job", corev1.PodSucceeded)
	f.west.End("job", corev1.PodSucceeded)
	runThreePasses()
	f.Equal("succeeded pods", f.parent().Status.Succeeded, 2)
	f.Equal("Jobs created", jobsCreated.Load(), 2)
	f.Equal("finalizers in east", jobIn(f.east).Finalizers, "[]")
	f.Equal("finalizers in west", jobIn(f.west).Finalizers, "[]")
	f.Contains(f.parentCondition("Complete"), "True")

	f.Run("delete", "job", "job", "--wait=false")
	runThreePasses()
	f.Equal("Jobs on the hub", f.Names(kube.Jobs), "[]")
	f.Equal("Jobs in east", f.east.Names(kube.Jobs), "[]")
	f.Equal("Jobs in west", f.west.Names(kube.Jobs), "[]")
	return writes.Load()
}

func TestASlowPassPutsNoOlderSpecOverANewer(t *testing.T) {
	f := newFixture(t)
	f.submitWithPreferences("parallelism: 2, completions: 20", `"east": {"weight": 1}`)
	f.sweepUntil("running, 2 active, 0 succeeded")

	// The slow pass has read the parent, and is about to read the share.
	other := harness.NewRig(f.Bed, f.Account("upkeep-spread"), function.New)
	var hasRun atomic.Bool
	var staleWrites atomic.Int32
	f.memberProxies["east"].SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if strings.HasSuffix(request.URL.Path, "/jobs/job") && !hasRun.Swap(true) {
			f.Patch(f.Ref(kube.Jobs, "job"), `spec: {suspend: true}`)
			other.Ping()
		}
		body, _ := io.ReadAll(request.Body)
		if bytes.Contains(body, []byte(`"suspend":false`)) {
			staleWrites.Add(1)
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		server.ServeHTTP(w, request)
	})
	f.Ping()
	f.Equal("whether the share is suspended", *harness.Get[batchv1.Job](f.east, kube.Jobs, "job").Spec.Suspend, true)
	f.Equal("writes that resumed it", staleWrites.Load(), 0)
}
