package program

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/kube"
)

// ConnectTo is Connect for a command that takes objects as KIND/NAME. It also returns their addresses.
func (p *Program) ConnectTo(ctx context.Context, names []string) (*cluster.Cluster, []kube.Ref, error) {
	if p.Connection.AllNamespaces {
		return nil, nil, UsageError("a name goes with one namespace, not with -A")
	}
	for _, name := range names {
		if kind, object, _ := strings.Cut(name, "/"); kind == "" || object == "" {
			return nil, nil, UsageError("%q is not KIND/NAME; write it like namespace/preview-42", name)
		}
	}
	c, err := p.Connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	refs, err := resolve(ctx, c.Env.Kube, c.Namespace, names)
	return c, refs, err
}

// resolve reads names as kubectl does, such as ns/preview-42 or pipelineruns.tekton.dev/build-7.
func resolve(ctx context.Context, c *kube.Client, namespace string, names []string) ([]kube.Ref, error) {
	served, err := c.ServedInGroups(ctx, func(string) bool { return true })
	if len(served) == 0 {
		return nil, err
	}
	var refs []kube.Ref
	for _, name := range names {
		kind, object, _ := strings.Cut(name, "/")
		// Where several groups have the kind, Kubernetes' own come first.
		i := slices.IndexFunc(served, func(s kube.Served) bool { return isCalled(s, strings.ToLower(kind)) })
		if i < 0 {
			return nil, fmt.Errorf("the cluster has no kind %q; kubectl api-resources lists them", kind)
		}
		if found := served[i].Resource; found.ClusterScoped && found != kube.Namespaces {
			return nil, fmt.Errorf("a %s never expires, and is never resized: of the cluster-scoped kinds, only Namespace expires",
				found.Kind)
		}
		refs = append(refs, served[i].Ref(namespace, object))
	}
	return refs, nil
}

func isCalled(s kube.Served, word string) bool {
	name, group, hasGroup := strings.Cut(word, ".")
	isNamed := name == s.Plural || name == strings.ToLower(s.Kind) || slices.Contains(s.ShortNames, name)
	return isNamed && (!hasGroup || group == s.Group)
}
