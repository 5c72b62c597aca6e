package install

import (
	"strings"
	"testing"

	"upkeep.dev/upkeep/test/harness"
)

// Kubernetes' aggregation controller writes a role by server-side apply, which creates one that has just been deleted.
// It does so when a role that it collects goes at the same moment, so the chart must have none of those.
func TestUninstallLeavesNothingButTheCRDs(t *testing.T) {
	const kinds = "scale.kinds={keda,daemonsets},cleanup.kinds={argo-workflows,pods},backup.kinds[0].group=example.com," +
		"backup.kinds[0].resource=dumps"
	for range 3 {
		b := newBed(t)
		installChart(b, "--set", "mode=standalone,"+kinds)
		awaitCleanupsRight(b, "delete", "pods")
		manifests := helm(b, "get", "manifest", "upkeep")
		uninstall(b)

		// The controller may have passed over the deletions by now, but has certainly done so once it collects a later role.
		b.Run("create", "clusterrole", b.NS, "--aggregation-rule=test=last")
		b.Run("create", "clusterrole", b.NS+"-part", "--verb=get", "--resource=pods")
		b.Run("label", "clusterrole", b.NS+"-part", "test=last")
		b.Run("wait", "clusterrole/"+b.NS, "--for=jsonpath={.rules[0].verbs[0]}=get")
		b.Run("delete", "clusterrole", b.NS+"-part", b.NS)

		left, err := b.Kubectl(b.Ctx, manifests, "get", "--ignore-not-found", "-o", "name", "-f-")
		b.Must(err)
		for name := range strings.FieldsSeq(left) {
			if !strings.HasPrefix(name, "customresourcedefinition") {
				t.Errorf("%s is left", name)
			}
		}
		for _, function := range []string{"scale", "cleanup", "backup"} {
			b.Equal("whether a role of the chart is collected", strings.Contains(manifests, "labels:\n    upkeep.dev/aggregate-to-"+function), false)
		}
	}
}

func awaitCleanupsRight(b *harness.Bed, question ...string) {
	b.Helper()
	b.Eventually("cleanup's right", func() any {
		_, err := b.Kubectl(b.Ctx, "", append([]string{"auth", "can-i", "--as=system:serviceaccount:" + b.Home + ":upkeep"}, question...)...)
		return err
	}, nil)
}
