package main

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/testbed"
)

// measureLateness resizes one Deployment every second, and measures how long after its slot each resize is seen.
// As many others have schedules with nothing due.
func (b *bench) measureLateness(others int) {
	const slots = 100
	const everySecond = `{name: down, schedule: "*/2 * * * * *", replicas: 0}, ` +
		`{name: up, schedule: "1-59/2 * * * * *", restore: true}`
	b.createDeployments(append(b.spreadOver(others/perNamespace, kube.Deployments, others), kube.Deployments.Ref("default", "web")))
	upkeep, _ := b.startFunction("scale")
	b.must(kube.Each(b.Kube, b.spreadOver(others/perNamespace, policy.ScaleSchedules, others), func(ref kube.Ref) error {
		return b.createIn(ref.Namespace, ref.Resource, scaleScheduleYAML, ref.Name, morningRule)
	}))
	b.pingUntilIdle(upkeep)
	b.must(b.create(policy.ScaleSchedules, scaleScheduleYAML, "web", everySecond))

	// The first resize is not measured, because its slot has passed before the first event.
	resizes := b.watchChanges(kube.Deployments, watch.Modified, slots+1)
	b.send(upkeep, testbed.Change("add", v1alpha1.GroupVersion.String(),
		reconcile.Change{Kind: policy.ScaleSchedules.GroupKind(), Namespace: "default", Name: "web"}))
	c := b.costOf(upkeep, func() {
		for end := time.Now().Add((slots + 2) * time.Second); time.Now().Before(end); {
			b.send(upkeep, testbed.Ring("scale"))
		}
		b.kubectl("delete", "scaleschedule", "web") // or Upkeep would never come to rest
	})

	var lateness []time.Duration
	var previousSlot time.Time
	for i, resize := range resizes.wait(3 * time.Minute) {
		slot, err := time.Parse(v1alpha1.SlotLayout, resize.labels[v1alpha1.LabelSlot])
		b.must(err)
		if i > 0 {
			// Counting from the slot that should have come next makes a skipped slot show as lateness.
			dueAt := previousSlot.Add(time.Second)
			lateness = append(lateness, resize.seenAt.Sub(dueAt))
		}
		previousSlot = slot
	}
	work := fmt.Sprintf("a slot every second, %d times, beside %d idle ScaleSchedules", len(lateness), others)
	b.printRow(work, "all its work", "%s", c)
	b.printRow(work, "lateness", "least %s, median %s, p99 **%s**",
		formatMilliseconds(slices.Min(lateness)),
		formatMilliseconds(median(lateness)),
		formatMilliseconds(quantile(0.99, lateness)))
}

func (b *bench) measureStartup() {
	const starts = 30
	var times []time.Duration
	for range starts {
		start := time.Now()
		upkeep, err := b.StartUpkeep(b.ctx, inRoot("bin/upkeep"), "serve", b.Config)
		b.must(err)
		times = append(times, time.Since(start))
		upkeep.Kill()
	}
	b.printRow(fmt.Sprintf("start, %d times", starts), "time to ready", "median **%s**, most %s",
		formatMilliseconds(median(times)),
		formatMilliseconds(slices.Max(times)))
}
