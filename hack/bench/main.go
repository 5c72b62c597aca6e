// Command bench measures bin/upkeep beside its baselines on a throwaway control
// plane, and prints the table in docs/performance.md. Arguments pick parts by name.
package main

import (
	"os"
	"slices"
)

var parts = []struct {
	name string
	run  func(*bench)
}{
	{"start", (*bench).measureStartup},
	{"lateness", (*bench).measureLateness},
	{"scale", func(b *bench) {
		b.measureResizes(scaleOptions{schedules: 1000, rounds: 5})
	}},
	{"scale-run", func(b *bench) {
		b.useStandalone()
		b.measureResizes(scaleOptions{schedules: 1000, rounds: 3})
	}},
	{"environments", func(b *bench) { b.measureEnvironments(200, 3) }},
	{"stages", func(b *bench) {
		b.useStandalone()
		b.measureStages(200, 20)
	}},
	{"cleanup", func(b *bench) {
		b.measureDeletions(cleanupOptions{jobs: 2000, rounds: 3, detailed: true})
	}},
	{"pods", func(b *bench) { b.measurePods(20_000, 1) }},
	{"page", func(b *bench) { b.measurePage(2000) }},
	{"flood", (*bench).measureFlood},
	{"scale-admission", func(b *bench) {
		b.installAdmissionPolicies()
		b.measureResizes(scaleOptions{schedules: 1000, rounds: 5})
	}},
	{"cleanup-admission", func(b *bench) {
		b.installAdmissionPolicies()
		b.measureDeletions(cleanupOptions{jobs: 2000, rounds: 3})
	}},
	{"scale-large", func(b *bench) {
		b.measureResizes(scaleOptions{schedules: 10_000, rounds: 1, detailed: true})
	}},
	{"cleanup-large", func(b *bench) {
		b.measureDeletions(cleanupOptions{jobs: 20_000, rounds: 1, detailed: true})
	}},
}

func main() {
	requested := os.Args[1:]
	runAll := len(requested) == 0
	printHeader()
	for _, part := range parts {
		if runAll || slices.Contains(requested, part.name) {
			onFreshCluster(part.run)
		}
	}
}
