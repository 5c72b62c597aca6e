package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	deployment = `{metadata: {name: %s}, spec: {replicas: 3, selector: {matchLabels: {app: a}},
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: main, image: nginx}]}}}}`
	scaleSchedule = `{metadata: {name: %s}, spec: {targets: [{apiVersion: apps/v1, kind: Deployment, name: %[1]s}], rules: [%s]}}`
	lead          = 10 * time.Second
)

// resizes has n policies, each with its own Deployment, fall due in one second. Upkeep and the bare client take turns.
func (b *bench) resizes(n, rounds int) {
	b.each(n, func(name string) error { return b.create(kube.Deployments, deployment, name) })
	u, bare := b.serve("scale")
	const morning = `{"name": "morning", "schedule": "@date 2099-01-01", "restore": true}`
	b.each(n, func(name string) error { return b.create(policy.ScaleSchedules, scaleSchedule, name, morning) })
	var ours, theirs []time.Duration
	for range rounds {
		slot := time.Now().Add(2*lead + time.Duration(n)*12*time.Millisecond).Truncate(time.Second).UTC()
		rules := json.RawMessage(fmt.Sprintf(`{"spec": {"rules": [%s, {"name": "night", "schedule": "@date %s", "replicas": 0}]}}`, morning, slot.Format(time.DateTime)))
		b.each(n, func(name string) error {
			return b.Kube.Patch(b.ctx, policy.ScaleSchedules.Ref(metav1.NamespaceDefault, name), rules, nil)
		})
		if b.untilQuiet(u); time.Until(slot) < lead {
			b.must(errors.New("setting up took so long that it met the slot"))
		}
		time.Sleep(time.Until(slot.Add(-lead)))
		wait, stop := b.watch(kube.Deployments, watch.Modified, n), b.ping(u, 5*time.Second)
		ours = append(ours, b.timeTo(n, slot, wait))
		stop()
		b.untilQuiet(u)

		patch := json.RawMessage(`{"metadata":{"labels":{"upkeep.dev/saved-replicas":null}},"spec":{"replicas":3}}`)
		wait, start := b.watch(kube.Deployments, watch.Modified, n), time.Now()
		b.each(n, func(name string) error {
			return bare.Patch(b.ctx, kube.Deployments.Ref(metav1.NamespaceDefault, name), patch, nil)
		})
		theirs = append(theirs, b.timeTo(n, start, wait))
	}
	result := compare(ours, theirs)
	if b.embedded { // whose watches would slow the bare client too
		result = fmt.Sprintf("%.2f s", quantile(0.5, ours).Seconds())
	}
	b.row(fmt.Sprintf("%d ScaleSchedules due in one second", n), "time to the last resize", "%s", result)
	if rounds == 1 {
		var took time.Duration
		all, writes := b.requests(func() {
			start := time.Now()
			b.send(u, testbed.Ping(""))
			took = time.Since(start)
		})
		b.row(fmt.Sprintf("%d ScaleSchedules with nothing due", n), "one heartbeat", "%d requests, %d writes, %.1f s", all, writes, took.Seconds())
		b.row(fmt.Sprintf("%d ScaleSchedules", n), "peak memory", "%s", b.peakMemory(u))
	}
}

// untilQuiet waits for the statuses and Events, which must not slow the next contender.
func (b *bench) untilQuiet(u *testbed.Upkeep) {
	for writes := 1; writes > 0; {
		_, writes = b.requests(func() { b.send(u, testbed.Ping("")) })
	}
}

func (b *bench) lateness() {
	const slots = 100
	u, _ := b.serve("scale")
	b.must(b.create(kube.Deployments, deployment, "web"))
	b.must(b.create(policy.ScaleSchedules, scaleSchedule, "web", `{name: down, schedule: "*/2 * * * * *", replicas: 0}, {name: up, schedule: "1-59/2 * * * * *", restore: true}`))
	wait := b.watch(kube.Deployments, watch.Modified, slots+1)
	defer b.ping(u, 0)()
	var late []time.Duration
	var last time.Time
	for i, c := range wait(3 * time.Minute) {
		slot, err := time.Parse(v1alpha1.SlotLayout, c.labels[v1alpha1.LabelSlot])
		if b.must(err); i > 0 { // the first slot had passed before any ping
			late = append(late, c.at.Sub(last.Add(time.Second))) // which charges for any slot that was skipped
		}
		last = slot
	}
	b.row(fmt.Sprintf("one slot, %d times", len(late)), "lateness", "least %s, median %s, p99 **%s**", ms(quantile(0, late)), ms(quantile(0.5, late)), ms(quantile(0.99, late)))
}

func (b *bench) startup() {
	var times []time.Duration
	for range 30 {
		start := time.Now()
		u, err := b.StartUpkeep(b.ctx, inRoot("bin/upkeep"), "serve", b.Config)
		b.must(err)
		times = append(times, time.Since(start))
		u.Kill()
	}
	b.row("start, 30 times", "time to ready", "median **%s**, most %s", ms(quantile(0.5, times)), ms(quantile(1, times)))
}
