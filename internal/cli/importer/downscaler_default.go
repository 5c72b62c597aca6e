package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/importer/downscaler"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// This file is about a default schedule in the downscaler's flags.
//
// That becomes an overridable ClusterScaleSchedule, which leaves alone what a ScaleSchedule names or selects.
// So all that departs from the default gets a ScaleSchedule: one with its own rules, or a suspended one if it never sleeps.

// scheduleFlags each stand for the annotation of their name, less "default-".
var scheduleFlags = []string{"default-uptime", "default-downtime", "upscale-period", "downscale-period", "force-uptime", "force-downtime"}

// readDefaultSchedule returns the flags as annotations, or nil if they put nothing to sleep.
func (d *downscalerImport) readDefaultSchedule() downscaler.Annotations {
	annotations := downscaler.Annotations{}
	for _, flag := range scheduleFlags {
		if value := d.controller.settings[flag]; value != "" {
			annotations[downscaler.Prefix+strings.TrimPrefix(flag, "default-")] = value
		}
	}
	if converted, err := d.scheduleOf(annotations); err == nil && len(converted.Spec.Rules) == 0 {
		return nil
	}
	return annotations
}

// convertDefaultSchedule adds the cluster policy, and returns what that does in each namespace. It has no targets if there is none.
func (d *downscalerImport) convertDefaultSchedule() *sharedSchedule {
	// With --explicit-include, the default is only for what has annotations, and so a policy of its own.
	if d.defaultSchedule == nil || d.controller.isOn("explicit-include") {
		return &sharedSchedule{}
	}
	c := d.on(d.controller.Object)
	shared := d.selectAll(c, d.defaultSchedule)
	namespaces, err := d.namespacesOfDefault(c)
	isWorkload := func(o *manifest.Object) bool { return workloadKindOf(o).Kind != "" }
	names, namesErr := d.namesExcludedBy(c, "exclude-deployments", "", isWorkload)
	if d.controller.unread != "" {
		err = fmt.Errorf("%s could not be read, and may keep it away from some workloads", d.controller.unread)
	}
	if err = cmp.Or(err, namesErr); err != nil {
		c.leaveOut(fmt.Errorf("its default schedule: %w", err))
	}
	if err != nil || len(shared.spec.Targets) == 0 {
		return &sharedSchedule{}
	}

	var itself []*manifest.Object
	if !d.passesOverNamespace(d.controller.GetNamespace()) {
		itself = append(itself, d.controller.Object)
	}
	shared.except(itself, names)
	converted := &policy.Scale{TypeMeta: policy.ClusterScaleSchedules.TypeMeta()}
	converted.Name = "downscaler-default"
	if d.Cluster != nil && d.Cluster.namespace != "" {
		converted.Name += "-in-" + d.Cluster.namespace
	}
	converted.Spec.ScaleScheduleSpec, converted.Spec.NamespaceSelector, converted.Spec.Overridable = shared.spec, namespaces, true
	converted.Spec.DryRun = d.controller.isOn("dry-run")
	if c.meaning = shared.meaning; !c.add(converted) {
		return &sharedSchedule{}
	}
	if d.Cluster == nil {
		d.Warnings = append(d.Warnings, switchByDay)
	}
	d.Switch.replacesDownscaler = d.Cluster != nil && d.Cluster.namespace == ""
	return shared
}

func (d *downscalerImport) namespacesOfDefault(c *conversion) (*metav1.LabelSelector, error) {
	selector := &metav1.LabelSelector{}
	require := func(operator metav1.LabelSelectorOperator, names []string) {
		if len(names) > 0 {
			requirement := metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: operator, Values: names}
			selector.MatchExpressions = append(selector.MatchExpressions, requirement)
		}
	}
	require(metav1.LabelSelectorOpIn, d.controller.list("namespace", ""))
	if d.Cluster != nil && d.Cluster.namespace != "" {
		require(metav1.LabelSelectorOpIn, []string{d.Cluster.namespace})
	}
	isNamespace := func(o *manifest.Object) bool { return kindOf(o) == kube.Namespaces.GroupKind() }
	excluded, err := d.namesExcludedBy(c, "exclude-namespaces", usuallyExcludedNamespaces, isNamespace)
	require(metav1.LabelSelectorOpNotIn, excluded)
	return selector, err
}

