package policy

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// NamespaceLabels are the labels of namespaces, by name.
type NamespaceLabels map[string]labels.Set

// ReadNamespaces reads the one with that name, or all if the name is empty.
func ReadNamespaces(ctx context.Context, c *kube.Client, name string) (NamespaceLabels, error) {
	namespaces, err := kube.All[corev1.Namespace](ctx, c, kube.Namespaces, kube.Query{Name: name})
	all := NamespaceLabels{}
	for _, namespace := range namespaces {
		all[namespace.Name] = namespace.Labels
	}
	return all, err
}

// Reach is the namespaces in which a policy acts.
type Reach struct {
	own      string   // of a namespaced policy
	upkeeps  []string // the namespaces that Upkeep itself lives in
	selector labels.Selector
	named    sets.Set[string] // those that the selector picks by name
}

// NewReach reads a policy's reach. With an error, the reach is all that the policy might mean.
func NewReach(p metav1.Object, spec v1alpha1.Reach, upkeeps []string) (Reach, error) {
	selector, err := Selector("namespaceSelector", spec.NamespaceSelector)
	reach := Reach{own: p.GetNamespace(), upkeeps: upkeeps, selector: selector}
	if err == nil && spec.NamespaceSelector != nil {
		reach.named = namesIn(spec.NamespaceSelector)
	}
	return reach, err
}

func namesIn(selector *metav1.LabelSelector) sets.Set[string] {
	names := sets.New(selector.MatchLabels[corev1.LabelMetadataName])
	for _, e := range selector.MatchExpressions {
		if e.Key == corev1.LabelMetadataName && e.Operator == metav1.LabelSelectorOpIn {
			names.Insert(e.Values...)
		}
	}
	return names
}

// Includes reports whether the policy acts in that namespace.
func (r Reach) Includes(namespace string, all NamespaceLabels) bool {
	if r.own != "" {
		return namespace == r.own
	}
	namespaceLabels, known := all[namespace]
	if !known {
		return false // it was created after the list, and the next pass will see it
	}
	if IsSystem(namespace, r.upkeeps) && !r.named.Has(namespace) {
		return false
	}
	return r.selector.Matches(namespaceLabels)
}

// IsSystem reports whether a namespace is Kubernetes' own, Knative's, or one of those that Upkeep lives in.
func IsSystem(namespace string, upkeeps []string) bool {
	isPlatforms := strings.HasPrefix(namespace, "kube-") || strings.HasPrefix(namespace, "knative-")
	return isPlatforms || slices.Contains(upkeeps, namespace)
}
