package policy

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// Namespaces are the labels of namespaces, by name.
type Namespaces map[string]labels.Set

// ReadNamespaces reads the one with that name, or all.
func ReadNamespaces(ctx context.Context, c *kube.Client, name string) (Namespaces, error) {
	list, err := kube.All[corev1.Namespace](ctx, c, kube.Namespaces, kube.Query{Name: name})
	all := Namespaces{}
	for _, n := range list {
		all[n.Name] = n.Labels
	}
	return all, err
}

// Reach is the namespaces in which a policy acts.
type Reach struct {
	own, home string
	selector  labels.Selector
	named     []string
}

// NewReach reads a policy's reach. With an error, it is all that the policy might mean.
func NewReach(p metav1.Object, spec v1alpha1.Reach, home string) (Reach, error) {
	r := Reach{own: p.GetNamespace(), home: home}
	var err error
	if r.selector, err = Selector("namespaceSelector", spec.NamespaceSelector); err == nil && spec.NamespaceSelector != nil {
		r.named = []string{spec.NamespaceSelector.MatchLabels[corev1.LabelMetadataName]}
		for _, e := range spec.NamespaceSelector.MatchExpressions {
			if e.Key == corev1.LabelMetadataName && e.Operator == metav1.LabelSelectorOpIn {
				r.named = append(r.named, e.Values...)
			}
		}
	}
	return r, err
}

// Includes reports whether the policy acts in that namespace. One that is not in all is too new to judge.
func (r Reach) Includes(namespace string, all Namespaces) bool {
	if r.own != "" {
		return namespace == r.own
	}
	system := strings.HasPrefix(namespace, "kube-") || strings.HasPrefix(namespace, "knative-") || namespace == r.home
	set, known := all[namespace]
	return known && r.selector.Matches(set) && (!system || slices.Contains(r.named, namespace))
}
