// Package e2e tests the real binary, on a real API server, by the real clock.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"testing"
	"time"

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

// start runs the binary until the test ends; then it must shut down cleanly, which it does not after a data race.
func start(b *harness.Bed, command string, config *rest.Config, env ...string) *testbed.Upkeep {
	b.Helper()
	u, err := b.StartUpkeep(b.Ctx, binary, command, config, append(env, "GORACE=atexit_sleep_ms=0")...)
	b.Must(err)
	b.Cleanup(func() {
		if err := u.Stop(); b.Failed() || err != nil && err.Error() != "signal: killed" {
			b.Errorf("upkeep %s ended with %v, and logged:\n%s", command, err, u.Output())
		}
	})
	return u
}

func send(b *harness.Bed, u *testbed.Upkeep, e testbed.Event) {
	b.Helper()
	status, err := u.Send(b.Ctx, e)
	b.Must(err)
	b.Equal("reply", status, http.StatusAccepted)
}

// soon returns a whole second that is at least d away.
func soon(d time.Duration) time.Time {
	return time.Now().Add(d + time.Second).Truncate(time.Second).UTC()
}

func date(t time.Time) string { return fmt.Sprintf(`schedule: "@date %s"`, t.Format(time.DateTime)) }

const (
	web         = `targets: [{apiVersion: apps/v1, kind: Deployment, name: web}]`
	jobTemplate = `template: {apiVersion: batch/v1, kind: Job, spec: {template: ` + harness.PodTemplate + `}}`
)
