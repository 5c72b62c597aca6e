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
	"upkeep.dev/upkeep/internal/testbed"
)

const (
	job = `{metadata: {name: %s}, spec: {ttlSecondsAfterFinished: 60, template: {spec: {restartPolicy: Never, containers: [{name: main, image: busybox}]}}}}`
	// throttledFor is how long the TTL controller is watched as shipped, at which pace it would need most of an hour.
	throttledFor = 30 * time.Second
)

func (b *bench) expiredJobs(n int) (wait func(time.Duration) []change) {
	status := json.RawMessage(fmt.Sprintf(`{"status": {"startTime": %q, "completionTime": %[1]q, "succeeded": 1, "conditions": [
  {"type": "SuccessCriteriaMet", "status": "True", "lastTransitionTime": %[1]q}, {"type": "Complete", "status": "True", "lastTransitionTime": %[1]q}]}}`, chore.Stamp(time.Now().Add(-time.Hour))))
	b.each(n, func(name string) error {
		return cmp.Or(b.create(kube.Jobs, job, name), b.Kube.Patch(b.ctx, kube.Jobs.Ref(metav1.NamespaceDefault, name).Sub("status"), status, nil))
	})
	return b.watch(kube.Jobs, watch.Deleted, n)
}

func (b *bench) deletions(n, rounds int, withController bool) {
	work := fmt.Sprintf("%d expired Jobs", n)
	u, bare := b.serve("cleanup")
	b.must(b.create(kube.CleanupPolicies, `{metadata: {name: ttl}, spec: {succeeded: {ttl: 1m}}}`))
	var ours, theirs []time.Duration
	var requests int
	for range rounds {
		wait := b.expiredJobs(n)
		requests, _ = b.requests(func() {
			start := time.Now()
			defer b.ping(u, 5*time.Second)()
			ours = append(ours, b.timeTo(n, start, wait))
		})

		wait, start := b.expiredJobs(n), time.Now()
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

// ttlController is timed from its first deletion, so that its start and its list cost it nothing.
func (b *bench) ttlController(work string, n int) {
	const controllers = "ttl-after-finished-controller,garbage-collector-controller" // it deletes in the foreground
	defer b.StopControllers()
	wait := b.expiredJobs(n)
	b.must(b.StartControllers(b.ctx, controllers, "--kube-api-qps=100000", "--kube-api-burst=100000"))
	changes := wait(10 * time.Minute)
	if len(changes) < n {
		b.must(fmt.Errorf("the TTL controller deleted %d of %d", len(changes), n))
	}
	lifted := changes[n-1].at.Sub(changes[0].at)

	b.StopControllers()
	wait = b.expiredJobs(min(n, 2000))
	b.must(b.StartControllers(b.ctx, controllers))
	b.row(work, "the TTL controller", "%.2f s with its rate limit lifted; as shipped, %d Jobs in %.0f s", lifted.Seconds(), len(wait(throttledFor)), throttledFor.Seconds())
}

func (b *bench) flood() {
	const events = 10_000
	u, _ := b.serve("cleanup")
	b.must(b.create(kube.CleanupPolicies, `{metadata: {name: ttl}, spec: {succeeded: {ttl: 1m}}}`))
	b.must(b.create(kube.Jobs, job, "running"))
	about := func(name string) testbed.Event {
		return testbed.Change("update", "batch/v1", chore.Scope{Kind: kube.Jobs.GroupKind(), Namespace: metav1.NamespaceDefault, Name: name})
	}
	requests, _ := b.requests(func() { b.send(u, about("running")) })
	b.row("an event for an unfinished Job", "requests", "%d", requests)
	for _, objects := range []int{1, events} {
		requests, _ = b.requests(func() {
			b.must(u.Flood(b.ctx, events, 200, func(i int) testbed.Event { return about(fmt.Sprint("job-", i%objects)) }))
		})
		b.row(fmt.Sprintf("%d events about %s, 200 at once", events, chore.Plural(objects, "Job")), "requests; peak memory", "%d; %s", requests, b.peakMemory(u))
	}
}
