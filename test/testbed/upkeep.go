package testbed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"

	"k8s.io/client-go/rest"
)

// Build compiles the upkeep binary to path. The flags are for go build.
func Build(path string, flags ...string) error {
	args := []string{"build", "-tags", "grpcnotrace", "-o", path}
	args = append(args, flags...)
	args = append(args, "./cmd/upkeep")
	cmd := exec.Command("go", args...)
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building upkeep: %w\n%s", err, out)
	}
	return nil
}

// Upkeep is a running copy of the real binary.
type Upkeep struct {
	*Process
	// URL is where it receives events.
	URL string
	// MetricsURL is where it serves its metrics.
	MetricsURL string
}

// StartUpkeep runs `binary command` against the server in config, and waits until it is ready.
func (c *Cluster) StartUpkeep(
	ctx context.Context, binary, command string, config *rest.Config, env ...string,
) (*Upkeep, error) {
	kubeconfigPath := c.path(rand.Text())
	if err := os.WriteFile(kubeconfigPath, Kubeconfig(config), 0o600); err != nil {
		return nil, err
	}
	eventAddress := FreeAddress()
	metricsAddress := FreeAddress()
	defaultEnv := []string{
		"KUBECONFIG=" + kubeconfigPath,
		"LISTEN_ADDRESS=" + eventAddress,
		"UPKEEP_METRICS_ADDRESS=" + metricsAddress,
	}
	process, err := Spawn(binary, append(defaultEnv, env...), command)
	if err != nil {
		return nil, err
	}
	upkeep := &Upkeep{
		Process:    process,
		URL:        "http://" + eventAddress,
		MetricsURL: "http://" + metricsAddress + "/metrics",
	}
	err = process.waitUntilReady(ctx, func() error {
		return probe(http.DefaultClient, upkeep.URL+"/health/readiness")
	})
	if err != nil {
		process.Kill()
		return nil, err
	}
	return upkeep, nil
}

var pageAddress = regexp.MustCompile(`(?m)^http://\S+`)

// StartPage runs `binary ui` with a kubeconfig, and returns the address that it prints.
func StartPage(ctx context.Context, binary, kubeconfig string) (_ *Process, address string, _ error) {
	process, err := Spawn(binary, nil, "ui", "--kubeconfig", kubeconfig)
	if err != nil {
		return nil, "", err
	}
	err = process.waitUntilReady(ctx, func() error {
		if address = pageAddress.FindString(process.Output()); address == "" {
			return errors.New("it has printed no address")
		}
		return nil
	})
	if err != nil {
		process.Kill()
		return nil, "", err
	}
	return process, address, nil
}
