package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/wording"
)

const (
	// cellLength is the time that one character of a chart stands for.
	cellLength = 30 * time.Minute
	maxDays    = 35

	// chartIndent is as wide as the date that starts each row.
	chartIndent = "            "
	hourAxis    = "0h    3h    6h    9h    12h   15h   18h   21h"
)

var bars = []rune("▁▂▃▄▅▆▇█")

// writeCharts draws each target's size. Targets whose charts would be the same share one.
func (f *Forecast) writeCharts(out *terminal.Writer) {
	tracks := slices.Clone(f.Tracks)
	slices.SortFunc(tracks, func(a, b Track) int { return cmp.Compare(a.Target, b.Target) })

	var charts []string
	targetsByChart := map[string][]string{}
	for _, track := range tracks {
		chart := f.chart(track)
		if targetsByChart[chart] == nil {
			charts = append(charts, chart)
		}
		targetsByChart[chart] = append(targetsByChart[chart], track.Target)
	}
	for _, chart := range charts {
		out.Line("")
		out.Styled(terminal.Bold, "%s", wording.FirstFew(targetsByChart[chart], ", "))
		for row := range strings.SplitSeq(chart, "\n") {
			out.Line("  %s", strings.TrimRight(row, " "))
		}
	}
}

// chart draws the hours, a row for each day, and the legend.
func (f *Forecast) chart(track Track) string {
	symbols, legend := chooseSymbols(track.Points)
	days := f.days(track.Zone)

	rows := []string{chartIndent + hourAxis}
	for _, day := range days[:min(len(days), maxDays)] {
		rows = append(rows, f.chartRow(track, day, symbols))
	}
	if len(days) > maxDays {
		rows = append(rows, fmt.Sprintf("and %s more", wording.Count(len(days)-maxDays, "day")))
	}
	rows = append(rows, chartIndent+legend)
	return strings.Join(rows, "\n")
}

func (f *Forecast) chartRow(track Track, day time.Time, symbols map[string]rune) string {
	row := []rune(day.Format(dayLayout) + "  ")
	midnight := wallMidnight(day)
	for offset := time.Duration(0); offset < duration.Day; offset += cellLength {
		start := schedule.Instant(midnight.Add(offset), track.Zone)
		end := schedule.Instant(midnight.Add(offset+cellLength), track.Zone)
		inPeriod := end.After(f.From) && start.Before(f.Until)
		point, found := pointForCell(track.Points, start, end)
		if inPeriod && found {
			row = append(row, symbols[point.Label])
		} else {
			row = append(row, ' ')
		}
	}
	return string(row)
}

// pointForCell returns the size at the end of a cell. If another size came and went
// within the cell, it returns that one, which would otherwise be drawn nowhere.
func pointForCell(points []Point, start, end time.Time) (_ Point, found bool) {
	countBeforeEnd, _ := slices.BinarySearchFunc(points, end, func(p Point, t time.Time) int {
		return p.Time.Compare(t)
	})
	if countBeforeEnd == 0 {
		return Point{}, false
	}
	last := countBeforeEnd - 1
	previous := last - 1
	// The first point is the size that the target had to begin with, so it did not come within the cell.
	cameAndWent := previous > 0 && !points[previous].Time.Before(start)
	if cameAndWent {
		return points[previous], true
	}
	return points[last], true
}

// chooseSymbols gives each size's label a symbol. Larger sizes get taller bars,
// and where there are few enough sizes, each gets a bar of its own.
func chooseSymbols(points []Point) (symbols map[string]rune, legend string) {
	sizes := slices.SortedFunc(slices.Values(points), func(a, b Point) int {
		return cmp.Or(cmp.Compare(a.Height, b.Height), cmp.Compare(a.Label, b.Label))
	})
	sizes = slices.CompactFunc(sizes, func(a, b Point) bool { return a.Label == b.Label })
	firstBar := slices.IndexFunc(sizes, func(p Point) bool { return p.Height > 0 })

	symbols = map[string]rune{}
	var entries []string
	for i, size := range sizes {
		var symbol rune
		switch size.Height {
		case Unknown:
			symbol = '▒'
		case 0:
			symbol = '·'
		default:
			symbol = bar(i-firstBar+1, len(sizes)-firstBar)
		}
		symbols[size.Label] = symbol
		entries = append(entries, fmt.Sprintf("%c %s", symbol, size.Label))
	}
	return symbols, strings.Join(entries, "   ")
}

// bar spreads the ranks from 1 to count over the bars, so that the largest size has the tallest.
func bar(rank, count int) rune {
	height := max(rank*len(bars)/count, 1)
	return bars[height-1]
}
