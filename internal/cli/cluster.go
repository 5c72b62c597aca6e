package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A cluster is what a command works on, with the user's own rights.
type cluster struct {
	env    reconcile.Env
	config *rest.Config
	// namespace is empty for all namespaces.
	namespace string
	warn      func(format string, args ...any)
	// forbidden are the cluster-wide kinds that the user has turned out not to be allowed to list.
	forbidden sets.Set[kube.Resource]
}

// connect returns the cluster and the namespace that the flags choose.
func (p *program) connect(ctx context.Context) (*cluster, error) {
	if name := p.connection.namespace(); name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return nil, usageError("%q is not the name of a namespace", name)
	}
	options, err := p.connection.clientOptions()
	if err != nil {
		return nil, err
	}
	config, namespace, err := p.connection.load()
	if err != nil {
		return nil, err
	}
	client, err := kube.New(config, options)
	if err != nil {
		return nil, err
	}
	if p.connection.allNamespaces {
		namespace = metav1.NamespaceAll
	}

	c := &cluster{
		env:       reconcile.Env{Kube: client, Now: client.Now},
		config:    config,
		namespace: namespace,
		warn:      p.warn,
		forbidden: sets.New[kube.Resource](),
	}
	if err := c.checkNamespaceExists(ctx); err != nil {
		return nil, err
	}
	c.env.Home = os.Getenv("UPKEEP_NAMESPACE")
	if c.env.Home == "" {
		c.env.Home = install.FindHome(ctx, client)
	}
	return c, nil
}

// checkNamespaceExists catches a mistyped namespace. Every list in it would
// come back empty, so it would look like a namespace in which all is well.
func (c *cluster) checkNamespaceExists(ctx context.Context) error {
	if c.namespace == metav1.NamespaceAll {
		return nil
	}
	_, err := kube.Get[corev1.Namespace](ctx, c.env.Kube, kube.Namespaces.Ref("", c.namespace))
	if apierrors.IsForbidden(err) {
		// A user may have rights on what is in a namespace, and none on the Namespace itself.
		return nil
	}
	return err
}

// namespaceInWords is for messages like "no policies in any namespace".
func (c *cluster) namespaceInWords() string {
	return cmp.Or(c.namespace, "any namespace")
}

// listPolicies reads the policies of some kinds. Many users may not
// list the cluster-wide kinds, so for those a refusal is only a warning.
func listPolicies[T any, P policy.Pointer[T]](
	ctx context.Context, c *cluster, kinds ...kube.Resource,
) ([]policy.Stored[T], error) {
	var all []policy.Stored[T]
	for _, kind := range kinds {
		policies, err := policy.List[T, P](ctx, c.env.Kube, kind, kube.Query{Namespace: c.namespace})
		if kind.ClusterScoped && apierrors.IsForbidden(err) {
			c.warn("you may not list %s, so they are left out", kind.Plural)
			c.forbidden.Insert(kind)
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, policies...)
	}
	return all, nil
}

func (c *cluster) scalePolicies(ctx context.Context) ([]policy.Stored[policy.Scale], error) {
	return listPolicies[policy.Scale](ctx, c, scale.PolicyKinds...)
}

// completeNames offers the shell the names of a resource's objects. On an error it offers none, and prints nothing.
func (p *program) completeNames(resource kube.Resource) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		c, err := p.connect(cmd.Context())
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		var query kube.Query
		if !resource.ClusterScoped {
			query.Namespace = c.namespace
		}
		nameOf := func(object *metav1.PartialObjectMetadata) (string, bool) { return object.Name, true }
		names, _ := kube.List(cmd.Context(), c.env.Kube, resource, query, nameOf)
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
