package functions

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

const pickThisNamespace = `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}`

// underOneClusterPolicy returns a second namespace. Both have a Deployment "web", and a policy with that name and spec.
func underOneClusterPolicy(r *harness.Rig, spec string) (other *harness.Bed) {
	other = r.Namespace(r.NS+"-other", map[string]string{"test": r.NS})
	r.Run("label", "namespace", r.NS, "test="+r.NS)
	r.Deployment("web", 3)
	other.Deployment("web", 3)
	r.Policy("ClusterScaleSchedule", r.NS, `namespaceSelector: {matchLabels: {test: %s}}, %s`, r.NS, spec)
	return other
}

func clusterRule(r *harness.Rig, name string) v1alpha1.RuleStatus {
	return harness.Get[policy.Scale](r.Bed, policy.ClusterScaleSchedules, r.NS).Status.Rule(name)
}

const webAtNight = harness.WebTarget + `, rules: [{name: night, schedule: "0 20 * * *", replicas: 0}]`

// requestsWith returns those since the last call that have a text in them.
func requestsWith(r *harness.Rig, text string) []string {
	requests, _ := r.Proxy.Take()
	return slices.DeleteFunc(requests, func(request string) bool { return !strings.Contains(request, text) })
}

func TestWhatWasReadAheadIsListedAgainOnlyWhereItChanged(t *testing.T) {
	for name, c := range map[string]struct {
		change          func(r *harness.Rig)
		refusesWatch    bool
		sizes, relisted string
	}{
		"nothing": {change: func(*harness.Rig) {}, sizes: "0 0", relisted: "[]"},
		"a workload": {
			change: func(r *harness.Rig) { r.Run("label", "deployment", "web", "upkeep.dev/keep=true") },
			sizes:  "3 0", relisted: "[here/horizontalpodautoscalers]",
		},
		"a namespace": {
			change: func(r *harness.Rig) { r.Run("label", "namespace", r.NS, "test-") },
			sizes:  "3 0", relisted: "[here/horizontalpodautoscalers]",
		},
		"the cluster policy": {
			change: func(r *harness.Rig) { r.Patch(policy.ClusterScaleSchedules.Ref("", r.NS), `spec: {suspend: true}`) },
			sizes:  "3 3", relisted: "[]",
		},
		"a watch that is refused": {
			change: func(*harness.Rig) {}, refusesWatch: true, sizes: "0 0", relisted: "[horizontalpodautoscalers]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := scaling(t)
			other := underOneClusterPolicy(r, webAtNight)
			r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
				if c.refusesWatch && request.URL.Query().Has("watch") && strings.HasSuffix(request.URL.Path, "/deployments") {
					testbed.Refuse(w, http.StatusForbidden, metav1.StatusReasonForbidden)
					return
				}
				server.ServeHTTP(w, request)
			})
			q := r.At("Mon 19:59:50").Queue()
			defer q.Close()
			ahead := q.ReadAhead(r.Ctx, reconcile.Everywhere)
			c.change(r)
			time.Sleep(time.Second) // a watch does not say when it has caught up
			r.Proxy.Take()

			r.At("Mon 20:00")
			<-q.Keep(r.Ctx, reconcile.Appointment{Time: day("Mon 20:00")}, ahead).Done
			r.Equal("sizes", fmt.Sprint(r.Replicas("web"), other.Replicas("web")), c.sizes)
			shorten := strings.NewReplacer("GET /apis/autoscaling/v2/", "", "namespaces/"+r.NS, "here")
			r.Equal("lists at the slot", shorten.Replace(fmt.Sprint(requestsWith(r, "/horizontalpodautoscalers"))), c.relisted)
		})
	}
}

