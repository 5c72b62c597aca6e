// Package functions tests each function in process, on a real API server, with an injected clock,
// and under the account that ships with it.
package functions

import (
	"context"
	"errors"
	"testing"

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var cluster *testbed.Cluster

func TestMain(m *testing.M) {
	harness.Main(m, &cluster, func(ctx context.Context) error {
		return errors.Join(harness.InstallMoreKinds(ctx, cluster), installGitOpsPolicy(ctx, cluster), harness.Install(ctx, cluster, "base"))
	})
}

// onOwnCluster returns a namespace in a new cluster, which has only Upkeep's kinds, and nothing that other tests have left.
func onOwnCluster(t *testing.T, controllers string) *harness.Bed {
	own, err := testbed.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(own.Stop)
	b := harness.New(t, own)
	b.Must(own.InstallCRDs(b.Ctx, harness.Path("config", "crd")))
	b.Must(harness.Install(b.Ctx, own, "base"))
	b.Must(own.StartControllers(b.Ctx, controllers))
	return b
}

// scaling returns a rig for the scale function, in a new namespace.
func scaling(t *testing.T) *harness.Rig {
	b := harness.New(t, cluster)
	return harness.NewRig(b, b.Account("upkeep-scale"), scale.New)
}

// cleaning returns a rig for the cleanup function, in a new namespace.
func cleaning(t *testing.T) *harness.Rig {
	b := harness.New(t, cluster)
	return harness.NewRig(b, b.Account("upkeep-cleanup"), cleanup.New)
}

// backingUp returns a rig for the backup function, in a new namespace.
func backingUp(t *testing.T) *harness.Rig {
	b := harness.New(t, cluster)
	return harness.NewRig(b, b.Account("upkeep-backup"), backup.New)
}

// day turns a text such as "Mon 20:00" into a time in the week of 3 January 2101.
var day = harness.Day
