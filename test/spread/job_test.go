package spread

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestAJobRunsAcrossMembersAndIsDeletedWithThem(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 10, completions: 20, ttlSecondsAfterFinished: 9999", `"west": {"weight": 6}, "east": {"weight": 4}`)
	f.Event(kube.Jobs, "job")
	f.Equal("the shares follow the names", [][]string{sizes(f.west), sizes(f.east)}, "[[6/12] [4/8]]")
	f.until("running, 10 active, 0 succeeded")
	f.AtRest()
	f.Contains(f.Ready(policy.MemberClusters, "east"), "True")

	f.west.End("job", succeeded)
	f.until("running, 4 active, 12 succeeded")
	f.Equal("finalizers once recorded, and the TTL", []any{job(f.west).Finalizers, job(f.west).Spec.TTLSecondsAfterFinished}, "[[] <nil>]")
	f.west.Run("delete", "job", "job")
	f.east.End("job", succeeded)
	f.until("Complete, 0 active, 20 succeeded")
	f.Equal("never created again, and nothing to wait for", []any{f.west.Names(kube.Jobs), f.sweep().IsZero()}, "[[] true]")
	f.Run("wait", "--for=condition=Complete", "job/job")

	f.Run("delete", "job", "job", "--wait=false")
	f.untilNothingIsLeft()
}

func TestOneAtATimeRunsInOneMember(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 1, completions: 10", "")
	f.Ping()
	f.Equal("shares", append(sizes(f.east), sizes(f.west)...), "[1/10]")
	for _, member := range []*harness.Bed{f.east, f.west} {
		if len(sizes(member)) > 0 {
			member.End("job", succeeded)
		}
	}
	f.until("Complete, 0 active, 10 succeeded")
}

func TestAFailureStopsTheOthersFirst(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 2, completions: 4", "")
	f.until("running, 2 active, 0 succeeded")
	f.east.End("job", corev1.PodFailed)
	f.until("Failed, 0 active, 0 succeeded")
	f.Contains(f.condition("Failed"), "BackoffLimitExceeded", "in east")
	f.Eventually("pods in the other member", func() any { return f.west.Names(testbed.Pods) }, "[]")
}

func TestSuspensionParallelismAndTheDeadlineFollowTheParent(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 2, completions: 20, activeDeadlineSeconds: 3600", "")
	f.At("Mon 01:00")
	f.until("running, 2 active, 0 succeeded")
	f.Patch(f.Ref(kube.Jobs, "job"), `spec: {parallelism: 6}`)
	f.until("running, 6 active, 0 succeeded")
	f.Patch(f.Ref(kube.Jobs, "job"), `spec: {suspend: true}`)
	f.until("Suspended, 0 active, 0 succeeded")

	f.At("Mon 05:00")
	f.Patch(f.Ref(kube.Jobs, "job"), `spec: {suspend: false}`)
	f.until("running, 6 active, 0 succeeded")
	f.Equal("next", f.At("Mon 05:59:59").Ping(), harness.Day("Mon 06:00"))
	f.At("Mon 06:00")
	f.until("Failed, 0 active, 0 succeeded")
	f.Contains(f.condition("Failed"), "DeadlineExceeded")
}

func TestSharesTakeTurnsWhenParallelismFalls(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 2, completions: 2", `"west": {"weight": 1, "minReplicas": 1}, "east": {"weight": 2, "minReplicas": 1}`)
	f.until("running, 2 active, 0 succeeded")
	f.Patch(f.Ref(kube.Jobs, "job"), `spec: {parallelism: 1}`)
	f.until("running, 1 active, 0 succeeded")
	f.east.End("job", succeeded)
	f.until("running, 1 active, 1 succeeded")
	f.west.End("job", succeeded)
	f.until("Complete, 0 active, 2 succeeded")
}

func TestClocksThatDisagreeDoNotStopAJob(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 2, completions: 2", "")
	f.At("Mon 12:00").Ping() // the members' start times are decades earlier
	f.east.End("job", succeeded)
	f.west.End("job", succeeded)
	f.At("Mon 11:00")
	f.until("Complete, 0 active, 2 succeeded")
	f.Equal("startTime", job(f.Bed).Status.StartTime.UTC(), harness.Day("Mon 12:00"))
}

func TestThePlanSurvivesKubectlReplace(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 2, completions: 4", "")
	f.until("running, 2 active, 0 succeeded")
	parent := job(f.Bed)
	parent.Annotations, parent.Finalizers, parent.Status = nil, nil, batchv1.JobStatus{}
	f.Must(f.Kube.Update(f.Ctx, kube.Jobs.Of(parent), parent))
	f.Equal("writes", f.Writes(func() { f.Ping() }), "[PATCH /apis/batch/v1/namespaces/"+f.NS+"/jobs/job]")

	// Even a parent that goes without its finalizer leaves nothing running.
	f.Patch(kube.Jobs.Of(parent), `metadata: {finalizers: null}`)
	f.Run("delete", "job", "job")
	f.untilNothingIsLeft()
}

func TestAMemberJobThatIsDeletedFailsTheParent(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 2", "")
	f.until("running, 2 active, 0 succeeded")
	f.east.Run("delete", "job", "job", "--wait=false")
	f.until("Failed, 0 active, 0 succeeded")
	f.Contains(f.condition("Failed"), "MemberJobDeleted")
	f.Equal("Jobs in that member", f.east.Names(kube.Jobs), "[]")
}

func TestKilledBetweenAnyTwoWrites(t *testing.T) {
	for allowed, cut := int64(1), true; cut; allowed++ {
		t.Run(fmt.Sprint(allowed), func(t *testing.T) {
			f := newFleet(t)
			var writes, created atomic.Int64
			var dead atomic.Bool
			hook := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				write := testbed.IsWrite(r) && !r.URL.Query().Has("dryRun") && strings.Contains(r.URL.Path, f.NS)
				if write && writes.Add(1) == allowed+1 {
					dead.Store(true)
				}
				if dead.Load() {
					testbed.Refuse(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
					return
				}
				if server.ServeHTTP(w, r); write && r.Method == http.MethodPost {
					created.Add(1)
				}
			}
			for _, p := range []*testbed.Proxy{f.Proxy, f.proxies["east"], f.proxies["west"]} {
				p.SetHook(hook)
			}
			passes := func() {
				for range 3 {
					_, _ = f.Function.Run(f.Ctx, chore.Scope{})
					dead.Store(false)
				}
			}
			f.submit("parallelism: 2, completions: 2", "")
			passes()
			f.east.End("job", succeeded)
			f.west.End("job", succeeded)
			passes()
			f.Equal("succeeded, Jobs created, finalizers", []any{job(f.Bed).Status.Succeeded, created.Load(), job(f.east).Finalizers, job(f.west).Finalizers}, "[2 2 [] []]")
			f.Contains(f.condition("Complete"), "True")
			f.Run("delete", "job", "job", "--wait=false")
			passes()
			f.Equal("Jobs", slices.Concat(f.Names(kube.Jobs), f.east.Names(kube.Jobs), f.west.Names(kube.Jobs)), "[]")
			cut = writes.Load() > allowed
		})
		cut = cut && !t.Failed()
	}
}
