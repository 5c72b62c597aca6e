package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"upkeep.dev/upkeep/test/sample"
	"upkeep.dev/upkeep/test/testbed"
)

const devInstructions = `
Upkeep is running with its shipped roles, on a sample cluster whose past is made up. Its page is at

  %s

In another terminal, as the cluster's administrator:

  export KUBECONFIG=%s PATH=%s
  upkeep status -A

Or as a team member, who has the role edit in namespace %s and nothing else:

  export KUBECONFIG=%s PATH=%[3]s
  upkeep why deployment/web -n %[4]s

The pages in docs/start/ work here as they are written. No container runs.
Stand-ins mark pods and snapshots as ready, and run the Jobs of namespace databases as local processes.

Ctrl-C stops it all. Upkeep's log follows.
`

// keepRunning fills the cluster, says how to reach it, and then prints Upkeep's log until Ctrl-C.
func keepRunning(ctx context.Context, c *testbed.Cluster) error {
	fmt.Println("Filling it with a sample, and starting one more control plane as a member.")
	if err := c.InstallCRDs(ctx, inRoot("test/harness/crds/backups.yaml")); err != nil {
		return err
	}
	upkeep, err := sample.Start(ctx, c, inRoot("bin/upkeep"))
	if err != nil {
		return err
	}
	page, address, err := testbed.StartPage(ctx, inRoot("bin/upkeep"), c.Kubeconfig)
	if err != nil {
		return err
	}
	defer page.Kill()
	path := inRoot("bin") + ":" + inRoot(".tools/bin") + ":$PATH"
	fmt.Printf(devInstructions, address, c.Kubeconfig, path, sample.TeamNamespace, c.DeveloperKubeconfig)
	if hasDesktop := os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""; hasDesktop {
		openInBrowser(address, c.Dir)
	}

	bytesPrinted := len(upkeep.Output())
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-upkeep.Exited():
			return errors.New("upkeep has exited")
		case <-time.After(200 * time.Millisecond):
			log := upkeep.Output()
			fmt.Print(log[bytesPrinted:])
			bytesPrinted = len(log)
		}
	}
}

// openInBrowser goes through a private file, since the address has a secret, and every user can read a command line.
// If it fails, the address has still been printed.
func openInBrowser(address, privateDir string) {
	name := filepath.Join(privateDir, "page.html")
	if os.WriteFile(name, fmt.Appendf(nil, `<meta http-equiv="refresh" content="0; url=%s">`, address), 0o600) == nil {
		_ = exec.Command("xdg-open", name).Start()
	}
}
