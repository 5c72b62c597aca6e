package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// A session is what all commands share: kubectl's flags, and the streams.
type session struct {
	kubeconfig, context, namespace, output string
	allNamespaces                          bool

	stdin    io.Reader
	stdout   io.Writer
	out, log *terminal.Writer
	warned   []string
}

func (s *session) addFlags(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringVar(&s.kubeconfig, "kubeconfig", "", "the kubeconfig file to use")
	f.StringVar(&s.context, "context", "", "the kubeconfig context to use")
	f.StringVarP(&s.namespace, "namespace", "n", "", "the namespace, if not the context's")
	f.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "all namespaces")
	f.StringVarP(&s.output, "output", "o", "", "json or yaml, in place of text")
	_ = root.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
	_ = root.RegisterFlagCompletionFunc("namespace", s.completeNames(kube.Namespaces))
}

func (s *session) config() (config *rest.Config, namespace string, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = s.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: s.context})
	if config, err = loader.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		err = errors.New("no cluster to talk to; set KUBECONFIG or --kubeconfig, or run in a pod")
	}
	if err != nil {
		return nil, "", exit{err, exitUnreachable}
	}
	namespace, _, err = loader.Namespace()
	return config, namespace, err
}

// connect settles s.namespace, which from then on is empty for all.
func (s *session) connect(ctx context.Context) (env chore.Env, err error) {
	if s.namespace != "" && len(validation.IsDNS1123Label(s.namespace)) > 0 {
		return env, usage("%q is not the name of a namespace", s.namespace)
	}
	config, namespace, err := s.config()
	if err != nil {
		return env, err
	}
	if s.namespace = cmp.Or(s.namespace, namespace); s.allNamespaces {
		s.namespace = ""
	}
	if env.Kube, err = kube.New(config, kube.Options{}); err != nil {
		return env, err
	}
	env.Now, env.Home = env.Kube.Now, cmp.Or(os.Getenv("UPKEEP_NAMESPACE"), "upkeep-system")
	if s.namespace != "" { // or a typo would look like a namespace in which all is well
		if _, err := kube.Get[corev1.Namespace](ctx, env.Kube, kube.Namespaces.Ref("", s.namespace)); !apierrors.IsForbidden(err) {
			return env, err
		}
	}
	return env, nil
}

// list reads policies. Many users may not see the cluster-wide kinds, which costs them only a warning.
func list[T any, P policy.Pointer[T]](ctx context.Context, s *session, c *kube.Client, kinds ...kube.Resource) (all []P, err error) {
	for _, r := range kinds {
		some, err := policy.List[T, P](ctx, c, r, kube.Query{Namespace: s.namespace})
		if r.ClusterScoped && apierrors.IsForbidden(err) {
			s.warn("you may not list %s, so they are left out", r.Plural)
		} else if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

func (s *session) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.warned, text) {
		s.warned = append(s.warned, text)
		s.log.Styled(terminal.Yellow, "warning: %s", text)
	}
}

// print writes value as -o asks, or else calls text.
func (s *session) print(value any, text func()) (err error) {
	var data []byte
	switch s.output {
	case "json":
		data, err = json.MarshalIndent(value, "", "  ")
		data = append(data, '\n')
	case "yaml":
		data, err = yaml.Marshal(value)
	default:
		text()
	}
	if err == nil && data != nil {
		_, err = s.stdout.Write(data)
	}
	return err
}

func (s *session) completeNames(r kube.Resource) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if env, err := s.connect(cmd.Context()); err == nil {
			q := kube.Query{Namespace: s.namespace}
			if r == kube.Namespaces {
				q.Namespace = ""
			}
			names, _ = kube.List(cmd.Context(), env.Kube, r, q, func(o *metav1.PartialObjectMetadata) (string, bool) { return o.Name, true })
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// fileFlag adds -f.
func fileFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVarP(files, "filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
}

// period reads --for.
func period(text string) (time.Duration, error) {
	d, err := duration.Parse(text)
	if err != nil || d < time.Second {
		return 0, usage("--for %q is not a duration like 90m, 4h or 7d", text)
	}
	return d, nil
}
