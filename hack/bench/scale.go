package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	deploymentYAML = `
metadata: {name: %s}
spec:
  replicas: 3
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec: {containers: [{name: main, image: nginx}]}`

	// Each ScaleSchedule targets the Deployment that has its name.
	scaleScheduleYAML = `
metadata: {name: %[1]s}
spec:
  targets: [{apiVersion: apps/v1, kind: Deployment, name: %[1]s}]
  rules: [%[2]s]`

	// morningRule never falls due during a run.
	morningRule = `{"name": "morning", "schedule": "@date 2099-01-01", "restore": true}`

	// alarmLead is how long before a slot the alarm would ring.
	alarmLead = 10 * time.Second
)

type scaleOptions struct {
	schedules int
	rounds    int
	// detailed adds the cost of a heartbeat with nothing due, and the peak memory.
	detailed bool
}

// measureResizes makes many ScaleSchedules, each with its own Deployment, fall due in one second.
// In each round, Upkeep scales the Deployments down and the bare client scales them up again.
func (b *bench) measureResizes(options scaleOptions) {
	n := options.schedules
	b.forEachItem(n, func(name string) error {
		return b.create(kube.Deployments, deploymentYAML, name)
	})
	upkeep, bareClient := b.startFunction("scale")
	b.forEachItem(n, func(name string) error {
		return b.create(policy.ScaleSchedules, scaleScheduleYAML, name, morningRule)
	})

	var upkeepTimes, bareTimes []time.Duration
	for range options.rounds {
		upkeepTimes = append(upkeepTimes, b.timeUpkeepResizes(upkeep, n))
		bareTimes = append(bareTimes, b.timeBareResizes(bareClient, n))
	}
	result := formatComparison(upkeepTimes, bareTimes)
	if b.standalone {
		// The watches of `upkeep run` slow the bare client too, so a ratio would flatter Upkeep.
		result = fmt.Sprintf("%.2f s", median(upkeepTimes).Seconds())
	}
	b.printRow(fmt.Sprintf("%d ScaleSchedules due in one second", n), "time to the last resize", "%s", result)

	if options.detailed {
		b.measureIdleHeartbeat(upkeep, n)
		b.printRow(fmt.Sprintf("%d ScaleSchedules", n), "peak memory", "%s", b.peakMemory(upkeep))
	}
}

// timeUpkeepResizes gives every ScaleSchedule the same slot, and returns the time from that slot to the last resize.
func (b *bench) timeUpkeepResizes(upkeep *testbed.Upkeep, n int) time.Duration {
	setupAllowance := alarmLead + time.Duration(n)*12*time.Millisecond
	if b.hasAdmission {
		setupAllowance *= 2 // each edit of a policy is checked
	}
	slot := time.Now().Add(setupAllowance + alarmLead).Truncate(time.Second).UTC()
	nightRule := fmt.Sprintf(`{"name": "night", "schedule": "@date %s", "replicas": 0}`, slot.Format(time.DateTime))
	patch := json.RawMessage(fmt.Sprintf(`{"spec": {"rules": [%s, %s]}}`, morningRule, nightRule))
	b.forEachItem(n, func(name string) error {
		return b.Kube.Patch(b.ctx, policy.ScaleSchedules.Ref(metav1.NamespaceDefault, name), patch, nil)
	})
	b.pingUntilIdle(upkeep)
	if time.Until(slot) < alarmLead {
		b.must(errors.New("setting up took so long that it met the slot"))
	}

	time.Sleep(time.Until(slot.Add(-alarmLead)))
	resizes := b.watchChanges(kube.Deployments, watch.Modified, n)
	stopPinging := b.keepPinging(upkeep, alarmDelay)
	elapsed := b.timeToLastChange(resizes, slot)
	stopPinging()
	b.pingUntilIdle(upkeep)
	return elapsed
}

// timeBareResizes restores every Deployment with one patch, which also prepares the next round.
func (b *bench) timeBareResizes(bareClient *kube.Client, n int) time.Duration {
	patch := json.RawMessage(`{"metadata":{"labels":{"upkeep.dev/saved-replicas":null}},"spec":{"replicas":3}}`)
	resizes := b.watchChanges(kube.Deployments, watch.Modified, n)
	start := time.Now()
	b.forEachItem(n, func(name string) error {
		return bareClient.Patch(b.ctx, kube.Deployments.Ref(metav1.NamespaceDefault, name), patch, nil)
	})
	return b.timeToLastChange(resizes, start)
}

func (b *bench) measureIdleHeartbeat(upkeep *testbed.Upkeep, schedules int) {
	var elapsed time.Duration
	requests := b.countRequests(func() {
		start := time.Now()
		b.send(upkeep, testbed.Ping(""))
		elapsed = time.Since(start)
	})
	b.printRow(fmt.Sprintf("%d ScaleSchedules with nothing due", schedules), "one heartbeat",
		"%d requests, %d writes, %.1f s", requests.all, requests.writes, elapsed.Seconds())
}
