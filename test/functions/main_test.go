// Package functions tests each function in process, on a real API server, with an injected clock,
// and under the account that ships with it.
package functions

import (
	"context"
	"testing"

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var cluster *testbed.Cluster

func TestMain(m *testing.M) {
	harness.Main(m, &cluster, func(ctx context.Context) error { return harness.Install(ctx, cluster, "base") })
}

func scaling(t *testing.T) *harness.Rig {
	b := harness.New(t, cluster)
	return harness.NewRig(b, b.Account("upkeep-scale"), scale.New)
}

func cleaning(t *testing.T) *harness.Rig {
	b := harness.New(t, cluster)
	return harness.NewRig(b, b.Account("upkeep-cleanup"), cleanup.New)
}

func backingUp(t *testing.T) *harness.Rig {
	b := harness.New(t, cluster)
	return harness.NewRig(b, b.Account("upkeep-backup"), backup.New)
}

var day = harness.Day
