package monitoring

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// compareWithRealStateMetrics requires the kube-state-metrics at that path to give exactly the stand-in's samples.
// It runs with the shipped config, and with no more rights than the shipped binding gives.
func compareWithRealStateMetrics(b *harness.Bed, program string, standIn []sample) {
	b.Helper()
	stack := b.In(stackNamespace)
	stack.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}}", stateMetricsAccount)
	config := rest.CopyConfig(b.Config)
	config.BearerToken = strings.TrimSpace(stack.Run("create", "token", stateMetricsAccount))
	kubeconfig := filepath.Join(b.TempDir(), "kubeconfig")
	b.Must(os.WriteFile(kubeconfig, testbed.Kubeconfig(config), 0o600))

	address := testbed.FreeAddress()
	host, port, err := net.SplitHostPort(address)
	b.Must(err)
	process, err := testbed.Spawn(program, nil,
		"--kubeconfig="+kubeconfig,
		"--custom-resource-state-only",
		"--custom-resource-state-config-file="+shipped("kube-state-metrics.yaml"),
		"--host="+host, "--port="+port,
		"--telemetry-host="+host, "--telemetry-port=0",
	)
	b.Must(err)
	defer process.Kill()

	b.Eventually("the samples of the real kube-state-metrics", func() any {
		samples, err := scrape(b, "http://"+address+"/metrics")
		if err != nil {
			return fmt.Errorf("%w; it logged:\n%s", err, process.Output())
		}
		return sortedLines(samples)
	}, sortedLines(standIn))
	b.Logf("%s gave the same %d samples as the stand-in", program, len(standIn))
}

func sortedLines(samples []sample) (lines []string) {
	for _, s := range samples {
		lines = append(lines, fmt.Sprintln(s.series(), s.value))
	}
	slices.Sort(lines)
	return lines
}
