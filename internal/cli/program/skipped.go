package program

import (
	"maps"
	"slices"
	"strings"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/wording"
)

// ReportSkipped counts what the files held beside what the command is for, and warns of what seems to be meant for it.
func (p *Program) ReportSkipped(skipped []manifest.Skipped, otherObjects int) {
	counts := map[string]int{}
	for _, document := range skipped {
		counts[document.What]++
		if document.IsOfInterest {
			p.Warn("%s:%d: this %s is skipped, since it is not a whole object; give the output of helm, kustomize or sops to -f -",
				document.File, document.Line, document.What)
		}
	}
	if otherObjects > 0 {
		counts["other object"] = otherObjects
	}
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, wording.Count(counts[what], what))
	}
	if len(parts) > 0 {
		p.Stderr.Line("skipped %s", strings.Join(parts, ", "))
	}
}
