package main

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	cleanupPolicyYAML = `{metadata: {name: ttl}, spec: {succeeded: {ttl: %s}}}`
	// expiryGap is the time between the ends of two Jobs. It lets one expire by itself.
	expiryGap = time.Minute
)

// measureDeletions has one of n finished Jobs expire. Then Upkeep and the bare client take turns at deleting them all.
func (b *bench) measureDeletions(n, rounds int) {
	upkeep, bareClient := b.startFunction("cleanup")
	var upkeepTimes, bareTimes []time.Duration
	var work string
	var lastCost cost
	for round := range rounds {
		jobs, firstEnd := b.createFinishedJobs(n)
		left := n
		if round == 0 {
			work = fmt.Sprintf("%d finished Jobs of %s", n, b.sizeOf(jobs[0]))
			b.measureOneExpiry(upkeep, work, firstEnd)
			left--
		}
		b.kubectl("patch", "cleanuppolicy", "ttl", "--type=merge", "-p", `{"spec": {"succeeded": {"ttl": "1m"}}}`)
		deletions := b.watchChanges(kube.Jobs, watch.Deleted, left)
		var start time.Time
		lastCost = b.costOf(upkeep, func() {
			start = time.Now()
			b.sendAndFollowAlarm(upkeep, testbed.Ping(""))
		})
		upkeepTimes = append(upkeepTimes, b.timeToLastChange(deletions, start))

		b.createFinishedJobs(n)
		deletions, start = b.watchChanges(kube.Jobs, watch.Deleted, n), time.Now()
		b.must(kube.Each(bareClient, jobs, func(ref kube.Ref) error { return b.deleteWith(bareClient, ref) }))
		bareTimes = append(bareTimes, b.timeToLastChange(deletions, start))
	}
	b.printRow(work, "all expired: time to the last deletion", "%s", formatComparison(upkeepTimes, bareTimes))
	b.printRow(work, "all expired: all its work", "%s", lastCost)
}

// measureOneExpiry creates the policy, with a TTL that ends for the first Job a little later.
func (b *bench) measureOneExpiry(upkeep *testbed.Upkeep, work string, firstEnd time.Time) {
	due := time.Now().Add(3 * alarmLead).Truncate(time.Second)
	b.must(b.create(policy.CleanupPolicies, cleanupPolicyYAML, due.Sub(firstEnd)))
	b.send(upkeep, testbed.Ping(""))
	b.measureIdleHeartbeat(upkeep, work)
	lateness, c := b.timeSlot(upkeep, due, func() *changeWatcher { return b.watchChanges(kube.Jobs, watch.Deleted, 1) })
	b.printRow(work, "one expires", "%s late; %s", formatMilliseconds(lateness), c)
}

// createFinishedJobs creates n Jobs in one namespace, which have succeeded one after another, until an hour ago.
// Each has a TTL of its own, so that Kubernetes' TTL controller can be timed on the same Jobs.
func (b *bench) createFinishedJobs(n int) (jobs []kube.Ref, firstEnd time.Time) {
	firstEnd = time.Now().Add(-time.Hour - time.Duration(n)*expiryGap).Truncate(time.Second)
	ends := map[kube.Ref]time.Time{}
	for i := range n {
		jobs = append(jobs, kube.Jobs.Ref(metav1.NamespaceDefault, itemName(i)))
		ends[jobs[i]] = firstEnd.Add(time.Duration(i) * expiryGap)
	}
	b.must(kube.Each(b.Kube, jobs, func(ref kube.Ref) error {
		job := b.newJob()
		job.Spec.TTLSecondsAfterFinished = new(int32(60))
		return b.createFinishedJob(ref, job, ends[ref])
	}))
	return jobs, firstEnd
}

// measureTTLController runs Kubernetes' TTL controller twice: as shipped, and with its rate limit lifted.
//
// The timing favours the controller. It starts at the first deletion, and leaves out the further
// write by the garbage collector that each foreground deletion needs. As no garbage
// collector runs, a deletion shows in the watch as a modification.
func (b *bench) measureTTLController(n int) {
	const (
		controller = "ttl-after-finished-controller"
		// As shipped, the controller would need most of an hour, so it gets only this long.
		throttledRunTime = 30 * time.Second
		// These extra Jobs are for the throttled run, so that n are still left for the second.
		spareJobs = 500
	)
	defer b.StopControllers()
	b.createFinishedJobs(n + spareJobs)

	watcher := b.watchChanges(kube.Jobs, watch.Modified, spareJobs)
	b.must(b.StartControllers(b.ctx, controller))
	throttledDeletions := watcher.wait(throttledRunTime)
	b.StopControllers()

	watcher = b.watchChanges(kube.Jobs, watch.Modified, n)
	b.must(b.StartControllers(b.ctx, controller, "--kube-api-qps=100000", "--kube-api-burst=100000"))
	deletions := watcher.wait(10 * time.Minute)
	if len(deletions) < n {
		b.must(fmt.Errorf("the TTL controller deleted %d of %d", len(deletions), n))
	}
	elapsed := deletions[n-1].seenAt.Sub(deletions[0].seenAt)
	b.printRow(fmt.Sprintf("%d expired Jobs", n), "the TTL controller", "%.2f s with its rate limit lifted; as shipped, %d Jobs in %.0f s",
		elapsed.Seconds(), len(throttledDeletions), throttledRunTime.Seconds())
}
