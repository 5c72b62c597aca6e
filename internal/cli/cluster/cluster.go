// Package cluster reads a cluster's policies for a command, with the user's own rights.
package cluster

import (
	"cmp"
	"context"
	"os"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A Cluster is what a command works on, with the user's own rights.
type Cluster struct {
	Env    reconcile.Env
	Config *rest.Config
	// Namespace is empty for all namespaces.
	Namespace string
	Warn      func(format string, args ...any)
	// Forbidden are the cluster-wide kinds that the user has turned out not to be allowed to list.
	Forbidden sets.Set[kube.Resource]
}

// Open checks that the namespace exists, and finds Upkeep's home.
func Open(
	ctx context.Context, client *kube.Client, config *rest.Config, namespace string, warn func(string, ...any),
) (*Cluster, error) {
	c := &Cluster{
		Env:       reconcile.Env{Kube: client, Now: client.Now},
		Config:    config,
		Namespace: namespace,
		Warn:      warn,
		Forbidden: sets.New[kube.Resource](),
	}
	if err := c.checkNamespaceExists(ctx); err != nil {
		return nil, err
	}
	c.Env.Home = os.Getenv("UPKEEP_NAMESPACE")
	if c.Env.Home == "" {
		c.Env.Home = install.FindHome(ctx, client)
	}
	return c, nil
}

// checkNamespaceExists catches a mistyped namespace. Every list in it would
// come back empty, so it would look like a namespace in which all is well.
func (c *Cluster) checkNamespaceExists(ctx context.Context) error {
	if c.Namespace == metav1.NamespaceAll {
		return nil
	}
	_, err := kube.Get[corev1.Namespace](ctx, c.Env.Kube, kube.Namespaces.Ref("", c.Namespace))
	if apierrors.IsForbidden(err) {
		// A user may have rights on what is in a namespace, and none on the Namespace itself.
		return nil
	}
	return err
}

// Quiet returns a copy that gives no warnings. It shares Forbidden with the original.
func (c *Cluster) Quiet() *Cluster {
	quiet := *c
	quiet.Warn = func(string, ...any) {}
	return &quiet
}

// NamespaceInWords is for messages like "no policies in any namespace".
func (c *Cluster) NamespaceInWords() string {
	return cmp.Or(c.Namespace, "any namespace")
}

// ListPolicies reads the policies of some kinds. Many users may not
// list the cluster-wide kinds, so for those a refusal is only a warning.
func ListPolicies[T any, P policy.Pointer[T]](
	ctx context.Context, c *Cluster, kinds ...kube.Resource,
) ([]policy.Stored[T], error) {
	var all []policy.Stored[T]
	for _, kind := range kinds {
		policies, err := policy.List[T, P](ctx, c.Env.Kube, kind, kube.Query{Namespace: c.Namespace})
		if kind.ClusterScoped && apierrors.IsForbidden(err) {
			c.Warn("you may not list %s, so they are left out", kind.Plural)
			c.Forbidden.Insert(kind)
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, policies...)
	}
	return all, nil
}

// ScalePolicies reads the scale policies of both kinds.
func (c *Cluster) ScalePolicies(ctx context.Context) ([]policy.Stored[policy.Scale], error) {
	return ListPolicies[policy.Scale](ctx, c, scale.PolicyKinds...)
}

// ObjectsOf returns the objects that were read.
func ObjectsOf[T any](stored []policy.Stored[T]) []*T {
	var objects []*T
	for _, one := range stored {
		objects = append(objects, one.Object)
	}
	return objects
}
