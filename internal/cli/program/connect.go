package program

import (
	"context"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/kube"
)

// Connect returns the cluster and the namespace that the flags choose.
func (p *Program) Connect(ctx context.Context) (*cluster.Cluster, error) {
	if name := p.Connection.Namespace(); name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return nil, UsageError("%q is not the name of a namespace", name)
	}
	options, err := p.Connection.clientOptions()
	if err != nil {
		return nil, err
	}
	config, namespace, err := p.Connection.Load()
	if err != nil {
		return nil, err
	}
	client, err := kube.New(config, options)
	if err != nil {
		return nil, err
	}
	if p.Connection.AllNamespaces {
		namespace = metav1.NamespaceAll
	}
	return cluster.Open(ctx, client, config, namespace, p.Warn)
}

// CompleteNames offers the shell the names of a resource's objects. On an error it offers none, and prints nothing.
func (p *Program) CompleteNames(resource kube.Resource) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		c, err := p.Connect(cmd.Context())
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		var query kube.Query
		if !resource.ClusterScoped {
			query.Namespace = c.Namespace
		}
		nameOf := func(object *metav1.PartialObjectMetadata) (string, bool) { return object.Name, true }
		names, _ := kube.List(cmd.Context(), c.Env.Kube, resource, query, nameOf)
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
