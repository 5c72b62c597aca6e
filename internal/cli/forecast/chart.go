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
	cell    = 30 * time.Minute
	maxDays = 35
)

var bars = []rune("▁▂▃▄▅▆▇█")

// writeCharts draws a row for each day. Targets whose sizes run alike share a chart.
func (f *Forecast) writeCharts(out *terminal.Writer) {
	var charts []string
	targets := map[string][]string{}
	for _, t := range slices.SortedFunc(slices.Values(f.Tracks), func(a, b Track) int { return cmp.Compare(a.Target, b.Target) }) {
		chart := f.chart(t)
		if targets[chart] == nil {
			charts = append(charts, chart)
		}
		targets[chart] = append(targets[chart], t.Target)
	}
	for _, chart := range charts {
		out.Line("")
		out.Styled(terminal.Bold, "%s", wording.FirstFew(targets[chart], ", "))
		for row := range strings.SplitSeq(chart, "\n") {
			out.Line("  %s", strings.TrimRight(row, " "))
		}
	}
}

func (f *Forecast) chart(t Track) string {
	glyphs, legend := levels(t.Points)
	rows, days := []string{"            0h    3h    6h    9h    12h   15h   18h   21h"}, f.days(t.Zone)
	for _, day := range days[:min(len(days), maxDays)] {
		row, midnight := []rune(day.Format(dayLayout)+"  "), time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, time.UTC)
		for end := cell; end <= duration.Day; end += cell {
			from, to := schedule.Instant(midnight.Add(end-cell), t.Zone), schedule.Instant(midnight.Add(end), t.Zone)
			next, _ := slices.BinarySearchFunc(t.Points, to, func(p Point, at time.Time) int { return p.Time.Compare(at) })
			// A cell shows the size at its end, or one that came and went within it.
			if next > 2 && !t.Points[next-2].Time.Before(from) {
				next--
			}
			if next == 0 || !to.After(f.From) || !from.Before(f.Until) {
				row = append(row, ' ')
			} else {
				row = append(row, glyphs[t.Points[next-1].Label])
			}
		}
		rows = append(rows, string(row))
	}
	if len(days) > maxDays {
		rows = append(rows, fmt.Sprintf("and %s more", wording.Count(len(days)-maxDays, "day")))
	}
	return strings.Join(append(rows, "            "+legend), "\n")
}

// levels gives each size a glyph: taller for larger, and where there are few enough, one of its own.
func levels(points []Point) (glyphs map[string]rune, legend string) {
	sizes := slices.SortedFunc(slices.Values(points), func(a, b Point) int { return cmp.Or(cmp.Compare(a.Height, b.Height), cmp.Compare(a.Label, b.Label)) })
	sizes = slices.CompactFunc(sizes, func(a, b Point) bool { return a.Label == b.Label })
	glyphs = map[string]rune{}
	var entries []string
	for i, size := range sizes {
		switch first := slices.IndexFunc(sizes, func(p Point) bool { return p.Height > 0 }); size.Height {
		case Unknown:
			glyphs[size.Label] = '▒'
		case 0:
			glyphs[size.Label] = '·'
		default:
			glyphs[size.Label] = bars[max((i-first+1)*len(bars)/(len(sizes)-first)-1, 0)]
		}
		entries = append(entries, fmt.Sprintf("%c %s", glyphs[size.Label], size.Label))
	}
	return glyphs, strings.Join(entries, "   ")
}
