// Command bench measures bin/upkeep beside its baselines on a throwaway control
// plane, and prints the table in docs/performance.md. Arguments pick parts by name, or all.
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
	{"lateness", func(b *bench) { b.measureLateness(1000) }},
	{"scale", func(b *bench) { b.measureSchedules(1000, 3) }},
	{"scale-large", func(b *bench) { b.measureSchedules(10_000, 1) }},
	{"scale-minimal", func(b *bench) {
		b.useMinimalObjectsAsAdministrator()
		b.measureSchedules(1000, 3)
	}},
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
var usualParts = []string{"scale", "scale-minimal", "cleanup", "lateness"}

func main() {
	requested := os.Args[1:]
	if len(requested) == 0 {
		requested = usualParts
	}
	runAll := slices.Contains(requested, "all")
	printHeader()
	for _, part := range parts {
		if runAll || slices.Contains(requested, part.name) {
			onFreshCluster(part.run)
		}
	}
}
