package cli

import (
	"fmt"
	"strings"
	"testing"
)

const anyTarget = `rules: [{name: up, schedule: "@daily", restore: true}], targets: [{apiVersion: apps/v1, kind: Deployment, `

func TestANullInASelectorIsRefused(t *testing.T) {
	places := []struct{ kind, field, spec string }{
		{"ClusterCleanupPolicy", "spec.namespaceSelector", `succeeded: {ttl: 1h}, namespaceSelector: %s`},
		{"CleanupPolicy", "spec.selector", `succeeded: {ttl: 1h}, selector: %s`},
		{"ScaleSchedule", "spec.targets[0].except[0].selector", anyTarget + `selector: {}, except: [{selector: %s}]}]`},
		{"BackupSchedule", "spec.template.spec.orLabelSelectors[0]",
			`schedule: "@daily", template: {apiVersion: velero.io/v1, kind: Backup, spec: {orLabelSelectors: [%s]}}`},
	}
	fieldBySelector := map[string]string{
		`null`:                             "",
		`{matchLabels: }`:                  ".matchLabels",
		`{matchLabels: {env: }}`:           ".matchLabels.env",
		`{matchLabels: {team: a, env: ~}}`: ".matchLabels.env",
		`{matchExpressions: }`:             ".matchExpressions",
		`{matchExpressions: [{key: env, operator: NotIn, values: [a, null]}]}`: ".matchExpressions[0].values[1]",
	}
	for _, place := range places {
		manifest := "{apiVersion: upkeep.dev/v1alpha1, kind: " + place.kind + ", metadata: {name: x}, spec: {" + place.spec + "}}"
		for _, command := range []string{"validate", "plan"} {
			for selector, field := range fieldBySelector {
				got := runUpkeep(t, fmt.Sprintf(manifest, selector), command, "-f", "-")
				expectContains(t, got.String(), place.field+field+": is blank", "{} for the whole selector", "exit 1")
			}
			for _, selector := range []string{`{}`, `{matchLabels: {env: ""}}`} {
				expectContains(t, runUpkeep(t, fmt.Sprintf(manifest, selector), command, "-f", "-").String(), "exit 0")
			}
		}
	}
}

func TestImportWidensNoBlankSelector(t *testing.T) {
	snapshots := func(spec string) string {
		return backupOf("snapscheduler.backube/v1", "SnapshotSchedule", "", `schedule: "@daily", `+spec)
	}
	velero := func(spec string) string {
		return backupOf("velero.io/v1", "Schedule", "", `schedule: "@daily", template: {`+spec+`}`)
	}
	for source, field := range map[string]string{
		sleepInfo(`includeRef: [{matchLabels: {env: }}]`):   "spec.includeRef[0].matchLabels.env: is blank",
		sleepInfo(`includeRef: [{matchLabels: }]`):          "spec.includeRef[0].matchLabels: is blank",
		sleepInfo(`excludeRef: [{matchLabels: {}}]`):        "spec.excludeRef[0].matchLabels: is empty",
		sleepInfo(`includeRef: [{kind: Deployment, name}]`): "spec.includeRef[0]: has no name",
		snapshots(`claimSelector: {matchLabels: {app: }}`):  "spec.claimSelector.matchLabels.app: is blank",
		snapshots(`claimSelector: {matchLabels: {}}`):       "spec.claimSelector.matchLabels: is empty",
		snapshots(`claimSelector: `):                        "spec.claimSelector: is blank",
		velero(`labelSelector: {matchLabels: {app: }}`):     "spec.template.labelSelector.matchLabels.app: is blank",
	} {
		got := runUpkeep(t, source, "import", "-f", "-")
		expectContains(t, got.String(), field, "exit 1")
		if strings.Contains(got.stdout, "kind:") {
			t.Errorf("it printed a policy for %s", source)
		}
	}
	expectContains(t, runUpkeep(t, snapshots(`claimSelector: {}`), "import", "-f", "-").String(), "claimSelector: {}", "exit 0")
}
