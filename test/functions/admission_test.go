package functions

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
)

const mayWritePolicies = `{apiGroups: [upkeep.dev], resources: ["*"], verbs: ["*"]}`

// outcome is "allowed", or the policy that refused.
func outcome(err error) string {
	if err == nil {
		return "allowed"
	}
	if _, rest, ok := strings.Cut(err.Error(), "ValidatingAdmissionPolicy '"); ok && !strings.Contains(rest, "resulted in error") {
		name, _, _ := strings.Cut(rest, "'")
		return name
	}
	return err.Error()
}

func TestAPolicyNeedsItsAuthorsOwnRights(t *testing.T) {
	b := harness.New(t, cluster)
	intern := b.User("intern", mayWritePolicies, `{apiGroups: [apps], resources: [deployments/scale], resourceNames: [toy], verbs: [patch]}`)
	engineer := b.User("engineer", mayWritePolicies, `{apiGroups: [apps], resources: [deployments/scale], verbs: [patch]}`,
		`{apiGroups: [batch], resources: [jobs], verbs: [create, delete]}`)
	toys := strings.Repeat(`{apiVersion: apps/v1, kind: Deployment, name: toy}, `, 15)
	for i, c := range []struct{ kind, spec, forIntern string }{
		{"ScaleSchedule", web + ", " + office, "upkeep-scale-author"},
		{"ScaleSchedule", `targets: [` + toys + `], ` + office, "allowed"},
		{"ScaleSchedule", `targets: [` + toys + `{apiVersion: apps/v1, kind: Deployment, name: web}], ` + office, "upkeep-scale-author"},
		{"CleanupPolicy", `succeeded: {ttl: 1h}`, "upkeep-cleanup-author"},
		{"BackupSchedule", hourly + jobTemplate, "upkeep-backup-author"},
	} {
		policy := func(more string) string { return harness.PolicyYAML(c.kind, fmt.Sprint("p", i), c.spec+more) }
		b.Eventually("the intern creates "+policy(""), func() any { return outcome(b.Try(intern, policy(""), "All")) }, c.forIntern)
		b.Eventually("the engineer creates "+policy(""), func() any { return outcome(b.Try(engineer, policy(""))) }, "allowed")
		b.Equal("the intern suspends "+policy(""), outcome(b.Try(intern, policy(", suspend: true"))), "allowed")
	}
	edited := harness.PolicyYAML("CleanupPolicy", "p3", "succeeded: {ttl: 1s}, suspend: true")
	b.Equal("the intern edits a suspended policy", outcome(b.Try(intern, edited)), "upkeep-cleanup-author")
}

func TestRightsOnOneThingDoNotReachAnother(t *testing.T) {
	b := harness.New(t, cluster)
	user := b.User("user", mayWritePolicies, `{apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [patch]}`,
		`{apiGroups: [batch], resources: [jobs, "*/scale"], verbs: [create, patch]}`)
	const hpa = `targets: [{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: web}], `
	for _, c := range []struct{ kind, spec, want string }{
		{"ScaleSchedule", hpa + `rules: [` + morning + `]`, "allowed"},
		{"ScaleSchedule", hpa + office, "upkeep-scale-author"},
		{"ScaleSchedule", `targets: [{apiVersion: batch/v1, kind: CronJob, name: report}], ` + office, "upkeep-scale-author"},
		{"BackupSchedule", hourly + jobTemplate, "allowed"},
		{"BackupSchedule", hourly + jobTemplate + `, retention: {keepLast: 1}`, "upkeep-backup-author"},
		{"BackupSchedule", hourly + jobTemplate + `, deletionPolicy: Delete`, "upkeep-backup-author"},
	} {
		b.Eventually(c.spec, func() any { return outcome(b.Try(user, harness.PolicyYAML(c.kind, "p", c.spec), "All")) }, c.want)
	}
}

func TestScaleCanChangeNothingButSizes(t *testing.T) {
	b := harness.New(t, cluster)
	b.Deployment("web", 3, "team: a")
	scale, err := kube.New(b.Account("upkeep-scale"), kube.Options{})
	b.Must(err)
	for patch, want := range map[string]string{
		`{"spec": {"replicas": 1}, "metadata": {"labels": {"upkeep.dev/slot": "x"}}}`:     "allowed",
		`{"spec": {"template": {"spec": {"containers": [{"name": "a", "image": "b"}]}}}}`: "upkeep-scale-guard",
		`{"spec": {"paused": true}}`: "upkeep-scale-guard",
		`{"metadata": {"annotations": {"deprecated.deployment.rollback.to": "1"}}}`: "upkeep-scale-guard",
		`{"metadata": {"labels": {"team": null}}}`:                                  "upkeep-scale-guard",
		`{"metadata": {"finalizers": ["example.com/stay"]}}`:                        "upkeep-scale-guard",
	} {
		b.Equal(patch, outcome(scale.Patch(b.Ctx, b.Ref(kube.Deployments, "web"), json.RawMessage(patch), nil)), want)
	}
}
