package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"upkeep.dev/upkeep/test/testbed"
)

// A step is something that the demo does or waits for. Its attempt is repeated until it returns nil.
type step struct {
	description string
	attempt     func() error
}

// runSteps prints each step's description once the step has succeeded.
func (d *demo) runSteps(ctx context.Context, steps []step) error {
	for _, step := range steps {
		if err := testbed.Poll(ctx, time.Minute, step.attempt); err != nil {
			return fmt.Errorf("waiting until %s: %w", step.description, err)
		}
		fmt.Printf("%4.0fs  ok  %s\n", time.Since(d.startedAt).Seconds(), step.description)
	}
	return nil
}

// showKubectl runs kubectl, and prints the command with its output.
func (d *demo) showKubectl(ctx context.Context, args ...string) error {
	out, err := d.Kubectl(ctx, "", args...)
	fmt.Printf("\n$ kubectl %s\n%s\n", strings.Join(args, " "), out)
	return err
}

// showUpkeep does the same for Upkeep's command line.
func (d *demo) showUpkeep(ctx context.Context, args ...string) error {
	out, err := exec.CommandContext(ctx, inRoot("bin/upkeep"), append(args, "--kubeconfig", d.Kubeconfig)...).CombinedOutput()
	fmt.Printf("\n$ upkeep %s\n%s\n", strings.Join(args, " "), out)
	return err
}

func checkEqual[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("saw %v, not %v", got, want)
	}
	return nil
}
