// Command demo runs bin/upkeep on a throwaway control plane, and checks what it
// shows. With the argument "dev" it leaves both running until Ctrl-C;
// with "spread" it adds two member clusters.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"upkeep.dev/upkeep/test/testbed"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, strings.Join(os.Args[1:], " "))
	interrupted := ctx.Err() != nil
	stop()
	fmt.Println("\nEverything that was started has been stopped and removed.")
	switch {
	case err != nil && interrupted:
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type demo struct {
	*testbed.Cluster
	upkeep *testbed.Upkeep
	start  time.Time
}

func run(ctx context.Context, mode string) error {
	show, ok := map[string]func(*demo, context.Context) error{"": (*demo).chores, "dev": (*demo).dev, "spread": (*demo).spread}[mode]
	if !ok {
		return fmt.Errorf("there is no demo %q", mode)
	}
	fmt.Println("Starting etcd, kube-apiserver and kube-controller-manager on loopback.")
	fmt.Println("There is no kubelet, so no container runs: a Job ends when its pod's phase is set by hand.")
	cluster, err := testbed.Start(ctx, inRoot("config/crd"))
	if err != nil {
		return err
	}
	defer cluster.Stop()
	if err := cluster.StartControllers(ctx, testbed.Controllers+",deployment-controller,replicaset-controller,namespace-controller"); err != nil {
		return err
	}
	upkeep, err := cluster.StartUpkeep(ctx, inRoot("bin/upkeep"), "run", cluster.Config)
	if err != nil {
		return err
	}
	defer upkeep.Kill()
	if err = show(&demo{cluster, upkeep, time.Now()}, ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nupkeep's log:\n%s", err, upkeep.Output())
	}
	return err
}

func inRoot(path string) string { return filepath.Join(testbed.Root(), path) }

func (d *demo) dev(ctx context.Context) error {
	fmt.Printf("\n`upkeep run` is running. In another terminal:\n\n  export KUBECONFIG=%s PATH=%s:%s:$PATH\n", d.Kubeconfig, inRoot("bin"), inRoot(".tools/bin"))
	fmt.Println("  kubectl apply -f examples/demo\n  kubectl get upkeep\n\nCtrl-C stops it all. Upkeep's log follows.")
	for shown := 0; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-d.upkeep.Exited():
			return errors.New("upkeep has exited")
		case <-time.After(200 * time.Millisecond):
			log := d.upkeep.Output()
			fmt.Print(log[shown:])
			shown = len(log)
		}
	}
}

// kubectl shows a command and its output.
func (d *demo) kubectl(ctx context.Context, args ...string) error {
	out, err := d.Kubectl(ctx, "", args...)
	fmt.Printf("\n$ kubectl %s\n%s\n", strings.Join(args, " "), out)
	return err
}

// A step is something that the demo waits to see, and then says.
type step struct {
	say   string
	check func() error
}

func (d *demo) follow(ctx context.Context, steps ...step) error {
	for _, s := range steps {
		if err := testbed.Poll(ctx, time.Minute, s.check); err != nil {
			return fmt.Errorf("waiting until %s: %w", s.say, err)
		}
		fmt.Printf("%4.0fs  ok  %s\n", time.Since(d.start).Seconds(), s.say)
	}
	return nil
}

func want[T comparable](got, want T, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("saw %v, not %v", got, want)
	}
	return err
}
