package cli

import (
	"errors"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"upkeep.dev/upkeep/internal/kube"
)

// connectionFlags are kubectl's flags that say which cluster to talk to, as whom, and in which namespace.
type connectionFlags struct {
	kubeconfig    string
	overrides     clientcmd.ConfigOverrides
	allNamespaces bool
}

func (p *program) addConnectionFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&p.connection.kubeconfig, "kubeconfig", "", "the kubeconfig file to use")
	flags.BoolVarP(&p.connection.allNamespaces, "all-namespaces", "A", false, "all namespaces")
	flags.StringVar(&p.connection.overrides.CurrentContext, "context", "", "the kubeconfig context to use")
	flags.StringVarP(&p.connection.overrides.Context.Namespace, "namespace", "n", "", "the namespace, if not the context's")
	utilruntime.Must(root.RegisterFlagCompletionFunc("namespace", p.completeNames(kube.Namespaces)))
}

// namespace returns the value of --namespace, which is empty if that was not given.
func (f *connectionFlags) namespace() string {
	return f.overrides.Context.Namespace
}

// load applies the flags to the kubeconfig or, in a pod that has none, to the pod's account.
func (f *connectionFlags) load() (config *rest.Config, namespace string, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)

	config, err = loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("no cluster to talk to; set KUBECONFIG or --kubeconfig, or run in a pod")
	}
	if err != nil {
		return nil, "", exitError{error: err, code: exitUnreachable}
	}
	namespace, _, err = loader.Namespace()
	return config, namespace, err
}
