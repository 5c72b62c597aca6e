package compat

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"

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

func TestAStoredAnnouncementKeepsItsTime(t *testing.T) {
	r := cleaning(t)
	l := newLoader(r.Bed)
	l.create(r.Bed, "cleanup-announced.yaml")
	// The label ends in a hash of the policy's UID, which the loader cannot replace. So this holds that format too.
	storedPolicy, storedClaim := l.created[0].object, l.created[1].object
	label := func(claim, policy types.UID) string {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s 2h0m0s 2101-01-03T12:00:01Z\n", policy))
		return fmt.Sprintf("%s-%x", claim, sum[:8])
	}
	stored := storedClaim.GetLabels()[v1alpha1.LabelAnnounced]
	r.Equal("the stored label", stored, label(storedClaim.GetUID(), storedPolicy.GetUID()))
	claim := func() *kube.Metadata { return harness.Get[kube.Metadata](r.Bed, kube.PVCs, "scratch") }
	remapped := label(claim().UID, harness.Get[kube.Metadata](r.Bed, policy.CleanupPolicies, "age").UID)
	r.Run("label", "pvc", "scratch", "--overwrite", "--field-manager=upkeep", v1alpha1.LabelAnnounced+"="+remapped)
	l.replacements = append([]string{stored, remapped}, l.replacements...)
	l.finish()

	before := claim().ResourceVersion
	r.At("Mon 12:00").Ping()
	r.Equal("its version, a second before its time", claim().ResourceVersion, before)
	r.At("Mon 12:00:01").Ping()
	r.Equal("whether it is being deleted", claim().DeletionTimestamp != nil, true)
}
