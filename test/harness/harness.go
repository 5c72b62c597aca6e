// Package harness gives each test a namespace on a real control plane, and short words for what tests do there.
package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

// Path returns a file of the checkout.
func Path(parts ...string) string {
	return filepath.Join(append([]string{testbed.Root()}, parts...)...)
}

// CRDs returns ours, and other projects': the real ones where UPKEEP_UPSTREAM_SCHEMAS names their folder, else minimal ones.
func CRDs() []string {
	others, _ := filepath.Glob(Path("test", "harness", "crds", "*.yaml"))
	if dir := os.Getenv("UPKEEP_UPSTREAM_SCHEMAS"); dir != "" {
		others, _ = filepath.Glob(filepath.Join(dir, "*.yaml"))
	}
	return append(others, Path("config", "crd"))
}

// Main is a TestMain: it runs the tests with a control plane in *cluster, after setUp has prepared that.
func Main(m *testing.M, cluster **testbed.Cluster, setUp func(context.Context) error) {
	os.Exit(func() int {
		ctx := context.Background()
		c, err := testbed.Start(ctx, CRDs()...)
		if err == nil {
			defer c.Stop()
			*cluster = c
			err = c.StartControllers(ctx, testbed.Controllers)
		}
		if err == nil {
			err = setUp(ctx)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return m.Run()
	}())
}

// Bed is one test's place on a cluster.
type Bed struct {
	*testing.T
	*testbed.Cluster
	Ctx context.Context
	NS  string
}

// New creates a namespace for the test.
func New(t *testing.T, c *testbed.Cluster) *Bed {
	t.Helper()
	b := &Bed{T: t, Cluster: c, Ctx: logging.WithLogger(context.Background(), zap.NewNop().Sugar())}
	return b.Namespace("t-"+strings.ToLower(rand.Text()[:8]), nil)
}

// Namespace creates another namespace, and returns the bed in it.
func (b *Bed) Namespace(name string, labels map[string]string) *Bed {
	b.Helper()
	b.Must(b.Kube.Create(b.Ctx, kube.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}))
	return b.In(name)
}

// In returns the bed in a namespace that exists.
func (b *Bed) In(namespace string) *Bed { return &Bed{b.T, b.Cluster, b.Ctx, namespace} }

// Must ends the test on an error.
func (b *Bed) Must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// Equal ends the test unless the values print alike.
func (b *Bed) Equal(what string, got, want any) {
	b.Helper()
	b.Must(Want(what, got, want))
}

// Want returns an error unless the values print alike.
func Want(what string, got, want any) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}

// Contains ends the test unless text holds every part.
func (b *Bed) Contains(text string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// Eventually waits until get returns something that prints like want.
func (b *Bed) Eventually(what string, get func() any, want any) {
	b.Helper()
	b.Must(testbed.Poll(b.Ctx, time.Minute, func() error { return Want(what, get(), want) }))
}

// Proxy returns a proxy to the cluster that closes with the test.
func (b *Bed) Proxy(config *rest.Config) *testbed.Proxy {
	b.Helper()
	p, err := testbed.NewProxy(config)
	b.Must(err)
	b.Cleanup(p.Close)
	return p
}

// Run runs kubectl in the bed's namespace.
func (b *Bed) Run(args ...string) string {
	b.Helper()
	out, err := b.Kubectl(b.Ctx, "", append([]string{"-n", b.NS}, args...)...)
	b.Must(err)
	return out
}

// Shell runs a script in dir, with a kubectl that knows only the bed's cluster.
func (b *Bed) Shell(dir, script string, args ...string) {
	b.Helper()
	kubectl, err := testbed.Tool("kubectl")
	b.Must(err)
	cmd := exec.Command("bash", append([]string{"-ec", script, "-"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "KUBECONFIG="+b.Kubeconfig, "KUBECACHEDIR="+b.TempDir(), "PATH="+filepath.Dir(kubectl)+":"+os.Getenv("PATH"))
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
}
