package ui

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	account "upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/savings"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

func (v *view) savings() page {
	days, sinceErr := savings.ParseSince(cmp.Or(v.query.Get("since"), "14d"))
	cpuPrice, cpuErr := savings.ParsePrice(v.query.Get("cpu-price"))
	memoryPrice, memoryErr := savings.ParsePrice(v.query.Get("memory-price"))
	for _, err := range []error{sinceErr, cpuErr, memoryErr} {
		if err != nil {
			v.problems = append(v.problems, err.Error())
		}
	}
	days = cmp.Or(days, 14)
	if cpuErr != nil || memoryErr != nil {
		cpuPrice, memoryPrice = 0, 0 // a total of the other alone would pass for the whole
	}
	scales := filtered(v.status.value.Scales, func(p *policy.Scale) bool { return v.matches(p.Namespace, p.Name) })
	report := savings.New(scales, days, savings.Prices{CPU: cpuPrice, Memory: memoryPrice}, v.now)

	period := "in " + wording.Count(days, "day")
	var tiles g.Group
	for i, figure := range report.Total.Cells() {
		tiles = append(tiles, tile("", "plain", report.Total.Heads()[i], figure, period))
	}
	now := v.freedNow()
	tiles = append(tiles, tile("", "plain", "Freed now", wording.Count(now.Replicas, "replica"),
		fmt.Sprintf("%s cores, %s GiB", savings.Number(now.CPU), savings.Number(now.MemoryGiB))))

	policies, pager := paged(v, report.Policies)
	list := v.emptyOr(v.status.extent(), "No scale policy", v.whyNoSavings())
	if len(policies) > 0 {
		list = h.Div(h.Class("figures"),
			table(append([]string{"Policy"}, report.Total.Heads()...), policies, func(p savings.Policy) []g.Node {
				cells := []g.Node{v.policyName(program.ID{Kind: p.Kind, Namespace: p.Namespace, Name: p.Name})}
				for _, figure := range p.Cells() {
					cells = append(cells, g.Text(figure))
				}
				return cells
			}))
	}
	subtitle := "What the scale policies have freed, less what they have added; " + savings.Caveat + "."
	return page{title: "Savings", subtitle: subtitle, section: "/savings", body: []g.Node{
		g.If(!v.status.at.IsZero(), h.Div(h.Class("tiles"), tiles)),
		card("By day", v.savingsForm(days), v.savingsChart(report)),
		card("By policy", v.filter("Name or namespace"), list, pager),
	}}
}

// freedNow asks the workloads, since a policy's status learns of a wake only at the next heartbeat.
func (v *view) freedNow() v1alpha1.Freed {
	var sum v1alpha1.Freed
	for _, w := range v.status.value.Workloads {
		isWanted := v.matches(w.Ref().Namespace) || slices.ContainsFunc(w.Policies, func(p *rules.Policy) bool { return v.matches(p.Name) })
		if isWanted && (w.HasPolicy || w.MayHaveHiddenPolicy) {
			sum = account.Plus(sum, w.Freed())
		}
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
		return h.Label(g.Text(label),
			h.Input(h.Class("price"), h.Name(name), h.Value(v.query.Get(name)), h.InputMode("decimal"), h.Aria("label", label)))
	}
	var periods []string
	for _, length := range sets.List(sets.New(7, 14, account.KeptDays, days)) {
		periods = append(periods, fmt.Sprint(length, "d"), wording.Count(length, "day"))
	}
	return h.Form(h.Class("filter"), h.Method("get"), v.keep("tz", "q"),
		menu("since", "Period", fmt.Sprint(days, "d"), periods...),
		price("cpu-price", "Price of a CPU hour"),
		price("memory-price", "Price of a GiB hour"),
		h.Button(h.Type("submit"), g.Text("Show")),
	)
}
