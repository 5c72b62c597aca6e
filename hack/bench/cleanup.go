package main

import (
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	// The Job has a TTL of its own, so that Kubernetes' TTL controller can be timed on the same Jobs.
	jobYAML = `
metadata: {name: %s}
spec:
  ttlSecondsAfterFinished: 60
  template:
    spec: {restartPolicy: Never, containers: [{name: main, image: busybox}]}`

	completeStatusJSON = `{"status": {"startTime": %[1]q, "completionTime": %[1]q, "succeeded": 1, "conditions": [
  {"type": "SuccessCriteriaMet", "status": "True", "lastTransitionTime": %[1]q},
  {"type": "Complete", "status": "True", "lastTransitionTime": %[1]q}]}}`

	cleanupPolicyYAML = `{metadata: {name: ttl}, spec: {succeeded: {ttl: %s}}}`
)

type cleanupOptions struct {
	jobs   int
	rounds int
	// detailed adds the requests, the peak memory, and the times of Kubernetes' TTL controller.
	detailed bool
}

// measureDeletions has Upkeep and the bare client take turns at deleting many expired Jobs.
func (b *bench) measureDeletions(options cleanupOptions) {
	n := options.jobs
	upkeep, bareClient := b.startFunction("cleanup")
	b.must(b.create(policy.CleanupPolicies, cleanupPolicyYAML, "1m"))

	var upkeepTimes, bareTimes []time.Duration
	var lastRoundRequests int
	for range options.rounds {
		elapsed, requests := b.timeUpkeepDeletions(upkeep, n)
		upkeepTimes = append(upkeepTimes, elapsed)
		lastRoundRequests = requests.all
		bareTimes = append(bareTimes, b.timeBareDeletions(bareClient, n))
	}
	work := fmt.Sprintf("%d expired Jobs", n)
	b.printRow(work, "time to the last deletion", "%s", formatComparison(upkeepTimes, bareTimes))

	if options.detailed {
		requestsPerDeletion := float64(lastRoundRequests) / float64(n)
		b.printRow(work, "requests a deletion; peak memory", "%.3f; %s", requestsPerDeletion, b.peakMemory(upkeep))
		b.measureTTLController(work, n)
	}
}

// createFinishedJobs creates n Jobs that succeeded an hour ago.
func (b *bench) createFinishedJobs(n int) {
	anHourAgo := instant.Format(time.Now().Add(-time.Hour))
	status := json.RawMessage(fmt.Sprintf(completeStatusJSON, anHourAgo))
	b.forEachItem(n, func(name string) error {
		if err := b.create(kube.Jobs, jobYAML, name); err != nil {
			return err
		}
		return b.Kube.Patch(b.ctx, kube.Jobs.Ref(metav1.NamespaceDefault, name).Sub("status"), status, nil)
	})
}

func (b *bench) timeUpkeepDeletions(upkeep *testbed.Upkeep, n int) (elapsed time.Duration, requests requestCounts) {
	b.createFinishedJobs(n)
	deletions := b.watchChanges(kube.Jobs, watch.Deleted, n)
	requests = b.countRequests(func() {
		start := time.Now()
		stopPinging := b.keepPinging(upkeep, alarmDelay)
		elapsed = b.timeToLastChange(deletions, start)
		stopPinging()
	})
	return elapsed, requests
}

func (b *bench) timeBareDeletions(bareClient *kube.Client, n int) time.Duration {
	b.createFinishedJobs(n)
	deletions := b.watchChanges(kube.Jobs, watch.Deleted, n)
	start := time.Now()
	jobs := bareClient.Metadata.Resource(kube.Jobs.GVR()).Namespace(metav1.NamespaceDefault)
	b.forEachItem(n, func(name string) error {
		options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
		return jobs.Delete(b.ctx, name, options)
	})
	return b.timeToLastChange(deletions, start)
}

// measureTTLController runs Kubernetes' TTL controller twice: as shipped, and with its rate limit lifted.
//
// The timing favours the controller. It starts at the first deletion, and leaves out the further
// write by the garbage collector that each foreground deletion needs. As no garbage
// collector runs, a deletion shows in the watch as a modification.
func (b *bench) measureTTLController(work string, n int) {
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
	b.printRow(work, "the TTL controller", "%.2f s with its rate limit lifted; as shipped, %d Jobs in %.0f s",
		elapsed.Seconds(), len(throttledDeletions), throttledRunTime.Seconds())
}
