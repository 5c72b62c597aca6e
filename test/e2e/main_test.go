// Package e2e tests the real binary, on a real API server, by the real clock.
package e2e

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	cluster *testbed.Cluster
	binary  string
)

func TestMain(m *testing.M) {
	harness.Main(m, &cluster, func(ctx context.Context) error {
		binary = filepath.Join(cluster.Dir, "upkeep")
		return errors.Join(testbed.Build(binary, "-race"), harness.Install(ctx, cluster, "base"))
	})
}

// start runs the binary until the test ends. It must then shut down cleanly, which it does not after a data race.
func start(b *harness.Bed, command string, config *rest.Config, env ...string) *testbed.Upkeep {
	b.Helper()
	env = append(env, "GORACE=atexit_sleep_ms=0")
	u, err := b.StartUpkeep(b.Ctx, binary, command, config, env...)
	b.Must(err)
	b.Cleanup(func() {
		err := u.Stop()
		endedCleanly := err == nil || err.Error() == "signal: killed"
		if b.Failed() || !endedCleanly {
			b.Errorf("upkeep %s ended with %v, and logged:\n%s", command, err, u.Output())
		}
	})
	return u
}

// send posts an event, which must be accepted.
func send(b *harness.Bed, u *testbed.Upkeep, e testbed.Event) {
	b.Helper()
	status, err := u.Send(b.Ctx, e)
	b.Must(err)
	b.Equal("reply", status, http.StatusAccepted)
}
