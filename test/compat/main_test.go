// Package compat holds Upkeep to what its releases have promised.
//
// The stored_ tests load objects which a release wrote, from testdata/v1alpha1, and check that the work goes on.
// Those files stand for what is in users' clusters, so a failure is fixed in the code and never in them.
//
// The names_ tests hold the names that the user docs show, and every CRD field, to the lists in testdata/names.
// A name on a list may not go or change. Any other name may.
package compat

import (
	"context"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/spread"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	hub           *testbed.Cluster
	memberCluster *testbed.Cluster
	memberAccount *rest.Config
	binary        string
)

func TestMain(m *testing.M) {
	harness.Main(m, &hub, setUp)
}

func setUp(ctx context.Context) (err error) {
	binary = filepath.Join(hub.Dir, "upkeep")
	if err := testbed.Build(binary); err != nil {
		return err
	}
	memberCluster, memberAccount, err = testbed.StartMember(ctx)
	if err != nil {
		return err
	}
	hub.OnStop(memberCluster.Stop)
	return harness.Install(ctx, hub, "base", "spread/base", "kinds")
}

func scaling(t *testing.T) *harness.Rig {
	b := harness.New(t, hub)
	return harness.NewRig(b, b.Account("upkeep-scale"), scale.New)
}

func cleaning(t *testing.T) *harness.Rig {
	b := harness.New(t, hub)
	return harness.NewRig(b, b.Account("upkeep-cleanup"), cleanup.New)
}

func backingUp(t *testing.T) *harness.Rig {
	b := harness.New(t, hub)
	return harness.NewRig(b, b.Account("upkeep-backup"), backup.New)
}

func spreading(t *testing.T) *harness.Rig {
	b := harness.New(t, hub)
	return harness.NewRig(b, b.Account("upkeep-spread"), spread.New)
}

// sweep runs a pass over everything, as a heartbeat does, so that it takes in the cluster-wide kinds too.
func sweep(r *harness.Rig) {
	r.Helper()
	r.Sweep()
}

// checkIdle checks that a sweep, and then a ping for the namespace, write and report nothing.
func checkIdle(r *harness.Rig) {
	r.Helper()
	r.Reported()
	writes := r.Writes(func() { sweep(r) })
	r.Equal("writes of a sweep", writes, "[]")
	r.Equal("reports of a sweep", r.Reported(), "")
	r.AtRest()
}

// selectNamespace gives the test's namespace the label by which the stored cluster-wide policies select it.
func selectNamespace(b *harness.Bed) {
	b.Helper()
	b.Run("label", "namespace", b.NS, "compat=selected")
	b.Cleanup(func() { b.Run("label", "namespace", b.NS, "compat-") })
}

// memberBed creates the test's namespace in the member, and returns the bed there.
// When the test ends, the Jobs in that namespace of both clusters are removed.
func memberBed(b *harness.Bed) *harness.Bed {
	b.Helper()
	member := harness.New(b.T, memberCluster).Namespace(b.NS, nil)
	// A later test's sweep would work on any spread Job or share that is left, and count that among its own writes.
	b.Cleanup(func() {
		removeJobs(b)
		removeJobs(member)
	})
	return member
}

// removeJobs removes the bed's Jobs at once, without waiting for spread to release them.
func removeJobs(b *harness.Bed) {
	b.Helper()
	for _, name := range b.Names(kube.Jobs) {
		b.Patch(b.Ref(kube.Jobs, name), `metadata: {finalizers: null}`)
	}
	b.Run("delete", "jobs", "--all")
}
