// Package admission tests the shipped admission policies. `make test-oldest` runs it on the oldest Kubernetes too.
package admission

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var cluster *testbed.Cluster

func TestMain(m *testing.M) {
	harness.Main(m, &cluster, func(ctx context.Context) error {
		return errors.Join(harness.InstallMoreKinds(ctx, cluster), harness.Install(ctx, cluster, "base", "spread/base"))
	})
}

const (
	web    = `targets: [{apiVersion: apps/v1, kind: Deployment, name: web}]`
	office = `rules: [{name: morning, schedule: "0 8 * * *", restore: true}, {name: night, schedule: "0 20 * * *", replicas: 0}]`
	hourly = `schedule: "0 * * * *", `
)

// outcome is "allowed", or the policy that refused.
func outcome(err error) string {
	if err == nil {
		return "allowed"
	}
	if _, rest, ok := strings.Cut(err.Error(), "ValidatingAdmissionPolicy '"); ok && !strings.Contains(rest, "resulted in error") {
		name, _, _ := strings.Cut(rest, "'")
		return name
	}
	return err.Error()
}

func TestTheServerIsTheOneThatWasAskedFor(t *testing.T) {
	wanted := os.Getenv("UPKEEP_TEST_KUBERNETES")
	if wanted == "" {
		t.Skip("UPKEEP_TEST_KUBERNETES is not set")
	}
	b := harness.New(t, cluster)
	b.Contains(b.Run("get", "--raw", "/version"), wanted)
}
