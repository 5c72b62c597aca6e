package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const devInstructions = "\n`upkeep run` is running." + ` In another terminal:

  export KUBECONFIG=%s PATH=%s:%s:$PATH
  kubectl apply -f examples/demo
  kubectl get upkeep

Ctrl-C stops it all. Upkeep's log follows.
`

// keepRunning says how to reach the cluster, and then prints Upkeep's log until Ctrl-C.
func (d *demo) keepRunning(ctx context.Context) error {
	fmt.Printf(devInstructions, d.Kubeconfig, inRoot("bin"), inRoot(".tools/bin"))
	bytesPrinted := 0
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
