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

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// planner notes what a pass plans, as the host does.
type planner struct {
	mu     sync.Mutex
	agenda reconcile.Agenda
}

func (*planner) Observed()                 {}
func (*planner) Succeeded()                {}
func (*planner) Due(reconcile.Appointment) {}
func (p *planner) Plan(a reconcile.Appointment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.agenda = p.agenda.With(time.Time{}, a)
}

// keep runs the pass for an appointment. It returns the first that this plans, and whether it has listed Jobs.
func keep(r *harness.Rig, a reconcile.Appointment) (next reconcile.Appointment, hasListed bool) {
	r.Helper()
	planned := &planner{}
	defer func(ctx context.Context) { r.Ctx = ctx }(r.Ctx)
	r.Ctx = reconcile.WithProgress(r.Ctx, planned)
	r.Proxy.Take()
	r.AtTime(a.Time).Pass(a.Scope)
	requests, _ := r.Proxy.Take()
	if len(planned.agenda) > 0 {
		next = planned.agenda[0]
	}
	return next, slices.ContainsFunc(requests, func(request string) bool { return strings.HasSuffix(request, "/jobs") })
}

// manyWaitingJobs has one expire each minute from Mon 11:00. It returns the first appointment.
func manyWaitingJobs(t *testing.T, n int, spec string) (*harness.Rig, reconcile.Appointment) {
	t.Helper()
	r := cleaning(t)
	for i := range n {
		r.FinishedJob(fmt.Sprintf("run-%02d", i), complete, day("Mon 10:00").Add(time.Duration(i)*time.Minute))
	}
	r.Policy("CleanupPolicy", "ttl", "%s", spec)
	first, _ := keep(r, reconcile.Appointment{Time: day("Mon 10:50"), Scope: reconcile.Scope{Namespace: r.NS}})
	return r, first
}

func TestEachOfManyJobsExpiresOnTimeWithFewLists(t *testing.T) {
	const jobs = 45
	r, next := manyWaitingJobs(t, jobs, `succeeded: {ttl: 1h}`)
	var listedAt []int
	for i := range jobs {
		r.Equal("the next appointment", next.Time, day("Mon 11:00").Add(time.Duration(i)*time.Minute))
		var hasListed bool
		if next, hasListed = keep(r, next); hasListed {
			listedAt = append(listedAt, i)
		}
		status := statusOfCleanup(r.Bed, "ttl")
		r.Equal("Jobs left", len(r.Names(kube.Jobs)), jobs-i-1)
		r.Equal("waiting and deleted", fmt.Sprint(status.Waiting, status.Deleted), fmt.Sprint(jobs-i-1, i+1))
	}
	// The status names 20, and the last 20 are too few to be worth naming.
	r.Equal("the first expiries that took a list", listedAt[:2], "[19 25]")
	r.Equal("an appointment after the last", next.Time.IsZero(), true)
}

func TestTheStatusOnlySaysWhichJobToLookAt(t *testing.T) {
	for name, change := range map[string]func(r *harness.Rig){
		"marked":   func(r *harness.Rig) { r.Run("label", "job", "run-00", "upkeep.dev/keep=true") },
		"extended": func(r *harness.Rig) { r.Run("annotate", "job", "run-00", "upkeep.dev/expires=2102-01-01") },
		"replaced": func(r *harness.Rig) {
			r.Run("delete", "job", "run-00")
			r.Job("run-00")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, next := manyWaitingJobs(t, 23, `succeeded: {ttl: 1h}`)
			r.Equal("whether only the policy is planned", next.Scope.IsAbout(policy.CleanupPolicies), true)
			change(r)
			next, _ = keep(r, next)
			next, hasListed := keep(r, next)
			r.Equal("whether a list has followed", hasListed, true)
			r.Equal("Jobs", len(r.Names(kube.Jobs)), 23)
			r.Equal("the next appointment", next.Time, day("Mon 11:01"))
		})
	}
}

func TestAJobThatFinishesLaterTakesItsPlaceAmongTheUpcoming(t *testing.T) {
	r, next := manyWaitingJobs(t, 23, `succeeded: {ttl: 1h}, failed: {ttl: 5m}`)
	r.FinishedJob("broken", failed, day("Mon 10:55:30"))
	r.At("Mon 10:55:30").Event(kube.Jobs, "broken")
	next, _ = keep(r, next)
	r.Equal("the next appointment", next.Time, day("Mon 11:00:30"))
	keep(r, next)
	r.Equal("whether it is left", slices.Contains(r.Names(kube.Jobs), "broken"), false)
}

