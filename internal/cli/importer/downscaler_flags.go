package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/internal/cli/importer/downscaler"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
)

// This file says what the downscaler's flags keep it away from.

// usuallyExcludedNamespaces is the default of --exclude-namespaces.
const usuallyExcludedNamespaces = "kube-system,kube-downscaler"

// isGo tells GoKubeDownscaler from kube-downscaler.
func (d *downscalerImport) isGo() bool {
	return strings.Contains(d.controller.image, "gokubedownscaler")
}

// isExcludedBy matches patterns as each downscaler does: GoKubeDownscaler anywhere in a name, the other on all of it.
func (d *downscalerImport) isExcludedBy(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !d.isGo() {
			pattern = "^(?:" + pattern + ")$"
		}
		matched, _ := regexp.MatchString(pattern, name) // a bad pattern matches nothing
		return matched
	})
}

func (d *downscalerImport) passesOverNamespace(name string) bool {
	only := d.controller.list("namespace", "")
	isOutside := len(only) > 0 && !slices.Contains(only, name)
	return name != "" && (isOutside || d.isExcludedBy(d.controller.list("exclude-namespaces", usuallyExcludedNamespaces), name))
}

func (d *downscalerImport) isExcludedByName(workload *manifest.Object) bool {
	return d.isExcludedBy(d.controller.list("exclude-deployments", ""), workload.GetName())
}

// excludedNames are those of the patterns that are whole names, which a policy can except before the workload exists.
func (d *downscalerImport) excludedNames() []string {
	return slices.DeleteFunc(d.controller.list("exclude-deployments", ""), isPattern)
}

func isPattern(text string) bool {
	return len(validation.IsDNS1123Subdomain(text)) > 0
}

// passesOver goes by the workload's own annotations if the flags are not known. Those show that its kind was meant.
func (d *downscalerImport) passesOver(workload *manifest.Object) bool {
	included := d.controller.list("include-resources", kube.Deployments.Plural)
	isIncluded := slices.Contains(included, workloadKindOf(workload).Plural)
	if d.controller.Object == nil {
		return !isIncluded && len(downscalerAnnotations(workload)) == 0
	}
	return !isIncluded || d.isExcludedByName(workload) || workload == d.controller.Object
}

// annotationsOfNamespace adds the exclusion that --explicit-include stands for.
func (d *downscalerImport) annotationsOfNamespace(n *downscaledNamespace) downscaler.Annotations {
	annotations := downscalerAnnotations(n.object)
	if d.controller.isOn("explicit-include") {
		return kmap.Union(map[string]string{downscaler.Exclude: "true"}, annotations)
	}
	return annotations
}

// checkFlags warns of those that are not carried over. It fails for one without which more would sleep.
func (d *downscalerImport) checkFlags() error {
	d.warnOfSettings(d.controller, "check the policies against it", "deployment-time-annotation", "scale-children", "upscale-target-only")
	if patterns := d.controller.settings["exclude-deployments"]; patterns != "" && d.isGo() {
		d.on(d.controller.Object).warn("the policies except the workloads that exclude-deployments=%s matches now, and no later ones",
			patterns)
	}
	if labels := d.controller.settings["matching-labels"]; labels != "" {
		return fmt.Errorf("with all downscaler/ annotations: it takes only workloads with matching-labels=%s, "+
			"and the policies would take more", labels)
	}
	return nil
}
