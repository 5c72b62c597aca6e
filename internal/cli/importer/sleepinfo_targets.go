package importer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/kube"
)

// A sleepFilter is an entry of includeRef or excludeRef. Its name counts for its kind, and its labels for every kind.
type sleepFilter struct {
	APIVersion  string            `json:"apiVersion"`
	Kind        string            `json:"kind"`
	Name        string            `json:"name"`
	MatchLabels map[string]string `json:"matchLabels"`
}

func (f sleepFilter) names(target v1alpha1.Target) bool {
	group, _, _ := strings.Cut(target.APIVersion, "/")
	return f.Name != "" && f.Kind == target.Kind && strings.HasPrefix(f.APIVersion, group+"/")
}

type sleepPatch struct {
	Target metav1.GroupKind `json:"target"`
	Patch  string           `json:"patch"`
}

func (c *conversion) sleepTargets(old sleepInfoSpec) ([]v1alpha1.Target, error) {
	for i, filter := range old.IncludeRef {
		if filter.Name == "" && len(filter.MatchLabels) == 0 {
			return nil, fmt.Errorf("spec.includeRef[%d]: has no name and no labels, so everything would sleep; fill it in, or remove it", i)
		}
	}
	kinds := c.sleepingKinds(old)
	for _, filter := range slices.Concat(old.IncludeRef, old.ExcludeRef) {
		if filter.Name != "" && !slices.ContainsFunc(kinds, filter.names) {
			c.warn("the entry for %q is not carried over: its apiVersion and kind are none that sleeps, so it had no effect", filter.Name)
		}
	}
	selector, err := sleepSelector(old)
	if err != nil {
		return nil, err
	}
	var targets []v1alpha1.Target
	for _, target := range kinds {
		included, excluded := namesFor(target, old.IncludeRef), namesFor(target, old.ExcludeRef)
		switch {
		case len(included) == 0:
			target.Selector = selector
			for _, name := range excluded {
				target.Except = append(target.Except, v1alpha1.Exception{Name: name})
			}
		case len(included) > 1 || slices.Contains(excluded, included[0]):
			c.warn("no %s sleeps, as before: kube-green needs every entry of includeRef, and none of excludeRef, to match", target.Kind)
			continue
		default:
			target.Name = included[0]
			kind := schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind()
			named := c.byName[objectName{kind, c.source.GetNamespace(), target.Name}]
			if named != nil && !isTargeted(named, []v1alpha1.Target{{Kind: target.Kind, Selector: selector}}) {
				c.warn("%s %s does not sleep, as before: includeRef names it, but its labels do not match", target.Kind, target.Name)
				continue
			}
			if selector.Size() > 0 {
				c.warn("%s %s now sleeps whatever its labels, since a target has a name or a selector", target.Kind, target.Name)
			}
		}
		// kube-green does not mind a namespace that has none of some kind.
		target.Optional = true
		targets = append(targets, target)
	}
	if len(targets) == 0 {
		return nil, errors.New("it puts nothing to sleep that Upkeep can")
	}
	return targets, nil
}

// sleepingKinds returns a target for each kind, with neither a name nor a selector.
func (c *conversion) sleepingKinds(old sleepInfoSpec) []v1alpha1.Target {
	var kinds []v1alpha1.Target
	add := func(sleeps bool, target v1alpha1.Target) {
		isSame := func(other v1alpha1.Target) bool {
			return other.APIVersion == target.APIVersion && other.Kind == target.Kind
		}
		if sleeps && !slices.ContainsFunc(kinds, isSame) {
			kinds = append(kinds, target)
		}
	}
	add(ptr.Deref(old.SuspendDeployments, true), targetOf(kube.Deployments))
	add(ptr.Deref(old.SuspendStatefulSets, true), targetOf(kube.StatefulSets))
	add(old.SuspendCronJobs, targetOf(kube.CronJobs))
	for _, patch := range old.Patches {
		target, err := patch.asTarget()
		if err != nil {
			c.warn("the patch for %s is not carried over, so those no longer sleep: %v", patch.Target.String(), err)
			// In kube-green a patch replaces the built-in one, so the kind never went to 0.
			kinds = slices.DeleteFunc(kinds, func(t v1alpha1.Target) bool {
				return schema.FromAPIVersionAndKind(t.APIVersion, t.Kind).GroupKind() == schema.GroupKind(patch.Target)
			})
		}
		add(err == nil, target)
	}
	return kinds
}

