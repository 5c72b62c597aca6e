package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/importer/downscaler"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// This file is about a default schedule in the downscaler's flags.
//
// The user replaces that with an overridable ClusterScaleSchedule, which leaves alone what a ScaleSchedule names or selects.
// So all that departs from the default gets a ScaleSchedule: one with its own rules, or a suspended one if it never sleeps.

// scheduleFlags each stand for the annotation of their name, less "default-".
var scheduleFlags = []string{"default-uptime", "default-downtime", "upscale-period", "downscale-period", "force-uptime", "force-downtime"}

// limitingFlags narrow what a default schedule does.
var limitingFlags = []string{"namespace", "exclude-deployments", "explicit-include", "downtime-replicas", "grace-period", "dry-run"}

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

func (d *downscalerImport) adviseOnDefaultSchedule() {
	if d.defaultSchedule == nil {
		return
	}
	settings := d.controller.settings
	limits := []string{
		"include-resources=" + cmp.Or(settings["include-resources"], kube.Deployments.Plural),
		"exclude-namespaces=" + cmp.Or(settings["exclude-namespaces"], usuallyExcludedNamespaces),
	}
	for _, flag := range limitingFlags {
		if value, isSet := settings[flag]; isSet {
			limits = append(limits, strings.TrimSuffix(flag+"="+value, "="))
		}
	}
	own := workloadKindOf(d.controller.Object).Of(d.controller.Object)
	advice := fmt.Sprintf("apply these policies, and then write a ClusterScaleSchedule with overridable: true for the rest. "+
		"Keep it to %s, and leave out %s itself", strings.Join(limits, " "), own)
	d.warnOfSettings(d.controller, advice, scheduleFlags...)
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
	if d.defaultSchedule == nil {
		return
	}
	spared := &sharedSchedule{}
	if downscalerAnnotations(n.object).HaveASetting() && len(whole.spec.Targets) == 0 {
		included := d.controller.list("include-resources", kube.Deployments.Plural)
		for _, kind := range workloadKinds {
			if slices.Contains(included, kind.Plural) {
				target := targetOf(kind)
				target.Selector = &metav1.LabelSelector{}
				spared.spec.Targets = append(spared.spec.Targets, target)
			}
		}
		workloads = slices.DeleteFunc(workloads, spared.selects)
	}
	for _, workload := range workloads {
		spared.add(workload)
	}
	name := "not-downscaled"
	for i, targets := range slices.Collect(slices.Chunk(spared.spec.Targets, mostTargets)) {
		converted := suspendedSchedule(targets)
		converted.Namespace, converted.Name = n.name, name
		if i > 0 {
			converted.Name = fmt.Sprintf("%s-%d", name, i+1)
		}
		source := n.object
		if len(workloads) > 0 {
			source = workloads[0]
		}
		if c := d.on(source); c.add(converted) {
			c.warn("the suspended ScaleSchedule %s keeps an overridable cluster policy away from what the default schedule spared",
				converted.Name)
		}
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
	suspended.Spec.Suspend = true
	suspended.Spec.Targets = targets
	suspended.Spec.Rules = []v1alpha1.ScaleRule{awake}
	return suspended
}
