package main

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/testbed"
)

// measureFlood counts the requests that events cause when cleanup has nothing to delete.
func (b *bench) measureFlood() {
	const finishedJobs = 2000
	upkeep, _ := b.startFunction("cleanup")
	// With a TTL of a month, the finished Jobs stay for the whole run.
	b.must(b.create(policy.CleanupPolicies, cleanupPolicyYAML, "30d"))
	b.must(b.deploy(kube.Jobs.Ref(metav1.NamespaceDefault, "running"), b.newJob()))
	b.createFinishedJobs(finishedJobs)

	c := b.costOf(upkeep, func() { b.send(upkeep, jobUpdated("running")) })
	b.printRow("an event for an unfinished Job", "requests", "%d", c.requests)

	b.flood(upkeep, "events for one finished Job", func(int) testbed.Event {
		return jobUpdated(itemName(0))
	})
	b.flood(upkeep, fmt.Sprintf("events for %d finished Jobs", finishedJobs), func(i int) testbed.Event {
		return jobUpdated(itemName(i % finishedJobs))
	})
	b.flood(upkeep, "pings, each for another namespace", func(i int) testbed.Event {
		return testbed.Ping(fmt.Sprintf(`{"namespace": "p%d"}`, i))
	})
}

func (b *bench) flood(upkeep *testbed.Upkeep, description string, event func(i int) testbed.Event) {
	const (
		events = 10_000
		atOnce = 1000
	)
	c := b.costOf(upkeep, func() {
		b.must(upkeep.Flood(b.ctx, events, atOnce, event))
		// Some events are answered before their pass has run. This ping ends after those passes, so they are counted.
		b.send(upkeep, testbed.Ping(""))
	})
	work := fmt.Sprintf("%d %s, %d at once", events, description, atOnce)
	b.printRow(work, "all their work", "%s", c)
}

func jobUpdated(name string) testbed.Event {
	job := reconcile.Change{Kind: kube.Jobs.GroupKind(), Namespace: metav1.NamespaceDefault, Name: name}
	return testbed.Change("update", "batch/v1", job)
}
