package validate

import (
	"maps"
	"slices"
	"strings"

	"upkeep.dev/upkeep/internal/cli/manifest"
)

// This file finds what an unset template variable leaves of a selector. kubectl drops a null, and what is left selects more.
//
// Selectors are known by their fields' names, so that those in a template or in another tool's object count too.

const selectorFix = "give it a value, or remove it; to select everything, write {} for the whole selector"

// nullsInSelectors returns a fault for each null in the spec that is a selector, or a part of one.
func nullsInSelectors(object *manifest.Object) (faults []string) {
	walkSelectors(object.Object["spec"], "spec", false, func(value any, path string) {
		if value == nil {
			faults = append(faults, path+": is blank; "+selectorFix)
		}
	})
	return faults
}

// BlankSelectors is for another tool's object. Besides nulls it finds an empty matchLabels, which our own CRDs refuse.
func BlankSelectors(object *manifest.Object) []string {
	faults := nullsInSelectors(object)
	walkSelectors(object.Object["spec"], "spec", false, func(value any, path string) {
		mapping, _ := value.(map[string]any)
		labels, hasLabels := mapping["matchLabels"].(map[string]any)
		expressions, _ := mapping["matchExpressions"].([]any)
		if hasLabels && len(labels) == 0 && len(expressions) == 0 {
			faults = append(faults, path+".matchLabels: is empty; "+selectorFix)
		}
	})
	return faults
}

// walkSelectors visits each selector, and each value within one.
func walkSelectors(value any, path string, inSelector bool, visit func(value any, path string)) {
	mapping, _ := value.(map[string]any)
	// Whatever has matchLabels is a selector, as is an entry of kube-green's includeRef.
	_, hasLabels := mapping["matchLabels"]
	if inSelector = inSelector || hasLabels; inSelector {
		visit(value, path)
	}
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		walkSelectors(mapping[key], childPath(path, key), inSelector || isSelectorField(key), visit)
	}
	items, _ := value.([]any)
	for i, item := range items {
		walkSelectors(item, itemPath(path, i), inSelector, visit)
	}
}

// isSelectorField leaves out a pod's nodeSelector, which picks nothing to act on, and which charts often leave blank.
func isSelectorField(key string) bool {
	return key == "selector" || key != "nodeSelector" && strings.HasSuffix(strings.TrimSuffix(key, "s"), "Selector")
}
