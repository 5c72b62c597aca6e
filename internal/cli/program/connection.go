package program

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"upkeep.dev/upkeep/internal/kube"
)

// ConnectionFlags are kubectl's flags that say which cluster to talk to, as whom, and in which namespace.
type ConnectionFlags struct {
	Kubeconfig    string
	Overrides     clientcmd.ConfigOverrides
	AllNamespaces bool
	// Pinned, if set, is used in place of the kubeconfig, whose current context may change while a page is served.
	Pinned *rest.Config
}

// AddConnectionFlags adds the connection flags to all commands.
func (p *Program) AddConnectionFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&p.Connection.Kubeconfig, "kubeconfig", "", "the kubeconfig file to use")
	flags.BoolVarP(&p.Connection.AllNamespaces, "all-namespaces", "A", false, "all namespaces")

	recommended := clientcmd.RecommendedConfigOverrideFlags("")
	// kubectl has this short form, though the library does not.
	recommended.ClusterOverrideFlags.APIServer.ShortName = "s"
	// Without the flag, the client's own limit applies.
	recommended.Timeout.Default = ""
	recommended.Timeout.Description = "The longest to wait for one request, like 30s or 2m; 0 for no limit (default 8s)"
	clientcmd.BindOverrideFlags(&p.Connection.Overrides, flags, recommended)

	utilruntime.Must(root.RegisterFlagCompletionFunc("namespace", p.CompleteNames(kube.Namespaces)))
}

// Namespace returns the value of --namespace, which is empty if that was not given.
func (f *ConnectionFlags) Namespace() string {
	return f.Overrides.Context.Namespace
}

func (f *ConnectionFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.Kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.Overrides)
}

// ClusterName returns what the user knows the cluster by: the address that they gave, or else the context.
func (f *ConnectionFlags) ClusterName() string {
	config, _ := f.loader().RawConfig() // Load has reported a file that cannot be read
	return cmp.Or(f.Overrides.ClusterInfo.Server, f.Overrides.CurrentContext, config.CurrentContext, "this cluster")
}

// Load applies the flags to the kubeconfig or, in a pod that has none, to the pod's account.
func (f *ConnectionFlags) Load() (config *rest.Config, namespace string, err error) {
	if f.Pinned != nil {
		return rest.CopyConfig(f.Pinned), f.Namespace(), nil
	}
	loader := f.loader()
	config, err = loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("no cluster to talk to; set KUBECONFIG or --kubeconfig, or run in a pod")
	}
	if err != nil {
		return nil, "", exitError{error: err, code: exitUnreachable}
	}

	// The loader ignores --as for a pod's account, and the command would then act with more rights than was asked for.
	if user := f.Overrides.AuthInfo; user.Impersonate != "" && config.Impersonate.UserName == "" {
		config.Impersonate = rest.ImpersonationConfig{
			UserName: user.Impersonate,
			UID:      user.ImpersonateUID,
			Groups:   user.ImpersonateGroups,
		}
	}
	// The client applies --request-timeout itself. A second limit underneath
	// would race with that one, by which it tells a hanging webhook from an outage.
	config.Timeout = 0

	namespace, _, err = loader.Namespace()
	return config, namespace, err
}

// ClientAs returns a client that impersonates a user.
func (f *ConnectionFlags) ClientAs(user string) (*kube.Client, error) {
	config, _, err := f.Load()
	if err != nil {
		return nil, err
	}
	// With --as, one's own right to impersonate is not what was asked about.
	if config.Impersonate.UserName != "" {
		return nil, fmt.Errorf("cannot act as %s while --as is given", user)
	}
	config.Impersonate = rest.ImpersonationConfig{UserName: user}
	return kube.New(config, kube.Options{})
}

// noTimeout stands for no limit, since the client takes zero to mean its default.
const noTimeout = time.Duration(math.MaxInt64)

// clientOptions returns the options that the flags ask of the client.
func (f *ConnectionFlags) clientOptions() (kube.Options, error) {
	text := f.Overrides.Timeout
	if text == "" {
		return kube.Options{}, nil
	}
	timeout, err := clientcmd.ParseTimeout(text)
	if err != nil || timeout < 0 {
		return kube.Options{}, UsageError("--request-timeout %q is not a duration like 30s or 2m", text)
	}
	if timeout == 0 {
		timeout = noTimeout
	}
	return kube.Options{Timeout: timeout}, nil
}
