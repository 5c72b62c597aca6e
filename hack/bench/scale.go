package main

import (
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	// Each ScaleSchedule targets the Deployment that has its name.
	scaleScheduleYAML = `
metadata: {name: %[1]s}
spec:
  targets: [{apiVersion: apps/v1, kind: Deployment, name: %[1]s}]
  rules: [%[2]s]`

	// morningRule never falls due during a run.
	morningRule = `{"name": "morning", "schedule": "@date 2099-01-01", "restore": true}`

	// perNamespace is how many workloads, or schedules, a namespace has.
	perNamespace = 5
)

// measureSchedules makes n ScaleSchedules, each with its own Deployment, fall due in one second.
func (b *bench) measureSchedules(n, rounds int) {
	deployments := b.spreadOver(n/perNamespace, kube.Deployments, n)
	b.createDeployments(deployments)
	upkeep, bareClient := b.startFunction("scale")
	schedules := b.spreadOver(n/perNamespace, policy.ScaleSchedules, n)
	b.must(kube.Each(b.Kube, schedules, func(ref kube.Ref) error {
		return b.createIn(ref.Namespace, ref.Resource, scaleScheduleYAML, ref.Name, morningRule)
	}))
	work := fmt.Sprintf("%d ScaleSchedules, for Deployments of %s", n, b.sizeOf(deployments[0]))
	b.pingUntilIdle(upkeep)
	b.printRow(work, "peak memory while all are new", "%s", b.peakMemory(upkeep))
	upkeep = b.restart(upkeep)
	b.measureIdleHeartbeat(upkeep, work)
	b.compareResizes(work, upkeep, bareClient, schedules, deployments, rounds)
}

// measureOneSlot gives n Deployments one slot of one ClusterScaleSchedule.
func (b *bench) measureOneSlot(n, rounds int) {
	deployments := b.spreadOver(n/perNamespace, kube.Deployments, n)
	b.createDeployments(deployments)
	upkeep, bareClient := b.startFunction("scale")
	b.must(b.createIn("", policy.ClusterScaleSchedules, `
metadata: {name: all}
spec: {namespaceSelector: {}, targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}], rules: [%s]}`, morningRule))
	work := fmt.Sprintf("one ClusterScaleSchedule, for %d Deployments of %s", n, b.sizeOf(deployments[0]))
	b.compareResizes(work, upkeep, bareClient, []kube.Ref{policy.ClusterScaleSchedules.Ref("", "all")}, deployments, rounds)

	// A slot that has passed puts one of them to sleep again, and awake-until then wakes it.
	first := deployments[0]
	b.must(b.Kube.Patch(b.ctx, first, json.RawMessage(`{"metadata": {"labels": {"upkeep.dev/slot": null}}}`), nil))
	b.pingUntilIdle(upkeep)
	b.kubectl("annotate", "deployment", first.Name, "-n", first.Namespace, "upkeep.dev/awake-until=2099-01-01T00:00:00Z")
	woken := b.watchChanges(kube.Deployments, watch.Modified, 1)
	event := testbed.Change("update", "apps/v1", reconcile.Change{Kind: first.GroupKind(), Namespace: first.Namespace, Name: first.Name})
	b.printRow(work, "an event that wakes one", "%s", b.costOf(upkeep, func() { b.send(upkeep, event) }))
	b.timeToLastChange(woken, time.Now())
}

// compareResizes has Upkeep scale the Deployments down and the bare client scale them up again, in each round.
func (b *bench) compareResizes(work string, upkeep *testbed.Upkeep, bareClient *kube.Client, policies, deployments []kube.Ref, rounds int) {
	watchResizes := func() *changeWatcher { return b.watchChanges(kube.Deployments, watch.Modified, len(deployments)) }
	restore := json.RawMessage(`{"metadata":{"labels":{"upkeep.dev/saved-replicas":null}},"spec":{"replicas":3}}`)
	var upkeepTimes, bareTimes []time.Duration
	var lastCost cost
	for range rounds {
		slot := b.giveSlot(upkeep, policies, func(date string) string {
			return fmt.Sprintf(`{"spec": {"rules": [%s, {"name": "night", "schedule": %q, "replicas": 0}]}}`, morningRule, date)
		})
		var elapsed time.Duration
		elapsed, lastCost = b.timeSlot(upkeep, slot, watchResizes)
		upkeepTimes = append(upkeepTimes, elapsed)

		resizes, start := watchResizes(), time.Now()
		b.must(kube.Each(bareClient, deployments, func(ref kube.Ref) error { return bareClient.Patch(b.ctx, ref, restore, nil) }))
		bareTimes = append(bareTimes, b.timeToLastChange(resizes, start))
	}
	result := formatComparison(upkeepTimes, bareTimes)
	if b.standalone {
		// The watches of `upkeep run` slow the bare client too, so a ratio would flatter Upkeep.
		result = fmt.Sprintf("%.2f s", median(upkeepTimes).Seconds())
	}
	b.printRow(work, "one slot: time to the last resize", "%s", result)
	b.printRow(work, "one slot: all its work", "%s", lastCost)
}

// giveSlot gives the policies the same slot, with the patch for its schedule. It returns when Upkeep has seen that.
func (b *bench) giveSlot(upkeep *testbed.Upkeep, policies []kube.Ref, patchFor func(schedule string) string) time.Time {
	editTime := time.Duration(len(policies)) * 15 * time.Millisecond
	if b.hasAdmission || b.function == "backup" {
		editTime *= 2 // each edit is checked, by admission or by a trial of its template
	}
	start := time.Now()
	b.send(upkeep, testbed.Ping(""))
	// Two more sweeps follow, and a wait for rest after each.
	allowance := editTime + 6*time.Since(start) + 10*time.Second
	slot := time.Now().Add(allowance + alarmLead).Truncate(time.Second).UTC()
	patch := json.RawMessage(patchFor("@date " + slot.Format(time.DateTime)))
	b.must(kube.Each(b.Kube, policies, func(ref kube.Ref) error { return b.Kube.Patch(b.ctx, ref, patch, nil) }))
	b.pingUntilIdle(upkeep)
	return slot
}
