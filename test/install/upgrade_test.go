package install

import (
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// applyFirstRelease makes the Knative install of commit 71fb2b1, with spread, as `kubectl kustomize` built it there.
func applyFirstRelease(b *harness.Bed) {
	b.Helper()
	file, err := os.Open("testdata/71fb2b1-knative.yaml.gz")
	b.Must(err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	b.Must(err)
	manifests, err := io.ReadAll(unpacked)
	b.Must(err)
	applyManifests(b, string(manifests))
	b.Equal("the old sources", len(b.In(b.Home).Names(kube.APIServerSources)), 5)
}

func TestAnUpgradeFromTheFirstReleaseKeepsPoliciesAndGuards(t *testing.T) {
	for name, upgrade := range map[string]func(*harness.Bed){
		"to the chart, in one step and with pings only": func(b *harness.Bed) { installChart(b, "--set", "sources=none") },
		"to the chart, as the manual says": func(b *harness.Bed) {
			manifests := helm(b, "template", "upkeep", chart, "--dry-run=server", "--take-ownership")
			_, err := b.Kubectl(b.Ctx, manifests, "apply", "--server-side", "--field-manager=helm", "--force-conflicts", "-f-")
			b.Must(err)
			installChart(b)
			guards := b.Run("get", "validatingadmissionpolicy", "upkeep-backup-author", "--show-managed-fields", "-o", "yaml")
			b.Equal("whether kubectl still owns a field", strings.Contains(guards, "kubectl-client-side-apply"), false)
		},
		"with kustomize": func(b *harness.Bed) {
			applyManifests(b, overlay(b, "{resources: [config/knative], components: [config/spread/knative]}"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := harness.New(t, cluster)
			home := b.In(b.Home)
			applyFirstRelease(b)
			b.Policy("CleanupPolicy", "stored", `succeeded: {ttl: 1h}`)
			upgrade(b)
			// This is the step in CHANGELOG.md.
			home.Run("delete", "apiserversources", "upkeep-policies", "upkeep-jobs", "upkeep-backups", "upkeep-resized", "upkeep-members")

			b.ForgetAccounts()
			harness.StartKnative(b, binary).StartServices()
			b.Eventually("the stored policy", func() any { return b.Ready(policy.CleanupPolicies, "stored") != "" }, true)
			checkGuarded(b, "upkeep-scale")
			// The old and the new guard of a BackupSchedule differ most, and a mix of them would refuse this.
			b.BackUpAt(harness.SlotIn(time.Hour))
			b.Run("delete", "backupschedule", "db")
		})
	}
}
