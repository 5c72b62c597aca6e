package ui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/internal/cli/overview"
	"upkeep.dev/upkeep/internal/cli/saved"
	"upkeep.dev/upkeep/internal/wording"
)

func (v *view) savings() page {
	days, sinceErr := saved.ParseSince(cmp.Or(v.query.Get("since"), "14d"))
	cpuPrice, cpuErr := saved.ParsePrice(v.query.Get("cpu-price"))
	memoryPrice, memoryErr := saved.ParsePrice(v.query.Get("memory-price"))
	for _, err := range []error{sinceErr, cpuErr, memoryErr} {
		if err != nil {
			v.problems = append(v.problems, err.Error())
		}
	}
	days = cmp.Or(days, 14)
	report := saved.New(v.status.value.Scales, days, saved.Prices{CPU: cpuPrice, Memory: memoryPrice}, v.now)

	period := "in " + wording.Count(days, "day")
	var tiles g.Group
	for i, figure := range report.Total.Cells() {
		tiles = append(tiles, tile("", "plain", report.Total.Heads()[i], figure, period))
	}
	now := v.freedNow()
	tiles = append(tiles, tile("", "plain", "Freed now", wording.Count(now.Replicas, "replica"),
		fmt.Sprintf("%s cores, %s GiB", saved.Number(now.CPU), saved.Number(now.MemoryGiB))))

	policies, pager := paged(v, filtered(report.Policies, func(p saved.Policy) bool { return v.matches(p.Namespace, p.Name) }))
	list := v.emptyOr("No scale policy", v.whyNoSavings())
	if len(policies) > 0 {
		list = h.Div(h.Class("figures"), table(append([]string{"Policy"}, report.Total.Heads()...), policies, func(p saved.Policy) []g.Node {
			cells := []g.Node{v.policyName(overview.ID{Kind: p.Kind, Namespace: p.Namespace, Name: p.Name})}
			for _, figure := range p.Cells() {
				cells = append(cells, g.Text(figure))
			}
			return cells
		}))
	}
	subtitle := "What the scale policies have freed, less what they have added; " + saved.Caveat + "."
	return page{title: "Savings", subtitle: subtitle, section: "/savings", body: []g.Node{
		h.Div(h.Class("tiles"), tiles),
		card("By day", v.savingsForm(days), v.savingsChart(report)),
		card("By policy", v.filter("Name or namespace"), list, pager),
	}}
}

func (v *view) freedNow() v1alpha1.Freed {
	var sum v1alpha1.Freed
	for _, s := range v.status.value.Scales {
		sum = savings.Plus(sum, savings.CurrentOf(s.Status.Savings).Freed)
	}
	return sum
}

func (v *view) whyNoSavings() string {
	if v.cluster.Namespace != "" {
		return "Savings appear once a ScaleSchedule here has resized something. Those of cluster policies are not kept by namespace."
	}
	return "Savings appear once a scale policy has resized something."
}

func (v *view) savingsForm(days int) g.Node {
	price := func(name, label string) g.Node {
		return h.Input(h.Class("price"), h.Name(name), h.Value(v.query.Get(name)), h.InputMode("decimal"),
			h.Placeholder(label), h.Aria("label", label))
	}
	return h.Form(h.Class("filter"), h.Method("get"), v.keep("tz", "q"),
		menu("since", "Period", fmt.Sprint(days, "d"), "7d", "7 days", "14d", "14 days", "35d", "35 days"),
		price("cpu-price", "Price, core-hour"),
		price("memory-price", "Price, GiB-hour"),
		h.Button(h.Type("submit"), g.Text("Show")),
	)
}

// The chart's plot lies between these heights, in pixels.
const (
	chartTop    = 22.0
	chartBottom = 176.0
)

// savingsChart has a bar for each day. It shows CPU, unless the workloads request none.
func (v *view) savingsChart(report *saved.Report) g.Node {
	unit, valueOf := "CPU hours", func(d saved.Day) float64 { return d.CPUHours }
	if !slices.ContainsFunc(report.Days, func(d saved.Day) bool { return d.CPUHours != 0 }) {
		unit, valueOf = "replica-hours", func(d saved.Day) float64 { return d.ReplicaHours }
	}
	var highest, lowest float64
	for _, day := range report.Days {
		highest, lowest = max(highest, valueOf(day)), min(lowest, valueOf(day))
	}
	if highest == lowest {
		return empty("Nothing has been freed yet", v.whyNoSavings())
	}
	heightOf := func(value float64) float64 { return chartTop + (highest-value)/(highest-lowest)*(chartBottom-chartTop) }
	pixels := func(value float64) string { return strconv.FormatFloat(value, 'f', 1, 64) }

	zero := heightOf(0)
	marks := g.Group{shape("line", "baseline", "", "x1", "0", "x2", "100%", "y1", pixels(zero), "y2", pixels(zero))}
	var spoken []string
	width := 1 / float64(len(report.Days))
	labelEvery := (len(report.Days) + 6) / 7
	for i, day := range report.Days {
		date, _ := time.Parse(time.DateOnly, day.Date) // the report has written it
		value, top := valueOf(day), heightOf(valueOf(day))
		class := "freed"
		if value < 0 {
			class = "added"
		}
		if isToday := i == len(report.Days)-1; isToday {
			class += " partial"
		}
		text := fmt.Sprintf("%s: %s %s", date.Format("Mon 2 Jan"), saved.Number(value), unit)
		spoken = append(spoken, text)
		left, middle := percent((float64(i)+0.15)*width), percent((float64(i)+0.5)*width)
		marks = append(marks,
			shape("rect", class, text, "x", left, "width", percent(0.7*width), "y", pixels(min(top, zero)), "height", pixels(math.Abs(top-zero)), "rx", "3"),
			g.If(value != 0 && len(report.Days) <= 14, label("figure wide", middle, pixels(min(top, zero)-6), saved.Number(value))),
			g.If(value == highest && len(report.Days) > 14, label("figure wide", middle, pixels(top-6), saved.Number(value))),
			g.If(value == highest, label("figure narrow", middle, pixels(top-6), saved.Number(value))),
			g.If((len(report.Days)-1-i)%labelEvery == labelEvery/2, label("day", middle, "196", date.Format("2 Jan"))),
		)
	}
	return h.Figure(
		h.SVG(h.Class("chart"), h.Role("img"), h.Aria("label", strings.Join(spoken, "; ")), marks),
		h.FigCaption(g.Text("The "+unit+" freed on each day in UTC. Today is not over.")),
	)
}
