package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

func printHeader() {
	fmt.Println("| Work | Measure | Result |")
	fmt.Println("|---|---|---|")
}

func (b *bench) printRow(work, measure, resultFormat string, args ...any) {
	result := fmt.Sprintf(resultFormat, args...)
	fmt.Printf("| %s%s | %s | %s |\n", work, b.variant, measure, result)
}

// quantile uses the nearest rank, so it always returns one of the times.
func quantile(q float64, times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	rank := int(math.Ceil(q * float64(len(sorted))))
	return sorted[max(rank-1, 0)]
}

func median(times []time.Duration) time.Duration {
	return quantile(0.5, times)
}

func formatMilliseconds(d time.Duration) string {
	return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
}

// formatComparison gives both medians and their ratio.
func formatComparison(upkeepTimes, bareTimes []time.Duration) string {
	upkeep := median(upkeepTimes).Seconds()
	bare := median(bareTimes).Seconds()
	return fmt.Sprintf("%.2f s; the bare client %.2f s; **%.2f×**", upkeep, bare, upkeep/bare)
}
