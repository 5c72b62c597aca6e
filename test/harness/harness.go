// Package harness gives each test a namespace on a real control plane, with helpers to
// create objects there, run Upkeep's functions on them, and check the result.
//
// Where a helper takes part of an object as a string, the string is YAML in flow style
// without the outer braces, such as "suspend: true, timeZone: Europe/Berlin".
package harness

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

// Bed joins a test, a cluster and a namespace in it. A method that returns no error fails the test instead.
type Bed struct {
	*testing.T
	*testbed.Cluster
	// Ctx carries a logger that discards what the functions log.
	Ctx context.Context
	// NS is the namespace that the methods act in.
	NS string
	// Home is the namespace that Upkeep is installed in.
	Home string
}

// New creates a namespace for the test.
func New(t *testing.T, c *testbed.Cluster) *Bed {
	t.Helper()
	ctx := logging.WithLogger(context.Background(), zap.NewNop().Sugar())
	b := &Bed{T: t, Cluster: c, Ctx: ctx, Home: Home}
	return b.Namespace(randomName("t-"), nil)
}

func randomName(prefix string) string {
	return prefix + strings.ToLower(rand.Text()[:8])
}

// Namespace creates another namespace, and returns a Bed that acts in it.
func (b *Bed) Namespace(name string, labels map[string]string) *Bed {
	b.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	b.Must(b.Kube.Create(b.Ctx, kube.Namespaces, namespace))
	return b.In(name)
}

// In returns a Bed that acts in an existing namespace.
func (b *Bed) In(namespace string) *Bed {
	return &Bed{T: b.T, Cluster: b.Cluster, Ctx: b.Ctx, NS: namespace, Home: b.Home}
}

// Proxy returns a proxy to the cluster, which is closed when the test ends.
func (b *Bed) Proxy(config *rest.Config) *testbed.Proxy {
	b.Helper()
	proxy, err := testbed.NewProxy(config)
	b.Must(err)
	b.Cleanup(proxy.Close)
	return proxy
}
