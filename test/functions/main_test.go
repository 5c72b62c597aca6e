// Package functions tests each function in process, on a real API server, with an injected clock.
package functions

import (
	"context"
	"testing"

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/testbed"
	"upkeep.dev/upkeep/test/harness"
)

var cluster *testbed.Cluster

func TestMain(m *testing.M) {
	harness.Main(m, &cluster, func(context.Context) error { return nil })
}

func scaling(t *testing.T) *harness.Rig {
	return harness.NewRig(harness.New(t, cluster), cluster.Config, scale.New)
}

func cleaning(t *testing.T) *harness.Rig {
	return harness.NewRig(harness.New(t, cluster), cluster.Config, cleanup.New)
}

func backingUp(t *testing.T) *harness.Rig {
	return harness.NewRig(harness.New(t, cluster), cluster.Config, backup.New)
}

var day = harness.Day
