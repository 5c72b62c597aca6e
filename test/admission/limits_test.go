package admission

import (
	"fmt"
	"strings"
	"testing"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/validate"
	"upkeep.dev/upkeep/test/harness"
)

// Each spec has a %s for a list or a text that is as long as the limit allows, or one more.
func TestAdmissionAndValidateAgreeOnTheLimits(t *testing.T) {
	b := harness.New(t, cluster)
	const selector = `{matchExpressions: [{key: k, operator: In, values: [%s]}]}`
	const template = `template: {apiVersion: velero.io/v1, kind: Backup`
	for _, c := range []struct {
		kind, spec, item string
		limit            int
	}{
		{"CleanupPolicy", `succeeded: {ttl: 1h}, selector: ` + selector, "v#, ", 999},
		{"ClusterCleanupPolicy", `succeeded: {ttl: 1h}, namespaceSelector: {matchLabels: {%s}}`, "k#: v, ", 500},
		{"ScaleSchedule", office + `, targets: [{apiVersion: apps/v1, kind: Deployment, selector: ` + selector + `}]`, "v#, ", 999},
		{"ScaleSchedule", web + `, rules: [{name: r, replicas: 1, afterJob: {selector: ` + selector + `}}]`, "v#, ", 999},
		{"ScaleSchedule", web + `, autoscaler: {maxReplicas: 2, behavior: {scaleUp: {policies: [%s]}}}`,
			"{type: Pods, value: 1, periodSeconds: 1}, ", 64},
		{"BackupSchedule", template + `}, afterJob: {selector: ` + selector + `}`, "v#, ", 999},
		{"BackupSchedule", hourly + template + `, metadata: {labels: {%s}}}`, "k#: v, ", 256},
		{"BackupSchedule", hourly + template + `, metadata: {annotations: {%s}}}`, "k#: v, ", 256},
		{"BackupSchedule", hourly + template + `}, outcome: {succeeded: {jsonPath: .a, values: [%s]}}`, "é", 256},
	} {
		withLength := func(length int) string {
			var text strings.Builder
			for i := range length {
				text.WriteString(strings.ReplaceAll(c.item, "#", fmt.Sprint(i)))
			}
			return harness.PolicyYAML(c.kind, "p", fmt.Sprintf(c.spec, text.String()))
		}
		atLimit, pastLimit := withLength(c.limit), withLength(c.limit+1)
		b.Equal("the server, at the limit of "+c.spec, outcome(b.Try(b.Config, atLimit, "All")), "allowed")
		b.Equal("the server, past the limit of "+c.spec, outcome(b.Try(b.Config, pastLimit, "All")), "upkeep-limits")
		b.Equal("validate, at the limit of "+c.spec, faultsIn(b, atLimit), "[]")
		b.Contains(fmt.Sprint(faultsIn(b, pastLimit)), "the limit is")
	}
}

func faultsIn(b *harness.Bed, text string) []string {
	b.Helper()
	found, err := manifest.Read([]string{"-"}, strings.NewReader(text), validate.Interest)
	b.Must(err)
	return validate.Faults(found.Objects[0])
}
