package admission

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
)

const anOwner = "ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: b}]"

func tryPatch(b *harness.Bed, as *rest.Config, ref kube.Ref, patch string) string {
	b.Helper()
	client, err := kube.New(as, kube.Options{})
	b.Must(err)
	data, err := yaml.YAMLToJSON([]byte("{" + patch + "}"))
	b.Must(err)
	return outcome(client.Patch(b.Ctx, ref, json.RawMessage(data), nil))
}

func TestTheAuthorNeedsDeleteOnEachKind(t *testing.T) {
	b := harness.New(t, cluster)
	author := b.User("author",
		`{apiGroups: [upkeep.dev], resources: [cleanuppolicies], verbs: ["*"]}`,
		`{apiGroups: ["", example.com], resources: [pods, builds], verbs: [delete]}`)
	const (
		pods    = "{apiVersion: v1, kind: Pod, failed: {ttl: 1h}},"
		secrets = "{apiVersion: v1, kind: Secret, maxAge: 1d},"
		refused = "upkeep-cleanup-author"
	)
	cases := map[string]string{
		"resources: [" + strings.Repeat(pods, 8) + "]":                       "allowed",
		"failed: {ttl: 1h}, resources: [" + pods + "]":                       refused,
		"resources: [{apiVersion: example.com/v1, kind: Build, maxAge: 1d}]": "allowed",
		"resources: [{apiVersion: other.com/v1, kind: Build, maxAge: 1d}]":   refused,
		`resources: [{apiVersion: example.com/v1, kind: Build, succeeded: {ttl: 1d},
  outcome: {succeeded: {jsonPath: .status.phase, values: [Done]}, finishedAt: .status.end}}]`: refused,
	}
	for i := range 8 {
		cases["resources: ["+strings.Repeat(pods, i)+secrets+"]"] = refused
	}
	try := func(spec string) string {
		return outcome(b.Try(author, harness.PolicyYAML("CleanupPolicy", "p", spec), "All"))
	}
	b.Eventually("the first", func() any { return try("resources: [" + pods + "]") }, "allowed")
	for spec, want := range cases {
		b.Equal(spec, try(spec), want)
	}
}

func TestTheSchemaRefusesEntriesThatMakeNoSense(t *testing.T) {
	b := harness.New(t, cluster)
	const namespaces = "resources: [{apiVersion: v1, kind: Namespace, maxAge: 7d}]"
	pod := func(fields string) string { return "resources: [{apiVersion: v1, kind: Pod, " + fields + "}]" }
	for _, c := range []struct{ kind, spec, want string }{
		{"CleanupPolicy", namespaces, "only a ClusterCleanupPolicy"},
		{"ClusterCleanupPolicy", "namespaceSelector: {}, " + namespaces, "needs a selector that is not empty"},
		{"ClusterCleanupPolicy", "namespaceSelector: {matchLabels: {env: preview}}, " + namespaces, "allowed"},
		{"CleanupPolicy", pod("annotated: false"), "or else maxAge"},
		{"CleanupPolicy", pod("maxAge: 1d, failed: {ttl: 1h}"), "or else maxAge"},
		{"CleanupPolicy", pod("notice: 1d, failed: {ttl: 1h}"), "go with maxAge"},
	} {
		b.Contains(outcome(b.Try(b.Config, harness.PolicyYAML(c.kind, "p", c.spec), "All")), c.want)
	}
}