func TestAStageThatWaitsReadsNoOtherNamespace(t *testing.T) {
	r := scaling(t)
	other := underOneClusterPolicy(r, `targets: [{apiVersion: apps/v1, kind: Deployment, name: web, stage: 1},
  {apiVersion: apps/v1, kind: Deployment, name: db}],
  rules: [{name: night, schedule: "0 20 * * *", replicas: 0}, {name: day, schedule: "0 8 * * *", restore: true}]`)
	r.Deployment("db", 1)
	for range 2 {
		r.At("Mon 20:00").Sweep()
	}
	r.At("Tue 08:00").Sweep()
	r.Equal("the sizes of web", fmt.Sprint(r.Replicas("web"), other.Replicas("web")), "0 3")
	r.Equal("the outcome", clusterRule(r, "day").Outcome, v1alpha1.RulePending)
	r.Equal("the next appointment", r.Agenda[0], reconcile.Appointment{Time: day("Tue 08:00:03"), Namespace: r.NS})

	r.Proxy.Take()
	r.At("Tue 08:00:03").Ping()
	r.Equal("the agenda", r.Agenda, reconcile.Agenda{{Time: day("Tue 08:00:06"), Namespace: r.NS}})
	requests, _ := r.Proxy.Take()
	requests = slices.DeleteFunc(requests, func(request string) bool { return strings.Contains(request, "/namespaces/"+r.NS+"/") })
	r.Equal("the reads that are not in the namespace", slices.Sorted(slices.Values(requests)),
		"[GET /api/v1/namespaces GET /apis/upkeep.dev/v1alpha1/clusteroverrides GET /apis/upkeep.dev/v1alpha1/clusterscaleschedules]")

	r.Patch(r.Ref(kube.Deployments, "db").Sub("status"), `status: {observedGeneration: 9, replicas: 1, readyReplicas: 1, availableReplicas: 1}`)
	r.At("Tue 08:00:06").Ping()
	r.Equal("the size of web", r.Replicas("web"), 3)
	r.Equal("the sweep for the status", r.Agenda, reconcile.Agenda{{Time: day("Tue 08:00:10")}})
	r.At("Tue 08:00:10").Sweep()
	r.Equal("the outcome", clusterRule(r, "day").Outcome, v1alpha1.RuleApplied)
}

func TestANamespacesPassLeavesAClusterPolicysFailureToASweep(t *testing.T) {
	r := scaling(t)
	underOneClusterPolicy(r, webAtNight)
	r.Refuse(http.MethodPatch, "/deployments/web")
	r.At("Mon 20:00").Ping()
	r.Equal("the agenda", r.Agenda, reconcile.Agenda{{Time: day("Mon 20:00:05")}})
}

func TestTheEndOfAWakeUnderAClusterPolicyTakesOnlyItsNamespace(t *testing.T) {
	r := scaling(t)
	underOneClusterPolicy(r, webAtNight)
	r.At("Mon 20:00").Sweep()
	r.Run("annotate", "deployment", "web", "upkeep.dev/awake-until="+day("Mon 22:00").Format(time.RFC3339))
	r.At("Mon 21:00").Event(kube.Deployments, "web")
	r.Equal("the size while it is awake", r.Replicas("web"), 3)
	r.Equal("the agenda", r.Agenda, reconcile.Agenda{{Time: day("Mon 22:00"), Namespace: r.NS}})

	r.At("Mon 22:00").Ping()
	r.Equal("the size after that", r.Replicas("web"), 0)
	r.Equal("the agenda", r.Agenda, reconcile.Agenda{{Time: day("Tue 20:00"), Namespace: r.NS}})
}

func TestTheEventOfAStatusWriteCostsOneRead(t *testing.T) {
	r := scaling(t)
	underOneClusterPolicy(r, webAtNight)
	r.At("Mon 20:00").Sweep()
	r.Proxy.Take()
	r.Equal("the next look", r.Event(policy.ClusterScaleSchedules, r.NS), day("Tue 20:00"))
	requests, _ := r.Proxy.Take()
	r.Equal("requests", len(requests), 1)
}

func TestAPassThatWasOvertakenKeepsTheNewerCounts(t *testing.T) {
	r := harness.New(t, cluster)
	r.Job("old")
	r.Policy("CleanupPolicy", "age", `resources: [{apiVersion: batch/v1, kind: Job, maxAge: 1h, notice: 1h, namePattern: old}]`)
	other := harness.NewRig(r, cluster.Config, cleanup.New)
	first := harness.NewRig(r, cluster.Config, cleanup.New)
	overtaken := make(chan error, 1)
	first.Before(http.MethodPatch, "/jobs/old", func() {
		_, err := other.At("Mon 10:00").TryPass(r.NS)
		overtaken <- err
	})
	first.At("Mon 10:00").Ping()
	r.Must(<-overtaken)
	status := statusOfCleanup(r, "age")
	r.Equal("announced", status.ByKind[0].Announced, 1)
	r.Equal("whether it has a next time", status.NextTime != nil, true)
}

