package functions

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// selectorPlaces returns, for each selector of each kind, a spec with %s in its place.
func selectorPlaces() map[string][]string {
	const (
		target    = `targets: [{apiVersion: apps/v1, kind: Deployment, `
		daily     = `, rules: [{name: up, schedule: "@daily", restore: true}]`
		anywhere  = `, namespaceSelector: {}`
		ofJobs    = `succeeded: {ttl: 1h}, selector: %s`
		ofPods    = `resources: [{apiVersion: v1, kind: Pod, succeeded: {ttl: 1h}, selector: %s}]`
		selected  = target + `selector: %s}]` + daily
		excepted  = target + `selector: {}, except: [{selector: %s}]}]` + daily
		snapshots = `template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, spec: {}}`
	)
	return map[string][]string{
		"ScaleSchedule":        {selected, excepted, target + `name: web}], rules: [{name: up, afterJob: {selector: %s}, restore: true}]`},
		"ClusterScaleSchedule": {selected + anywhere, excepted + anywhere, target + `name: web}], namespaceSelector: %s` + daily},
		"CleanupPolicy":        {ofJobs, ofPods},
		"ClusterCleanupPolicy": {ofJobs + anywhere, ofPods + anywhere, `succeeded: {ttl: 1h}, namespaceSelector: %s`},
		"BackupSchedule":       {`schedule: "@daily", claimSelector: %s, ` + snapshots, `afterJob: {selector: %s}, ` + jobTemplate},
		"MemberCluster":        {`kubeconfigSecretRef: {name: eu}, namespaceSelector: %s`},
	}
}

func TestTheServerRefusesASelectorWithABlankValue(t *testing.T) {
	b := harness.New(t, cluster)
	for kind, specs := range selectorPlaces() {
		for _, spec := range specs {
			for _, mode := range []string{"--server-side=false", "--server-side=true"} {
				apply := func(selector string) error {
					manifest := harness.PolicyYAML(kind, b.NS, fmt.Sprintf(spec, selector))
					_, err := b.Kubectl(b.Ctx, manifest, "apply", "-n", b.NS, "--dry-run=server", mode, "-f-")
					return err
				}
				b.Must(apply(`{matchLabels: {env: dev}}`))
				if err := apply(`{matchLabels: {env: }}`); !strings.Contains(fmt.Sprint(err), "matchLabels") {
					t.Errorf("%s %s, %s: got %v, want a refusal that names matchLabels", kind, spec, mode, err)
				}
			}
		}
	}
}

// storeWithoutTheRule stores a policy under a CRD that takes an empty matchLabels, and then puts the shipped CRD back.
func storeWithoutTheRule(b *harness.Bed, kind kube.Resource, name, spec string) {
	b.Helper()
	shipped, err := os.ReadFile(harness.Path("config", "crd", "upkeep.dev_"+kind.Plural+".yaml"))
	b.Must(err)
	install := func(crd string, takesIt bool) {
		_, err := b.Kubectl(b.Ctx, crd, "replace", "-f-")
		b.Must(err)
		b.Eventually("whether the CRD takes an empty matchLabels", func() any {
			return b.Try(b.Config, harness.PolicyYAML(kind.Kind, "trial", spec), "All") == nil
		}, takesIt)
	}
	defer install(string(shipped), false)
	install(regexp.MustCompile(`oldSelf\.hasValue\(\)`).ReplaceAllString(string(shipped), "true || $0"), true)
	_, err = b.Kubectl(b.Ctx, harness.PolicyYAML(kind.Kind, name, spec), "create", "-n", b.NS, "-f-")
	b.Must(err)
}

func TestAStoredPolicyWithAnEmptyMatchLabelsGoesOn(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 2)
	storeWithoutTheRule(r.Bed, policy.ScaleSchedules, "old", `targets: [{apiVersion: apps/v1, kind: Deployment, selector: {matchLabels: {}}}],
  rules: [{name: night, schedule: "0 20 * * *", replicas: 0}, {name: morning, schedule: "0 8 * * *", restore: true}]`)
	r.Contains(r.Run("get", "scaleschedule/old", "-o", "yaml"), "matchLabels: {}")
	r.At("Mon 20:00").Ping()
	r.Equal("size at night", r.Replicas("web"), 0)
	r.Contains(r.Ready(policy.ScaleSchedules, "old"), "True")

	r.Run("patch", "scaleschedule/old", "--type=merge", "-p", `{"spec": {"suspend": true}}`)
	r.At("Tue 08:00").Ping()
	r.Equal("size while it is suspended", r.Replicas("web"), 0)
	r.Contains(r.Ready(policy.ScaleSchedules, "old"), "Suspended")
}

func TestAStoredCleanupPolicyWithAnEmptyMatchLabelsGoesOn(t *testing.T) {
	r := cleaning(t)
	storeWithoutTheRule(r.Bed, policy.CleanupPolicies, "old", `selector: {matchLabels: {}}, succeeded: {ttl: 1h}`)
	r.FinishedJob("first", complete, day("Mon 10:00"))
	r.FinishedJob("second", complete, day("Mon 12:00"))
	r.At("Mon 12:00").Ping()
	r.Equal("Jobs", r.Names(kube.Jobs), "[second]")
	r.Contains(r.Ready(policy.CleanupPolicies, "old"), "True")

	r.Run("patch", "cleanuppolicy/old", "--type=merge", "-p", `{"spec": {"suspend": true}}`)
	r.At("Mon 14:00").Ping()
	r.Equal("Jobs while it is suspended", r.Names(kube.Jobs), "[second]")
}
