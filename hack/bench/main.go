// Command bench measures bin/upkeep beside its baselines on a throwaway control
// plane, and prints the table in docs/performance.md. Arguments pick parts by name, or all.
package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

var parts = []struct {
	name string
	run  func(*bench)
}{
	{"start", (*bench).measureStartup},
	{"lateness", func(b *bench) { b.measureLateness(1000) }},
	{"scale", func(b *bench) { b.measureSchedules(1000, 3) }},
	{"scale-large", func(b *bench) { b.measureSchedules(10_000, 1) }},
	{"scale-minimal", func(b *bench) {
		b.useMinimalObjectsAsAdministrator()
		b.measureSchedules(1000, 3)
	}},
	{"scale-applied", func(b *bench) {
		b.useServerSideApply()
		b.measureSchedules(1000, 1)
	}},
	{"gitops", func(b *bench) { b.measureGitOpsPolicy(1000, 3) }},
	{"scale-run", func(b *bench) {
		b.useStandalone()
		b.measureSchedules(1000, 1)
	}},
	{"scale-admission", func(b *bench) {
		b.installAdmissionPolicies()
		b.measureSchedules(1000, 1)
	}},
	{"slot", func(b *bench) { b.measureOneSlot(1000, 3) }},
	{"slot-large", func(b *bench) { b.measureOneSlot(10_000, 1) }},
	{"environments", func(b *bench) { b.measureEnvironments(200, 3) }},
	{"stages", func(b *bench) {
		b.useStandalone()
		b.measureStages(200, 20)
	}},
	{"backup", func(b *bench) { b.measureBackups(100, 3) }},
	{"backup-large", func(b *bench) { b.measureBackups(1000, 3) }},
	{"backup-cluster", func(b *bench) { b.measureClusterBackups(1000, 3) }},
	{"coverage", func(b *bench) { b.measureCoverage(10_000) }},
	{"cleanup", func(b *bench) { b.measureDeletions(2000, 3) }},
	{"cleanup-large", func(b *bench) { b.measureDeletions(20_000, 1) }},
	{"cleanup-admission", func(b *bench) {
		b.installAdmissionPolicies()
		b.measureDeletions(2000, 1)
	}},
	{"ttl-controller", func(b *bench) { b.measureTTLController(2000) }},
	{"pods", func(b *bench) { b.measurePods(20_000, 1) }},
	{"page", func(b *bench) { b.measurePage(2000) }},
	{"flood", (*bench).measureFlood},
}

// usualParts leave out the largest sizes, and the variants.
var usualParts = []string{"scale", "gitops", "cleanup", "lateness"}

func main() {
	requested := os.Args[1:]
	if len(requested) == 0 {
		requested = usualParts
	}
	var runs []func(*bench)
	for _, part := range parts {
		if slices.Contains(requested, "all") || slices.Contains(requested, part.name) {
			runs = append(runs, part.run)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	printHeader()
	// An install needs a minute to settle, so the next part's control plane idles beside this one's.
	var next *bench
	for i, run := range runs {
		b := next
		if b == nil {
			b = newBench(ctx, nil)
		}
		b.other, next = nil, nil
		if i+1 < len(runs) {
			next = newBench(ctx, b)
			b.other = next
		}
		run(b)
		b.Stop()
	}
}