func TestAnUpcomingJobWhoseTTLIsShortenedMovesUp(t *testing.T) {
	r, next := manyWaitingJobs(t, 23, `succeeded: {ttl: 1h}`)
	r.Run("annotate", "job", "run-10", "upkeep.dev/ttl-succeeded=50m30s")
	r.At("Mon 10:55").Event(kube.Jobs, "run-10")
	next, _ = keep(r, next)
	r.Equal("the next appointment", next.Time, day("Mon 11:00:30"))
}

func TestKeepLastNeedsTheOtherJobs(t *testing.T) {
	r, next := manyWaitingJobs(t, 23, `succeeded: {ttl: 1h, keepLast: 1}`)
	_, hasListed := keep(r, next)
	r.Equal("whether it has listed", hasListed, true)
	r.Equal("Jobs", len(r.Names(kube.Jobs)), 22)
}

func TestABackupsEventConcernsOnlyItsSchedule(t *testing.T) {
	r := backingUp(t)
	for _, name := range []string{"db", "files"} {
		r.Policy("BackupSchedule", name, `schedule: "0 2 * * *", %s`, harness.JobTemplate)
	}
	r.At("Mon 02:00").Ping()
	r.At("Tue 02:00")
	r.Run("delete", "jobs", "--all")
	for _, write := range r.Writes(func() { r.Event(kube.Jobs, "db-21010103t020000") }) {
		r.Equal("whether "+write+" is for the other", strings.Contains(write, "files"), false)
	}
	r.Equal("Jobs", r.Names(kube.Jobs), "[db-21010104t020000]")
}

func TestEveryBackupIsMadeBeforeAnyLastStatus(t *testing.T) {
	r := backingUp(t)
	for _, name := range []string{"db", "files"} {
		r.Policy("BackupSchedule", name, `schedule: "0 2 * * *", %s`, harness.JobTemplate)
	}
	r.Before(http.MethodPut, "/files/status", func() { time.Sleep(300 * time.Millisecond) })
	var methods []string
	for _, write := range r.Writes(func() { r.At("Mon 02:00").Ping() }) {
		methods = append(methods, strings.Fields(write)[0])
	}
	r.Equal("the last writes", methods[len(methods)-2:], "[PUT PUT]")
}

func TestPruningDoesNotWaitForOtherSchedulesBackups(t *testing.T) {
	r := backingUp(t)
	for _, name := range []string{"db", "files"} {
		r.Policy("BackupSchedule", name, `schedule: "0 2 * * *", retention: {keepLast: 1, notice: 0s}, %s`, harness.JobTemplate)
	}
	for _, name := range []string{"db-21010101t020000", "db-21010102t020000"} {
		r.FinishedJob(name, complete, day("Mon 00:00"), "labels: {upkeep.dev/schedule: db}")
	}
	// An edit during such a wait could not stop the pruning any more.
	waited := make(chan error, 1)
	r.Before(http.MethodPut, "/files/status", func() {
		waited <- testbed.Poll(r.Ctx, 5*time.Second, func() error {
			return harness.Want("db's backups", r.Names(kube.Jobs), "[db-21010102t020000 db-21010103t020000]")
		})
	})
	r.At("Mon 02:00").Ping()
	r.Must(<-waited)
}

func TestTheEndOfAWakeUnderAClusterPolicyTakesOnlyItsNamespace(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ClusterScaleSchedule", r.NS, `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}},
  targets: [{apiVersion: apps/v1, kind: Deployment, name: web}], rules: [{name: night, schedule: "0 20 * * *", replicas: 0}]`, r.NS)
	r.At("Mon 20:00").Pass(reconcile.Scope{Name: r.NS})
	r.Run("annotate", "deployment", "web", "upkeep.dev/awake-until="+day("Mon 22:00").Format(time.RFC3339))

	event := reconcile.Scope{Kind: kube.Deployments.GroupKind(), Namespace: r.NS, Name: "web"}
	next, _ := keep(r, reconcile.Appointment{Time: day("Mon 21:00"), Scope: event})
	r.Equal("the size while it is awake", r.Replicas("web"), 3)
	r.Equal("the next appointment", next, reconcile.Appointment{Time: day("Mon 22:00"), Scope: reconcile.Scope{Namespace: r.NS}})
	keep(r, next)
	r.Equal("the size after that", r.Replicas("web"), 0)
}
