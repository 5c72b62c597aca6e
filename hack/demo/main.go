// Command demo runs bin/upkeep on a throwaway control plane, and checks what it
// shows. With the argument "dev" it leaves both running until Ctrl-C;
// with "spread" it adds two member clusters.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"upkeep.dev/upkeep/test/testbed"
)

// exitInterrupted is the exit code by which shells report a command that Ctrl-C has ended.
const exitInterrupted = 130

const controllers = testbed.Controllers + ",deployment-controller,replicaset-controller,namespace-controller"

// A demo is the control plane, with Upkeep running on it.
type demo struct {
	*testbed.Cluster
	upkeep    *testbed.Upkeep
	startedAt time.Time
}

// modes gives the demo to show for each command-line argument.
var modes = map[string]func(*demo, context.Context) error{
	"":       (*demo).showChores,
	"spread": (*demo).showSpread,
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, strings.Join(os.Args[1:], " "))
	interrupted := ctx.Err() != nil
	stop()
	fmt.Println("\nEverything that was started has been stopped and removed.")
	if err == nil {
		return
	}
	if interrupted {
		os.Exit(exitInterrupted)
	}
	fmt.Fprintln(os.Stderr, "demo:", err)
	os.Exit(1)
}

func run(ctx context.Context, mode string) error {
	show, ok := modes[mode]
	if !ok && mode != "dev" {
		return fmt.Errorf("there is no demo %q", mode)
	}
	fmt.Println("Starting etcd, kube-apiserver and kube-controller-manager on loopback.")
	cluster, err := testbed.Start(ctx, inRoot("config/crd"))
	if err != nil {
		return err
	}
	defer cluster.Stop()
	if err := cluster.StartControllers(ctx, controllers); err != nil {
		return err
	}
	if mode == "dev" {
		return keepRunning(ctx, cluster)
	}
	fmt.Println("There is no kubelet, so no container runs: a Job ends when its pod's phase is set by hand.")
	fmt.Println("Only in namespace drills, a stand-in runs each pod's command as a local process.")
	if _, err := cluster.Kubectl(ctx, "", "create", "namespace", "drills"); err != nil {
		return err
	}
	kubelet, err := cluster.StartKubelet(ctx, "drills")
	if err != nil {
		return err
	}
	defer kubelet.Stop()
	upkeep, err := cluster.StartUpkeep(ctx, inRoot("bin/upkeep"), "run", cluster.Config)
	if err != nil {
		return err
	}
	defer upkeep.Kill()

	err = show(&demo{Cluster: cluster, upkeep: upkeep, startedAt: time.Now()}, ctx)
	interrupted := ctx.Err() != nil
	if err != nil && !interrupted {
		return fmt.Errorf("%w\nupkeep's log:\n%s", err, upkeep.Output())
	}
	return err
}

func inRoot(path string) string {
	return filepath.Join(testbed.Root(), path)
}