func targetOf(kind kube.Resource) v1alpha1.Target {
	return v1alpha1.Target{APIVersion: kind.TypeMeta().APIVersion, Kind: kind.Kind}
}

func namesFor(target v1alpha1.Target, filters []sleepFilter) []string {
	names := sets.New[string]()
	for _, filter := range filters {
		if filter.names(target) {
			names.Insert(filter.Name)
		}
	}
	return sets.List(names)
}

// sleepSelector needs every label of includeRef, and refuses each one of excludeRef by itself.
func sleepSelector(old sleepInfoSpec) (*metav1.LabelSelector, error) {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for _, filter := range old.IncludeRef {
		for key, value := range filter.MatchLabels {
			if earlier, isSet := selector.MatchLabels[key]; isSet && earlier != value {
				return nil, fmt.Errorf("includeRef needs two values of label %q at once, so nothing ever slept", key)
			}
			selector.MatchLabels[key] = value
		}
	}
	excluded := map[string][]string{}
	for _, filter := range old.ExcludeRef {
		for key, value := range filter.MatchLabels {
			excluded[key] = append(excluded[key], value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(excluded)) {
		selector.MatchExpressions = append(selector.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: excluded[key]})
	}
	return selector, nil
}

type patchOperation struct {
	Op    string               `json:"op"`
	Path  string               `json:"path"`
	Value runtime.RawExtension `json:"value"`
}

// usualPatches are, by kind, how a path and its value start in the patch that does what Upkeep does by itself.
var usualPatches = map[string]string{
	"Deployment.apps":            "/spec/replicas 0",
	"StatefulSet.apps":           "/spec/replicas 0",
	"CronJob.batch":              "/spec/suspend true",
	"DaemonSet.apps":             "/spec/template/spec/nodeSelector",
	"ScaledObject.keda.sh":       `/metadata/annotations/autoscaling.keda.sh~1paused-replicas "0"`,
	"Cluster.postgresql.cnpg.io": `/metadata/annotations/cnpg.io~1hibernation "on"`,
}

func (p sleepPatch) asTarget() (v1alpha1.Target, error) {
	var operations []patchOperation
	err := yaml.Unmarshal([]byte(p.Patch), &operations)
	if err != nil || len(operations) != 1 || operations[0].Op != "add" && operations[0].Op != "replace" {
		return v1alpha1.Target{}, errors.New("it does more than set one field")
	}
	operation := operations[0]
	kind := schema.GroupKind(p.Target)
	usual, hasUsual := usualPatches[kind.String()]
	if hasUsual && strings.HasPrefix(operation.Path+" "+string(operation.Value.Raw), usual) {
		return targetOf(kinds.RowOf(kind).Resource), nil
	}
	if kinds.RowOf(kind) != nil || !strings.Contains(kind.Group, ".") {
		return v1alpha1.Target{}, errors.New("it is not a way in which Upkeep puts that kind to sleep")
	}
	// Only the group of a target's apiVersion counts.
	target := v1alpha1.Target{APIVersion: kind.Group + "/v1", Kind: kind.Kind}
	target.Sleep = &v1alpha1.Sleep{Path: strings.ReplaceAll(operation.Path, "/", "."), Value: operation.Value}
	if strings.ContainsAny(operation.Path, ".~") || rules.ValidateTarget(target) != nil {
		return v1alpha1.Target{}, errors.New("a sleep is true, false, a number or a string, in a plain field below spec")
	}
	return target, nil
}
