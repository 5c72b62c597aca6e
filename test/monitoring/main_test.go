// Package monitoring tests config/monitoring: that it installs, that the alerts fire when they should,
// and that the queries of the alerts and the dashboard ask for metrics that exist.
package monitoring

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// These are the names that kube-prometheus-stack has when it is installed as the manual says.
const (
	stackNamespace      = "monitoring"
	stackRelease        = "kube-prometheus-stack"
	stateMetricsAccount = stackRelease + "-kube-state-metrics"
	stateMetricsUser    = "system:serviceaccount:" + stackNamespace + ":" + stateMetricsAccount
)

var cluster *testbed.Cluster

func TestMain(m *testing.M) {
	harness.Main(m, &cluster, func(ctx context.Context) error {
		if err := cluster.InstallCRDs(ctx, harness.Path("test", "monitoring", "testdata", "crds.yaml")); err != nil {
			return err
		}
		if _, err := cluster.Kubectl(ctx, "", "create", "namespace", stackNamespace); err != nil {
			return err
		}
		return harness.Install(ctx, cluster, "base", "monitoring")
	})
}

// shipped returns the path of a file in config/monitoring.
func shipped(name string) string {
	return harness.Path("config", "monitoring", name)
}

func readFile(b *harness.Bed, path string) []byte {
	b.Helper()
	data, err := os.ReadFile(path)
	b.Must(err)
	return data
}

// decodeFile reads those fields of a file of YAML or JSON that T has.
func decodeFile[T any](b *harness.Bed, path string) (value T) {
	b.Helper()
	b.Must(yaml.Unmarshal(readFile(b, path), &value))
	return value
}

// decodeWholeFile is like decodeFile, but refuses a field that T lacks, and a number where T has a string.
func decodeWholeFile[T any](b *harness.Bed, path string) (value T) {
	b.Helper()
	data, err := yaml.YAMLToJSONStrict(readFile(b, path))
	b.Must(err)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	b.Must(decoder.Decode(&value))
	return value
}

// runTool runs a program that must succeed, and returns what it printed.
func runTool(b *harness.Bed, name string, args ...string) string {
	b.Helper()
	path, err := testbed.Tool(name)
	b.Must(err)
	out, err := exec.CommandContext(b.Ctx, path, args...).CombinedOutput()
	if err != nil {
		b.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return string(out)
}
