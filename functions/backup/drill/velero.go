package drill

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// This file keeps a Velero Restore away from the original.

// RestoredNamespaces returns those into which a Velero Restore writes.
func RestoredNamespaces(fields map[string]any) []string {
	return slices.Sorted(maps.Values(readRestore(fields).NamespaceMapping))
}

// A restoreSpec is what keeps a Velero Restore away from the original.
type restoreSpec struct {
	BackupName              string            `json:"backupName"`
	IncludedNamespaces      []string          `json:"includedNamespaces"`
	NamespaceMapping        map[string]string `json:"namespaceMapping"`
	IncludedResources       []string          `json:"includedResources"`
	IncludeClusterResources any               `json:"includeClusterResources"`
}

// readRestore leaves a field of the wrong type empty, and the checks then ask for it.
func readRestore(fields map[string]any) restoreSpec {
	var spec restoreSpec
	data, _ := json.Marshal(fields["spec"]) // it came from JSON
	_ = kjson.Unmarshal(data, &spec)
	return spec
}

func hasWildcard(text string) bool {
	return strings.ContainsAny(text, "*?[{\\")
}

func checkVeleroRestore(s Step) []error {
	spec := readRestore(s.Content())
	var faults []error
	if spec.BackupName != step.BackupVariable && spec.BackupName != backupIDVariable {
		faults = append(faults, errors.New("backupName must be "+step.BackupVariable))
	}
	if len(spec.IncludedNamespaces) == 0 || slices.ContainsFunc(spec.IncludedNamespaces, hasWildcard) {
		faults = append(faults, errors.New("includedNamespaces must list the namespaces, with no wildcard"))
	}
	for _, namespace := range spec.IncludedNamespaces {
		if !hasWildcard(namespace) && !strings.Contains(spec.NamespaceMapping[namespace], drillVariable) {
			faults = append(faults, fmt.Errorf("it would restore into the original; give namespaceMapping the entry %s: %s-%[1]s",
				namespace, drillVariable))
		}
	}
	for _, name := range RestoredNamespaces(s.Sample(&v1alpha1.BackupSchedule{}).Object) {
		if len(name) > validation.DNS1123LabelMaxLength {
			faults = append(faults, fmt.Errorf("a name in namespaceMapping may have at most %d characters beside %s",
				validation.DNS1123LabelMaxLength-step.NameLength, drillVariable))
		}
	}
	if len(spec.IncludedResources) == 0 || slices.ContainsFunc(spec.IncludedResources, hasWildcard) {
		faults = append(faults, errors.New("includedResources must list what to restore, with no wildcard"))
	}
	if i := slices.IndexFunc(spec.IncludedResources, isOffLimits); i >= 0 {
		faults = append(faults, fmt.Errorf("includedResources must leave out cluster resources and Upkeep's policies; remove %s",
			spec.IncludedResources[i]))
	}
	if spec.IncludeClusterResources != nil && spec.IncludeClusterResources != false {
		faults = append(faults, errors.New("includeClusterResources must be false"))
	}
	return faults
}

// clusterResources are those that people most often list. includeClusterResources keeps out the rest.
var clusterResources = []string{
	"persistentvolumes", "pv", "nodes", "storageclasses", "customresourcedefinitions", "crd", "crds",
	"clusterroles", "clusterrolebindings",
}

// isOffLimits takes a resource in any of the ways in which Velero does.
func isOffLimits(resource string) bool {
	name, group, _ := strings.Cut(strings.ToLower(strings.TrimSpace(resource)), ".")
	isPolicy := slices.ContainsFunc(policy.AllKinds, func(r kube.Resource) bool {
		return group == "" && (name == r.Plural || name == strings.ToLower(r.Kind))
	})
	return isPolicy || strings.HasSuffix(group, v1alpha1.GroupVersion.Group) || slices.Contains(clusterResources, name)
}
