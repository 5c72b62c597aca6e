package ui

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/internal/cli/savings"
)

// The chart's plot lies between these heights, in pixels.
const (
	chartTop    = 22.0
	chartBottom = 176.0
)

// mostFigures is the most bars that have room for a figure each. With more, only the highest has one.
const mostFigures = 14

// savingsChart has a bar for each day. It shows CPU, unless the workloads request none.
func (v *view) savingsChart(report *savings.Report) g.Node {
	unit := "CPU hours"
	hasCPU := slices.ContainsFunc(report.Days, func(d savings.Day) bool { return d.CPUHours != 0 })
	var values []float64
	for _, day := range report.Days {
		value := day.CPUHours
		if !hasCPU {
			unit, value = "replica-hours", day.ReplicaHours
		}
		values = append(values, value)
	}
	highest, lowest := max(slices.Max(values), 0), min(slices.Min(values), 0)
	if v.status.at.IsZero() {
		return notKnown()
	}
	if highest == lowest {
		return empty("Nothing has been freed yet", v.whyNoSavings())
	}
	heightOf := func(value float64) float64 { return chartTop + (highest-value)/(highest-lowest)*(chartBottom-chartTop) }

	zero := heightOf(0)
	marks := g.Group{shape("line", "baseline", "", "x1", "0", "x2", "100%", "y1", pixels(zero), "y2", pixels(zero))}
	var spoken []string
	width := 1 / float64(len(values))
	dateEvery := (len(values) + 6) / 7
	for i, value := range values {
		date := report.From.AddDate(0, 0, i)
		text := fmt.Sprintf("%s: %s %s", date.Format("Mon 2 Jan"), savings.Number(value), unit)
		spoken = append(spoken, text)

		top, height := min(heightOf(value), zero), math.Abs(heightOf(value)-zero)
		left, middle := percent((float64(i)+0.15)*width), percent((float64(i)+0.5)*width)
		marks = append(marks, shape("rect", barClass(value, i == len(values)-1), text,
			"x", left, "width", percent(0.7*width), "y", pixels(top), "height", pixels(height), "rx", "3"))

		if i == slices.Index(values, highest) {
			marks = append(marks, label("figure", middle, pixels(top-6), savings.Number(value)))
		} else if value != 0 && len(values) <= mostFigures {
			marks = append(marks, label("figure wide", middle, pixels(top-6), savings.Number(value)))
		}
		// A narrow screen has every other date.
		switch i % (2 * dateEvery) {
		case dateEvery / 2:
			marks = append(marks, label("day", middle, "196", date.Format("2 Jan")))
		case dateEvery/2 + dateEvery:
			marks = append(marks, label("day wide", middle, "196", date.Format("2 Jan")))
		}
	}
	return h.Figure(
		h.SVG(h.Class("chart"), h.Role("img"), h.Aria("label", strings.Join(spoken, "; ")), marks),
		h.FigCaption(g.Text("The "+unit+" freed on each day in UTC. Today is not over.")),
	)
}

func barClass(value float64, isToday bool) string {
	class := "freed"
	if value < 0 {
		class = "added"
	}
	if isToday {
		class += " partial"
	}
	return class
}

func pixels(value float64) string {
	return strconv.FormatFloat(value, 'f', 1, 64)
}
