// Package cli is the upkeep command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// version is set by the linker.
var version = "devel"

// Main runs the command line, and returns the exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "upkeep",
		Short:         "Upkeep does a Kubernetes cluster's recurring chores",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	var cluster cluster
	root.PersistentFlags().StringVar(&cluster.kubeconfig, "kubeconfig", "", "the kubeconfig file to use")
	root.PersistentFlags().StringVar(&cluster.context, "context", "", "the kubeconfig context to use")
	root.AddCommand(serveCommand(&cluster), runCommand(&cluster))
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(stderr, "upkeep:", err)
		return 1
	}
	return 0
}

// cluster is the choice of API server.
type cluster struct{ kubeconfig, context string }

func (c *cluster) config() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: c.context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("no cluster to talk to; set KUBECONFIG or --kubeconfig, or run in a pod")
	}
	return config, err
}
