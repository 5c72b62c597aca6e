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

const devInstructions = "\n`upkeep run` is running, on a sample cluster whose past is made up." + ` Its page is at

  %s

In another terminal:

  export KUBECONFIG=%s PATH=%s:%s:$PATH
  kubectl get upkeep -A

Ctrl-C stops it all. Upkeep's log follows.
`

// keepRunning fills the cluster, says how to reach it, and then prints Upkeep's log until Ctrl-C.
func (d *demo) keepRunning(ctx context.Context) error {
	fmt.Println("Filling it with a sample, and starting one more control plane as a member.")
	if err := sample.Fill(ctx, d.Cluster); err != nil {
		return err
	}
	page, address, err := testbed.StartPage(ctx, inRoot("bin/upkeep"), d.Kubeconfig)
	if err != nil {
		return err
	}
	defer page.Kill()
	fmt.Printf(devInstructions, address, d.Kubeconfig, inRoot("bin"), inRoot(".tools/bin"))
	if hasDesktop := os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""; hasDesktop {
		d.openInBrowser(address)
	}

	bytesPrinted := len(d.upkeep.Output())
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-d.upkeep.Exited():
			return errors.New("upkeep has exited")
		case <-time.After(200 * time.Millisecond):
			log := d.upkeep.Output()
			fmt.Print(log[bytesPrinted:])
			bytesPrinted = len(log)
		}
	}
}

// openInBrowser goes through a private file, since the address has a secret, and every user can read a command line.
// If it fails, the address has still been printed.
func (d *demo) openInBrowser(address string) {
	name := filepath.Join(d.Dir, "page.html")
	if os.WriteFile(name, fmt.Appendf(nil, `<meta http-equiv="refresh" content="0; url=%s">`, address), 0o600) == nil {
		_ = exec.Command("xdg-open", name).Start()
	}
}
