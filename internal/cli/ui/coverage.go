package ui

import (
	"context"
	"fmt"
	"slices"

	g "maragu.dev/gomponents"

	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/kube"
)

var coverageTones = map[string]string{
	backups.Verified: "good", backups.BackedUp: "good", backups.Unknown: "warn",
	backups.Stale: "bad", backups.Uncovered: "bad", backups.Excluded: "plain",
}

func (v *view) readCoverage() {
	ctx, cancel := context.WithTimeout(v.request.Context(), longestWait)
	defer cancel()
	v.coverage = v.Server.coverage.get(ctx)
	v.needsCoverage = true
}

// backupCoverage lists first what needs attention.
func (v *view) backupCoverage() page {
	all := filtered(v.coverage.value, func(c backups.Coverage) bool { return v.matches(c.Namespace, c.Name, c.State) })
	lacking := filtered(all, func(c backups.Coverage) bool { return !c.IsInOrder() })
	lines, pager := paged(v, slices.Concat(lacking, filtered(all, backups.Coverage.IsInOrder)))
	list := v.emptyOr(v.coverage.extent(), "No data", "There is no PersistentVolumeClaim, and no CloudNativePG Cluster.")
	subtitle := "Which volumes and databases have a recent backup."
	if len(lines) > 0 {
		list = v.coverageTable(lines)
		subtitle += fmt.Sprintf(" No backup is known for %d of these %d.", len(lacking), len(all))
	}
	return page{title: "Coverage", subtitle: subtitle, section: "/coverage",
		body: []g.Node{card("Data", v.filter("Name, namespace or state"), list, pager)}}
}

func (v *view) coverageTable(lines []backups.Coverage) g.Node {
	return table([]string{"Data", "State", "Schedule", "Last success"}, lines, func(c backups.Coverage) []g.Node {
		name, success := g.Text(c.Name), muted("none")
		if c.Kind == kube.PVCs.Kind {
			name = v.objectLink(kube.PVCs.Ref(c.Namespace, c.Name))
		}
		if c.LastSuccess != nil {
			success = v.relative(*c.LastSuccess)
		}
		state := titled(badge(coverageTones[c.State], c.State), v.inZone(c.Why))
		return []g.Node{titled(name, c.Kind+" in "+c.Namespace), state, g.Text(c.Schedule), success}
	})
}
