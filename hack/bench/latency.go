package main

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// measureLateness resizes one Deployment every second, and measures how long after its slot each resize is seen.
func (b *bench) measureLateness() {
	const slots = 100
	const everySecond = `{name: down, schedule: "*/2 * * * * *", replicas: 0}, ` +
		`{name: up, schedule: "1-59/2 * * * * *", restore: true}`
	upkeep, _ := b.startFunction("scale")
	b.must(b.create(kube.Deployments, deploymentYAML, "web"))
	b.must(b.create(policy.ScaleSchedules, scaleScheduleYAML, "web", everySecond))

	// The first resize is not measured, because its slot has passed before the first ping.
	resizes := b.watchChanges(kube.Deployments, watch.Modified, slots+1)
	stopPinging := b.keepPinging(upkeep, 0)
	defer stopPinging()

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
	b.printRow(fmt.Sprintf("one slot, %d times", len(lateness)), "lateness", "least %s, median %s, p99 **%s**",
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
