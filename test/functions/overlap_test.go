package functions

import (
	"net/http"
	"testing"
	"time"

	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/harness"
)

// inOneProcess returns a rig whose passes all share one function, and so know of each other's tasks.
func inOneProcess[F reconcile.Function](t *testing.T, account string, build func(reconcile.Env) F) *harness.Rig {
	b := harness.New(t, cluster)
	var built *F
	return harness.NewRig(b, b.Account(account), func(env reconcile.Env) F {
		if built == nil {
			built = new(build(env))
		}
		return *built
	})
}

// planBesideAStuckPass keeps an appointment twice, while the first pass waits for a write. It returns what the second plans first.
func planBesideAStuckPass(r *harness.Rig, a reconcile.Appointment, method, path string) reconcile.Appointment {
	r.Helper()
	isStuck, goOn, ended := make(chan struct{}), make(chan struct{}), make(chan error)
	r.Before(method, path, func() {
		close(isStuck)
		<-goOn
	})
	go func() {
		_, err := r.AtTime(a.Time).TryPass(a.Scope)
		ended <- err
	}()
	<-isStuck
	next, _ := keep(r, a)
	close(goOn)
	r.Must(<-ended)
	return next
}

const pickThisNamespace = `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}`

func TestABusyTargetDelaysNoSlotOfAClusterPolicy(t *testing.T) {
	r := inOneProcess(t, "upkeep-scale", scale.New)
	r.Deployment("web", 3)
	r.Policy("ClusterScaleSchedule", r.NS, pickThisNamespace+`, targets: [{apiVersion: apps/v1, kind: Deployment, name: web}], rules: [
  {name: down, schedule: "0 0 20 * * *", replicas: 0}, {name: up, schedule: "2 0 20 * * *", restore: true}]`, r.NS)
	now := reconcile.Appointment{Time: day("Mon 20:00"), Scope: reconcile.Scope{Name: r.NS}}
	next := planBesideAStuckPass(r, now, http.MethodPatch, "/deployments/web")
	r.Equal("the next appointment", next, reconcile.Appointment{Time: day("Mon 20:00:02")})
}

func TestAPassBesideABacklogWaitsForSomethingOfItsOwn(t *testing.T) {
	for untilNextExpiry, want := range map[time.Duration]time.Duration{3 * time.Second: 3 * time.Second, time.Hour: 15 * time.Second} {
		r := inOneProcess(t, "upkeep-cleanup", cleanup.New)
		r.FinishedJob("old", complete, day("Mon 10:00"))
		r.FinishedJob("new", complete, day("Mon 10:00").Add(untilNextExpiry))
		r.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}`)
		r.At("Mon 10:30").Ping()
		now := reconcile.Appointment{Time: day("Mon 11:00"), Scope: reconcile.Scope{Namespace: r.NS}}
		next := planBesideAStuckPass(r, now, http.MethodDelete, "/jobs/old")
		r.Equal("the wait for the next pass", next.Time.Sub(now.Time), want)
	}
}

func TestANamespacesPingLeavesAClusterPolicysFailureToALaterSweep(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ClusterScaleSchedule", r.NS, pickThisNamespace+`, targets: [{apiVersion: apps/v1, kind: Deployment, name: web}],
  rules: [{name: night, schedule: "0 20 * * *", replicas: 0}]`, r.NS)
	r.Refuse(http.MethodPatch, "/deployments/web")
	r.Equal("the next look", r.At("Mon 20:00").Ping(), day("Mon 20:00:05"))
}

func TestAPassThatWasOvertakenKeepsTheNewerCounts(t *testing.T) {
	r := harness.New(t, cluster)
	r.Job("old")
	r.Policy("CleanupPolicy", "age", `resources: [{apiVersion: batch/v1, kind: Job, maxAge: 1h, notice: 1h, namePattern: old}]`)
	other := harness.NewRig(r, cluster.Config, cleanup.New)
	first := harness.NewRig(r, cluster.Config, cleanup.New)
	overtaken := make(chan error, 1)
	first.Before(http.MethodPatch, "/jobs/old", func() {
		_, err := other.At("Mon 10:00").TryPass(reconcile.Scope{Namespace: r.NS})
		overtaken <- err
	})
	first.At("Mon 10:00").Ping()
	r.Must(<-overtaken)
	status := statusOfCleanup(r, "age")
	r.Equal("announced", status.ByKind[0].Announced, 1)
	r.Equal("whether it has a next time", status.NextTime != nil, true)
}