func TestOnlyCleanupAnnouncesAndItChangesNothingElse(t *testing.T) {
	b := harness.New(t, cluster)
	b.Apply("{apiVersion: v1, kind: Secret, metadata: {name: it, labels: {team: a}}, stringData: {password: a}}")
	secret, namespace := b.Ref(kube.Secrets, "it"), b.Ref(kube.Namespaces, b.NS)
	tenant := b.User("tenant", `{apiGroups: [""], resources: [secrets], verbs: ["*"]}`)
	cleanup := b.Account("upkeep-cleanup")
	const (
		announce = `metadata: {annotations: {upkeep.dev/deleting-at: "2027-01-04T12:00:00Z"}}`
		notOurs  = "upkeep-cleanup-announcement"
		tooMuch  = "upkeep-cleanup-guard"
	)
	seal := fmt.Sprintf("metadata: {labels: {upkeep.dev/announced: %s-0}}", harness.Get[kube.Metadata](b, kube.Secrets, "it").UID)
	b.Eventually("the tenant", func() any { return tryPatch(b, tenant, secret, announce) }, notOurs)
	b.Eventually("cleanup", func() any { return tryPatch(b, cleanup, secret, announce) }, "allowed")
	for _, c := range []struct {
		as          *rest.Config
		ref         kube.Ref
		patch, want string
	}{
		{tenant, secret, seal, notOurs},
		{tenant, secret, strings.Replace(seal, "{labels", "{"+anOwner+", labels", 1), notOurs},
		{cleanup, secret, seal, "allowed"},
		{tenant, secret, strings.Replace(announce, "2027", "2020", 1), notOurs},
		{tenant, secret, "stringData: {password: b}", "allowed"},
		{tenant, secret, "metadata: {annotations: {upkeep.dev/deleting-at: null}}", "allowed"},
		{cleanup, secret, "stringData: {password: c}", tooMuch},
		{cleanup, secret, "metadata: {labels: {team: null}}", tooMuch},
		{cleanup, secret, `metadata: {annotations: {upkeep.dev/expires: "2020-01-01"}}`, tooMuch},
		{cleanup, secret, "metadata: {finalizers: [example.com/stay]}", tooMuch},
		{cleanup, namespace, announce, "allowed"},
		{cleanup, namespace, "metadata: {labels: {pod-security.kubernetes.io/enforce: privileged}}", tooMuch},
	} {
		b.Equal(c.patch, tryPatch(b, c.as, c.ref, c.patch), c.want)
	}
	_, err := b.Kubectl(b.Ctx, "", "annotate", "namespace", b.NS, "--overwrite", "upkeep.dev/deleting-at=2020-01-01T00:00:00Z")
	b.Contains(fmt.Sprint(err), "only Upkeep's cleanup may set")
}

func TestACopyOfAnAnnouncementFailsNoWrite(t *testing.T) {
	b := harness.New(t, cluster)
	const time = `annotations: {upkeep.dev/deleting-at: "2027-01-04T12:00:00Z"}`
	for metadata, want := range map[string]string{
		time: "upkeep-cleanup-announcement",
		time + ", labels: {upkeep.dev/announced: another-uid-0}": "allowed",
		time + ", " + anOwner: "allowed",
	} {
		b.Equal(metadata, outcome(b.Try(b.Config, "{apiVersion: v1, kind: ConfigMap, metadata: {name: copy, "+metadata+"}}", "All")), want)
	}
	b.Deployment("web", 1)
	tenant := b.User("tenant", `{apiGroups: [apps], resources: [deployments], verbs: [patch]}`)
	rollback := "metadata: {" + time + "}, spec: {template: {metadata: {labels: {version: old}}}}"
	b.Eventually("a rollback", func() any { return tryPatch(b, tenant, b.Ref(kube.Deployments, "web"), rollback) }, "allowed")
}

func TestTheStandaloneAccountMayOnlyAnnounceOnANamespace(t *testing.T) {
	b := harness.New(t, cluster)
	b.In(b.Home).Run("apply", "-f", harness.Path("config", "standalone", "account.yaml"))
	all, namespace := b.Account("upkeep"), b.Ref(kube.Namespaces, b.NS)
	announce := `metadata: {annotations: {upkeep.dev/deleting-at: "2027-01-04T12:00:00Z"}}`
	b.Eventually("an announcement", func() any { return tryPatch(b, all, namespace, announce) }, "allowed")
	b.Equal("a label", tryPatch(b, all, namespace, "metadata: {labels: {env: prod}}"), "upkeep-cleanup-guard")
	b.Apply("{apiVersion: v1, kind: Secret, metadata: {name: it}}")
	b.Equal("an announcement", tryPatch(b, all, b.Ref(kube.Secrets, "it"), announce), "allowed")
	b.Equal("data", tryPatch(b, all, b.Ref(kube.Secrets, "it"), "stringData: {a: b}"), "upkeep-scale-guard")
}