// namesExcludedBy returns the names that a flag excludes, since a policy takes no patterns. Only a cluster can say what those match.
func (d *downscalerImport) namesExcludedBy(c *conversion, flag, otherwise string, isOfKind func(*manifest.Object) bool) ([]string, error) {
	patterns := d.controller.list(flag, otherwise)
	names := sets.New(slices.DeleteFunc(slices.Clone(patterns), isPattern)...)
	// GoKubeDownscaler takes even a plain name as a part of longer ones.
	hasPatterns := slices.ContainsFunc(patterns, isPattern) || strings.Contains(strings.Join(patterns, ""), ".") ||
		d.isGo() && d.controller.settings[flag] != ""
	if hasPatterns && d.Cluster == nil {
		return nil, fmt.Errorf("%s=%s has a pattern, and files cannot say what that matches; use --from-cluster",
			flag, strings.Join(patterns, ","))
	}
	for _, object := range d.Objects {
		if isOfKind(object) && d.isExcludedBy(patterns, object.GetName()) {
			names.Insert(object.GetName())
		}
	}
	if hasPatterns {
		c.warn("%s=%s is a pattern; the default schedule's policy leaves out the names that match it now, and no later ones",
			flag, strings.Join(patterns, ","))
	}
	return sets.List(names), nil
}

// withDefaultSchedule completes an object's annotations from the flags.
func (d *downscalerImport) withDefaultSchedule(object *manifest.Object, annotations downscaler.Annotations) downscaler.Annotations {
	merged, disputed := annotations.Under(d.defaultSchedule)
	if len(disputed) > 0 && !d.isGo() && downscalerAnnotations(object).HaveASetting() {
		d.on(object).warn("its annotations replace the flags' %s, as in GoKubeDownscaler; kube-downscaler would go by that too",
			strings.Join(disputed, " and "))
	}
	return merged
}

// spare keeps the cluster policy away from a Namespace and from workloads that have annotations, and get no rules from them.
func (d *downscalerImport) spare(n *downscaledNamespace, whole *sharedSchedule, workloads []*manifest.Object) {
	if len(d.byDefault.spec.Targets) == 0 {
		return
	}
	spared := &sharedSchedule{}
	if downscalerAnnotations(n.object).HaveASetting() {
		for _, target := range d.byDefault.spec.Targets {
			if target.Except = nil; !whole.selectsKind(target.Kind) {
				spared.spec.Targets = append(spared.spec.Targets, target)
			}
		}
	}
	for _, workload := range workloads {
		if d.byDefault.selects(workload) && !spared.selects(workload) && !d.passesOver(workload) {
			spared.add(workload)
		}
	}
	name := "not-downscaled"
	for i, targets := range slices.Collect(slices.Chunk(spared.spec.Targets, mostTargets)) {
		converted := suspendedSchedule(targets)
		converted.Namespace, converted.Name = n.name, name
		if i > 0 {
			converted.Name = fmt.Sprintf("%s-%d", name, i+1)
		}
		d.on(cmp.Or(append(spared.workloads, n.object)...)).add(converted)
	}
}

func suspendedSchedule(targets []v1alpha1.Target) *v1alpha1.ScaleSchedule {
	for i := range targets {
		targets[i].Optional = true
	}
	// A policy must have a rule.
	awake := v1alpha1.ScaleRule{Name: "awake", Restore: true}
	awake.Schedule = "@daily"
	suspended := &v1alpha1.ScaleSchedule{TypeMeta: policy.ScaleSchedules.TypeMeta()}
	suspended.Annotations = map[string]string{description: "Keeps the downscaler's default schedule away from its targets."}
	suspended.Spec.Suspend = true
	suspended.Spec.Targets = targets
	suspended.Spec.Rules = []v1alpha1.ScaleRule{awake}
	return suspended
}
