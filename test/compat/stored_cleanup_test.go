package compat

import (
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

func TestStoredCleanupGoesOnDeletingAndCounting(t *testing.T) {
	for file, kind := range map[string]kube.Resource{
		"cleanup.yaml":         policy.CleanupPolicies,
		"cleanup-cluster.yaml": policy.ClusterCleanupPolicies,
	} {
		t.Run(file, func(t *testing.T) {
			r := cleaning(t)
			selectNamespace(r.Bed)
			load(r.Bed, file)
			checkIdle(r.At("Mon 10:30"))

			sweep(r.At("Mon 10:59:59"))
			r.Equal("Jobs a second before the TTL ends", r.Names(kube.Jobs), "[last-failure marked waiting]")

			sweep(r.At("Mon 11:00"))
			r.Equal("Jobs when it has ended", r.Names(kube.Jobs), "[last-failure marked]")
			// Both kinds have the same status, so one type reads either.
			status := harness.Get[v1alpha1.CleanupPolicy](r.Bed, kind, "tidy").Status
			r.Equal("deletions, with the one that was stored", status.Deleted, 2)
			checkIdle(r)
		})
	}
}
