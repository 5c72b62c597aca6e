package install

import (
	"fmt"

	"upkeep.dev/upkeep/internal/kube"
)

// HowToGrant says how to give a function the rights to a further kind.
func HowToGrant(function string, r kube.Resource) string {
	return fmt.Sprintf("add {group: %q, resource: %s} to the chart's %s.kinds, "+
		"or grant it in a ClusterRole with label upkeep.dev/aggregate-to-%[3]s", r.Group, r.Plural, function)
}
