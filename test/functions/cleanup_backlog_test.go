package functions

import (
	"testing"

	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// observeCleanup reads what a pass over the rig's namespace would.
func observeCleanup(r *harness.Rig) *cleanup.Observation {
	r.Helper()
	policies, err := policy.ListActingIn[policy.Cleanup](r.Ctx, r.Kube, cleanup.PolicyKinds, r.NS)
	r.Must(err)
	seen, err := cleanup.Observe(r.Ctx, pass.Env{Kube: r.Kube, Home: harness.Home}, policies, r.NS)
	r.Must(err)
	return seen
}

func TestOnlyABacklogThatGoesByTTLAloneGetsALongPass(t *testing.T) {
	for spec, want := range map[string]bool{
		`succeeded: {ttl: 1h}`: true,
		`resources: [{apiVersion: v1, kind: Pod, failed: {ttl: 1h}}]`:                                  true,
		`succeeded: {ttl: 1h, keepLast: 1}`:                                                            false,
		`resources: [{apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {a: b}}, maxAge: 30d}]`: false,
	} {
		r := cleaning(t)
		r.Policy("CleanupPolicy", "tidy", "%s", spec)
		r.Equal("whether a pass may go on under "+spec, observeCleanup(r).StaysValid(), want)
	}
}

func TestALongPassOfCleanupNoticesWhatCouldSaveAnObject(t *testing.T) {
	for name, c := range map[string]struct {
		change    func(r *harness.Rig)
		isCurrent bool
	}{
		"only a status": {change: func(r *harness.Rig) { r.Ping() }, isCurrent: true},
		"a suspended policy": {change: func(r *harness.Rig) {
			r.Patch(policy.ClusterCleanupPolicies.Ref("", r.NS), `spec: {suspend: true}`)
		}},
		"a deleted policy":       {change: func(r *harness.Rig) { r.Run("delete", "clustercleanuppolicy", r.NS) }},
		"a team's own policy":    {change: func(r *harness.Rig) { r.Policy("CleanupPolicy", "ours", `succeeded: {ttl: 30d}`) }},
		"a relabelled namespace": {change: func(r *harness.Rig) { r.Run("label", "namespace", r.NS, "tidy-") }},
	} {
		t.Run(name, func(t *testing.T) {
			r := cleaning(t)
			r.Run("label", "namespace", r.NS, "tidy="+r.NS)
			r.Policy("ClusterCleanupPolicy", r.NS, `namespaceSelector: {matchLabels: {tidy: %s}}, succeeded: {ttl: 1h}`, r.NS)
			seen := observeCleanup(r)
			c.change(r)
			r.Equal("whether the pass may go on", seen.IsCurrent(r.Ctx, r.Kube), c.isCurrent)
		})
	}
}
