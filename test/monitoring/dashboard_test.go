package monitoring

import (
	"fmt"
	"regexp"
	"strings"

	"upkeep.dev/upkeep/test/harness"
)

// A dashboard has the parts of Grafana's JSON that name a metric or a label.
type dashboard struct {
	Templating struct{ List []dashboardVariable }
	Panels     []panel
}

type dashboardVariable struct{ Name, Type, Query string }

type panel struct {
	Title, Type string
	Targets     []struct{ Expr, LegendFormat string }
	// Panels is filled in a row that is collapsed.
	Panels []panel
}

// A dashboardQuery is PromQL, with the labels that Grafana reads from its result.
type dashboardQuery struct {
	expr        string
	shownLabels []string
	// isVariable says that the query fills the menu of a variable, rather than a panel.
	isVariable bool
}

var (
	labelValuesCall = regexp.MustCompile(`^label_values\((.+), *(\w+)\)$`)
	legendLabel     = regexp.MustCompile(`\{\{ *(\w+) *\}\}`)
)

// dashboardQueries returns the queries of all variables and panels, as Grafana sends them for that $namespace.
func dashboardQueries(b *harness.Bed, namespace string) []dashboardQuery {
	b.Helper()
	d := decodeFile[dashboard](b, shipped("dashboard.json"))
	queries := panelQueries(b, d.Panels)
	for _, variable := range d.Templating.List {
		if variable.Type != "query" {
			continue
		}
		call := labelValuesCall.FindStringSubmatch(variable.Query)
		if call == nil {
			b.Fatalf("variable %s: only label_values(metric, label) can be checked", variable.Name)
		}
		queries = append(queries, dashboardQuery{expr: call[1], shownLabels: call[2:], isVariable: true})
	}

	variables := strings.NewReplacer("$namespace", namespace, "$__interval", fmt.Sprintf("%dm", barMinutes))
	for i := range queries {
		queries[i].expr = variables.Replace(queries[i].expr)
	}
	return queries
}

func panelQueries(b *harness.Bed, panels []panel) (queries []dashboardQuery) {
	b.Helper()
	for _, p := range panels {
		if p.Type != "row" && len(p.Targets) == 0 {
			b.Errorf("panel %q has no query", p.Title)
		}
		for _, target := range p.Targets {
			shownLabels := firstGroups(legendLabel, target.LegendFormat)
			queries = append(queries, dashboardQuery{expr: target.Expr, shownLabels: shownLabels})
		}
		queries = append(queries, panelQueries(b, p.Panels)...)
	}
	return queries
}
