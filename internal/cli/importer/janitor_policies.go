package importer

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/importer/janitor"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// This file builds the cleanup policies that stand in for kube-janitor.

// description is the annotation in which a policy names the rules that it is made from.
const description = "kubernetes.io/description"

// kindPolicies are those for the rules of one kind. There are several only if rules name namespaces.
type kindPolicies struct {
	*janitorImport
	kind kube.Resource
	all  []*policy.Cleanup
}

// store adds all of a rule's filters, or none.
func (k *kindPolicies) store(rule janitor.Rule, filters []janitor.Filter) error {
	var all []*policy.Cleanup
	for _, before := range k.all {
		all = append(all, before.DeepCopy())
	}
	for _, filter := range filters {
		blank := k.newPolicy("janitor-"+nameOfKind(k.kind), filter.Namespaces)
		i := slices.IndexFunc(all, func(p *policy.Cleanup) bool { return reflect.DeepEqual(p.Spec.Reach, blank.Spec.Reach) })
		if i < 0 {
			if len(all) > 0 {
				blank.Name += fmt.Sprintf("-%d", len(all)+1)
			}
			blank.Annotations = map[string]string{description: "From kube-janitor's rules:"}
			i, all = len(all), append(all, blank)
		}
		entry := k.newEntry(k.kind)
		if entry.MaxAge = v1alpha1.Duration(rule.TTL); k.deployAnnotation != "" {
			entry.MaxAge, entry.MaxIdle = "", entry.MaxAge
		}
		entry.NamePattern = filter.Pattern
		if len(filter.Labels) > 0 {
			entry.Selector = &metav1.LabelSelector{MatchExpressions: filter.Labels}
		}
		all[i].Spec.Resources = append(all[i].Spec.Resources, entry)
		all[i].Annotations[description] += " " + rule.ID
		if _, err := asValidObject(all[i]); err != nil {
			return err
		}
	}
	k.all = all
	return nil
}

// nameOfKind adds the group of a kind that is not a usual one, since its plural may be another's too.
func nameOfKind(kind kube.Resource) string {
	if slices.Contains(usualKinds, kind) {
		return kind.Plural
	}
	return kind.GVR().GroupResource().String()
}

func (j *janitorImport) newPolicy(name string, namespaces []metav1.LabelSelectorRequirement) *policy.Cleanup {
	converted := &policy.Cleanup{TypeMeta: policy.ClusterCleanupPolicies.TypeMeta()}
	converted.Name = name
	converted.Spec.DryRun = true
	// kube-janitor deletes an object whoever made it.
	converted.Spec.ManagedJobs = v1alpha1.ManagedJobsDelete

	namespaces = slices.Clone(namespaces)
	require := func(operator metav1.LabelSelectorOperator, names ...string) {
		namespaces = append(namespaces, metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: operator, Values: names})
	}
	if included := j.controller.list("include-namespaces", "all"); !slices.Contains(included, "all") {
		require(metav1.LabelSelectorOpIn, included...)
	}
	if j.Cluster != nil && j.Cluster.namespace != "" {
		converted.Name += "-in-" + j.Cluster.namespace
		require(metav1.LabelSelectorOpIn, j.Cluster.namespace)
	}
	// Upkeep skips kube-system by itself, unless a selector names it.
	excluded := j.controller.list("exclude-namespaces", metav1.NamespaceSystem)
	if len(excluded) > 0 && (len(namespaces) > 0 || !slices.Equal(excluded, []string{metav1.NamespaceSystem})) {
		require(metav1.LabelSelectorOpNotIn, excluded...)
	}
	converted.Spec.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: namespaces}
	return converted
}

func (j *janitorImport) newEntry(kind kube.Resource) v1alpha1.CleanupResource {
	entry := v1alpha1.CleanupResource{APIVersion: kind.TypeMeta().APIVersion, Kind: kind.Kind}
	if policy.CheckPlural(kind, "") != nil {
		entry.Resource = kind.Plural
	}
	if seconds, _ := strconv.Atoi(j.controller.settings["delete-notification"]); seconds > 0 {
		entry.Notice = v1alpha1.Duration(duration.Format(time.Duration(seconds) * time.Second))
	}
	return entry
}

func (j *janitorImport) addDryRun(c *conversion, converted *policy.Cleanup) {
	if c.add(converted) && !slices.Contains(j.Switch.dryRuns, converted.Name) {
		j.Switch.dryRuns = append(j.Switch.dryRuns, converted.Name)
	}
}
