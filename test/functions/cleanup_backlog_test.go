package functions

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

func TestCleanupStopsWithinTwoSecondsOfAChangeAndCountsWhatWent(t *testing.T) {
	for name, change := range map[string]func(r *harness.Rig){
		"a suspended policy":     func(r *harness.Rig) { r.Patch(policy.ClusterCleanupPolicies.Ref("", r.NS), `spec: {suspend: true}`) },
		"a deleted policy":       func(r *harness.Rig) { r.Run("delete", "clustercleanuppolicy", r.NS) },
		"a team's own policy":    func(r *harness.Rig) { r.Policy("CleanupPolicy", "ours", `succeeded: {ttl: 30d}`) },
		"a relabelled namespace": func(r *harness.Rig) { r.Run("label", "namespace", r.NS, "tidy-") },
	} {
		t.Run(name, func(t *testing.T) {
			const jobs = 40
			r := cleaning(t)
			r.Run("label", "namespace", r.NS, "tidy="+r.NS)
			r.Policy("ClusterCleanupPolicy", r.NS, `namespaceSelector: {matchLabels: {tidy: %s}}, succeeded: {ttl: 1h}`, r.NS)
			for i := range jobs {
				r.FinishedJob(fmt.Sprint("job-", i), complete, day("Mon 00:00"))
			}
			// The first deletions are held until the change is 2 s old. No other may start after that.
			var changeOnce sync.Once
			var isLate atomic.Bool
			var late atomic.Int32
			r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
				if request.Method == http.MethodDelete {
					if isLate.Load() {
						late.Add(1)
					}
					changeOnce.Do(func() {
						change(r)
						time.Sleep(2 * time.Second)
						isLate.Store(true)
					})
				}
				server.ServeHTTP(w, request)
			})
			r.At("Mon 10:00").Sweep()
			left := len(r.Names(kube.Jobs))
			r.Equal("late deletions", late.Load(), 0)
			r.Equal("whether some Jobs were still to go", left > 0, true)
			if name != "a deleted policy" {
				status := harness.Get[policy.Cleanup](r.Bed, policy.ClusterCleanupPolicies, r.NS).Status
				r.Equal("status.deleted", status.Deleted, jobs-left)
			}
		})
	}
}

func TestNothingIsDeletedByAPolicyThatChangesWhileItsObjectsAreListed(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}`)
	r.FinishedJob("done", complete, day("Mon 00:00"))
	r.Before(http.MethodGet, "/jobs", func() { r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 30d}`) })
	r.At("Mon 10:00").Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "[done]")
}
