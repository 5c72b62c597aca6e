// Command bench measures bin/upkeep beside its baselines on a throwaway control
// plane, and prints the table in docs/performance.md. Arguments pick parts by name.
package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

var parts = []struct {
	name string
	run  func(*bench)
}{
	{"start", (*bench).startup},
	{"lateness", (*bench).lateness},
	{"scale", func(b *bench) { b.resizes(1000, 5) }},
	{"scale-run", func(b *bench) { b.embedded, b.suffix = true, ", under `upkeep run`"; b.resizes(1000, 3) }},
	{"cleanup", func(b *bench) { b.deletions(2000, 3, true) }},
	{"flood", (*bench).flood},
	{"scale-admission", func(b *bench) { b.admit(); b.resizes(1000, 5) }},
	{"cleanup-admission", func(b *bench) { b.admit(); b.deletions(2000, 3, false) }},
	{"scale-large", func(b *bench) { b.resizes(10_000, 1) }},
	{"cleanup-large", func(b *bench) { b.deletions(20_000, 1, true) }},
}

func main() {
	fmt.Println("| Work | Measure | Result |\n|---|---|---|")
	for _, part := range parts {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], part.name) {
			onFreshCluster(part.run)
		}
	}
}

// A bench is one control plane. Its methods end the program on an error, since no figure would then mean anything.
type bench struct {
	*testbed.Cluster
	ctx    context.Context
	suffix string
	// embedded runs `upkeep run`, whose own writes come back to it as events.
	embedded bool
}

func onFreshCluster(run func(*bench)) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	c, err := testbed.Start(ctx, inRoot("config/crd"), inRoot("test/harness/crds/knative.yaml"))
	b := &bench{Cluster: c, ctx: ctx}
	b.must(err)
	defer c.Stop()
	b.kubectl("create", "namespace", "upkeep-system")
	b.kubectl("apply", "-k", inRoot("config/rbac"))
	b.kubectl("apply", "-n", "upkeep-system", "-f", inRoot("triggers/heartbeat.yaml")) // so that alarms are set
	run(b)
}

func (b *bench) must(err error) {
	if err = cmp.Or(b.ctx.Err(), err); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		if b.Cluster != nil {
			b.Stop()
		}
		os.Exit(1)
	}
}

func (b *bench) kubectl(args ...string) string {
	out, err := b.Kubectl(b.ctx, "", args...)
	b.must(err)
	return strings.TrimSpace(out)
}

func (b *bench) admit() {
	b.kubectl("apply", "-k", inRoot("config/admission"))
	b.suffix = ", with admission policies"
}

func (b *bench) row(work, measure, format string, args ...any) {
	fmt.Printf("| %s%s | %s | %s |\n", work, b.suffix, measure, fmt.Sprintf(format, args...))
}

// serve starts a function under its own account, and returns a bare client with the same one.
func (b *bench) serve(function string) (*testbed.Upkeep, *kube.Client) {
	config := rest.CopyConfig(b.Config)
	account, command := "upkeep-"+function, "serve"
	if b.embedded {
		account, command = "upkeep", "run"
		b.kubectl("apply", "-f", inRoot("config/standalone/account.yaml"))
	}
	config.BearerToken = b.kubectl("create", "token", account, "-n", "upkeep-system")
	u, err := b.StartUpkeep(b.ctx, inRoot("bin/upkeep"), command, config, "UPKEEP_FUNCTIONS="+function)
	b.must(err)
	b.OnStop(u.Kill)
	bare, err := kube.New(config, kube.Options{})
	b.must(err)
	return u, bare
}

func inRoot(path string) string { return filepath.Join(testbed.Root(), path) }

func (b *bench) send(u *testbed.Upkeep, e testbed.Event) {
	status, err := u.Send(b.ctx, e)
	if err == nil && status != http.StatusAccepted {
		err = fmt.Errorf("upkeep replied %d, and logged:\n%s", status, u.Output())
	}
	b.must(err)
}

// each does something n times, 32 at once.
func (b *bench) each(n int, do func(name string) error) {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("item-", i)
	}
	b.must(kube.Each(b.Kube, names, do))
}

func (b *bench) create(r kube.Resource, format string, args ...any) error {
	var o unstructured.Unstructured
	b.must(yaml.Unmarshal(fmt.Appendf(nil, format, args...), &o.Object))
	o.SetGroupVersionKind(r.GVR().GroupVersion().WithKind(r.Kind))
	o.SetNamespace(metav1.NamespaceDefault)
	return b.Kube.Create(b.ctx, r, &o)
}