func TestDeletionsAreCountedOnceWhateverBecomesOfTheStatusWrite(t *testing.T) {
	for name, harm := range map[string]func(r *harness.Rig, w http.ResponseWriter, land func()){
		"its reply is lost": func(_ *harness.Rig, _ http.ResponseWriter, land func()) {
			land()
			panic(http.ErrAbortHandler)
		},
		"it is lost": func(_ *harness.Rig, w http.ResponseWriter, _ func()) {
			testbed.Refuse(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
		},
		"it meets an edit": func(r *harness.Rig, w http.ResponseWriter, _ func()) {
			r.Run("annotate", "cleanuppolicy", "ttl", "note=hello")
			testbed.Refuse(w, http.StatusConflict, metav1.StatusReasonConflict)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := cleaning(t)
			r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}`)
			for i := range 3 {
				r.FinishedJob(fmt.Sprint("job-", i), complete, day("Mon 00:00"))
			}
			var wasHarmed atomic.Bool
			r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
				if request.Method != http.MethodPut || wasHarmed.Swap(true) {
					server.ServeHTTP(w, request)
					return
				}
				harm(r, w, func() { server.ServeHTTP(httptest.NewRecorder(), request) })
			})
			r.At("Mon 10:00").Ping()
			r.Ping()
			r.Equal("status.deleted", statusOfCleanup(r.Bed, "ttl").Deleted, 3)
			r.Contains(r.Ready(policy.CleanupPolicies, "ttl"), "True")
		})
	}
}

func TestABacklogIsCountedWhileItIsStillBeingDeleted(t *testing.T) {
	for kind, reach := range map[kube.Resource]string{policy.CleanupPolicies: "", policy.ClusterCleanupPolicies: pickThisNamespace + ", "} {
		t.Run(kind.Kind, func(t *testing.T) {
			const jobs, atOnce = 33, 32
			r := cleaning(t)
			r.Policy(kind.Kind, r.NS, "%s succeeded: {ttl: 1h}", strings.ReplaceAll(reach, "%s", r.NS))
			for i := range jobs {
				r.FinishedJob(fmt.Sprint("job-", i), complete, day("Mon 00:00"))
			}
			counted := func() any { return harness.Get[policy.Cleanup](r.Bed, kind, r.NS).Status.Deleted }
			var deletions atomic.Int32
			wasCounted := make(chan error, 1)
			r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
				if request.Method == http.MethodDelete && deletions.Add(1) <= atOnce {
					time.Sleep(5100 * time.Millisecond) // longer than a turn
				} else if request.Method == http.MethodDelete {
					wasCounted <- testbed.Poll(r.Ctx, 5*time.Second, func() error { return harness.Want("counted", counted(), atOnce) })
				}
				server.ServeHTTP(w, request)
			})
			r.At("Mon 10:00").Sweep()
			r.Must(<-wasCounted)
			r.Equal("status.deleted", counted(), jobs)
			r.Equal("lists of Jobs and CronJobs", len(requestsWith(r, "GET /apis/batch/v1/")), 2)
			r.Contains(r.Ready(kind, r.NS), "True")
		})
	}
}

func TestOneLookAtThePodsServesManyPVCs(t *testing.T) {
	r := cleaning(t)
	for i := range 40 {
		addClaimWith(r.Bed, fmt.Sprint("data-", i), "")
	}
	r.Policy("CleanupPolicy", "age", `resources: [{apiVersion: v1, kind: PersistentVolumeClaim, maxAge: 1d, maxDeletions: 100}]`)
	r.At("Mon 10:00").Ping()
	r.Proxy.Take()
	start := time.Now()
	r.At("Fri 10:00").Ping()
	seconds := int(time.Since(start).Seconds())
	looks := len(requestsWith(r, "/pods"))
	r.Equal("PVCs", remaining(r.Bed, kube.PVCs, kube.Query{Namespace: r.NS}, ""), "[]")
	// The pass decides by one look. It takes another before the first deletion, and one more in each second.
	r.Equal(fmt.Sprintf("whether %d looks in %d s are few", looks, seconds), looks >= 2 && looks <= 2+seconds, true)
}

func TestTheEventsOfADrillCauseNoConflictWithinAProcess(t *testing.T) {
	r := backingUp(t)
	pvcs := []string{"a", "b", "c", "d"}
	addBoundClaims(r.Bed, pvcs...)
	applyHourlyBackup(r, snapshots, "", `claimSelector: {matchLabels: {app: db}}, drill: {steps: [`+checkStep+`]}`)
	atHour(r, 2).Ping()
	for _, pvc := range pvcs {
		setStatus(r, snapshots, slot(2)+"-"+pvc, "readyToUse: true")
	}
	r.Ping()

	var conflicts atomic.Int32
	r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, request)
		if reply.Code == http.StatusConflict {
			conflicts.Add(1)
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
	q := r.Queue()
	defer q.Close()
	for range pvcs {
		r.Finish(drillRun(r).Name+"-check", complete, day("Mon 00:00"))
		var events sync.WaitGroup
		for range 8 {
			events.Go(func() { <-q.Ping(r.Ctx, r.NS).Done })
		}
		events.Wait()
	}
	r.Contains(verified(r), "True Verified")
	r.Equal("conflicts", conflicts.Load(), 0)
}
