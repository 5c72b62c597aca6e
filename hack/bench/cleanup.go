package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	job = `{metadata: {name: %s}, spec: {ttlSecondsAfterFinished: 60, template: {spec: {restartPolicy: Never, containers: [{name: main, image: busybox}]}}}}`
	// throttledFor is how long the TTL controller is watched as shipped, at which pace it would need most of an hour.
	throttledFor = 30 * time.Second
)

func (b *bench) expiredJobs(n int) {
	status := json.RawMessage(fmt.Sprintf(`{"status": {"startTime": %q, "completionTime": %[1]q, "succeeded": 1, "conditions": [
  {"type": "SuccessCriteriaMet", "status": "True", "lastTransitionTime": %[1]q}, {"type": "Complete", "status": "True", "lastTransitionTime": %[1]q}]}}`, instant.Format(time.Now().Add(-time.Hour))))
	b.each(n, func(name string) error {
		return cmp.Or(b.create(kube.Jobs, job, name), b.Kube.Patch(b.ctx, kube.Jobs.Ref(metav1.NamespaceDefault, name).Sub("status"), status, nil))
	})
}

func (b *bench) deletions(n, rounds int, withController bool) {
	work := fmt.Sprintf("%d expired Jobs", n)
	u, bare := b.serve("cleanup")
	b.must(b.create(policy.CleanupPolicies, `{metadata: {name: ttl}, spec: {succeeded: {ttl: 1m}}}`))
	var ours, theirs []time.Duration
	var requests int
	for range rounds {
		b.expiredJobs(n)
		wait := b.watch(kube.Jobs, watch.Deleted, n)
		requests, _ = b.requests(func() {
			start := time.Now()
			defer b.ping(u, 5*time.Second)()
			ours = append(ours, b.timeTo(n, start, wait))
		})

		b.expiredJobs(n)
		wait, start := b.watch(kube.Jobs, watch.Deleted, n), time.Now()
		jobs := bare.Metadata.Resource(kube.Jobs.GVR()).Namespace(metav1.NamespaceDefault)
		b.each(n, func(name string) error {
			return jobs.Delete(b.ctx, name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
		})
		theirs = append(theirs, b.timeTo(n, start, wait))
	}
	b.row(work, "time to the last deletion", "%s", compare(ours, theirs))
	if withController {
		b.row(work, "requests a deletion; peak memory", "%.3f; %s", float64(requests)/float64(n), b.peakMemory(u))
		b.ttlController(work, n)
	}
}

// ttlController is timed to its advantage: from its first deletion, and without
// the garbage collector's further write that each of its foreground deletions takes.
func (b *bench) ttlController(work string, n int) {
	const controller, spare = "ttl-after-finished-controller", 500
	defer b.StopControllers()
	b.expiredJobs(n + spare)
	wait := b.watch(kube.Jobs, watch.Modified, spare)
	b.must(b.StartControllers(b.ctx, controller))
	shipped := len(wait(throttledFor))
	b.StopControllers()

	wait = b.watch(kube.Jobs, watch.Modified, n)
	b.must(b.StartControllers(b.ctx, controller, "--kube-api-qps=100000", "--kube-api-burst=100000"))
	changes := wait(10 * time.Minute)
	if len(changes) < n {
		b.must(fmt.Errorf("the TTL controller deleted %d of %d", len(changes), n))
	}
	b.row(work, "the TTL controller", "%.2f s with its rate limit lifted; as shipped, %d Jobs in %.0f s", changes[n-1].at.Sub(changes[0].at).Seconds(), shipped, throttledFor.Seconds())
}

func (b *bench) flood() {
	const events, jobs, atOnce = 10_000, 2000, 1000
	u, _ := b.serve("cleanup")
	b.must(b.create(policy.CleanupPolicies, `{metadata: {name: ttl}, spec: {succeeded: {ttl: 1d}}}`))
	b.must(b.create(kube.Jobs, job, "running"))
	b.expiredJobs(jobs) // which that policy has yet to delete
	about := func(name string) testbed.Event {
		return testbed.Change("update", "batch/v1", chore.Scope{Kind: kube.Jobs.GroupKind(), Namespace: metav1.NamespaceDefault, Name: name})
	}
	requests, _ := b.requests(func() { b.send(u, about("running")) })
	b.row("an event for an unfinished Job", "requests", "%d", requests)
	storm := func(what string, event func(int) testbed.Event) {
		requests, _ := b.requests(func() {
			b.must(u.Flood(b.ctx, events, atOnce, event))
			b.send(u, testbed.Ping("")) // which ends after the passes that are left
		})
		b.row(fmt.Sprintf("%d %s, %d at once", events, what, atOnce), "requests; peak memory so far", "%d; %s", requests, b.peakMemory(u))
	}
	storm("events for one finished Job", func(int) testbed.Event { return about("item-0") })
	storm(fmt.Sprintf("events for %d finished Jobs", jobs), func(i int) testbed.Event { return about(fmt.Sprint("item-", i%jobs)) })
	storm("pings, each for another name", func(i int) testbed.Event { return testbed.Ping(fmt.Sprintf(`{"name": "p%d"}`, i)) })
}
