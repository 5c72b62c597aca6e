package validate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

// This file finds kinds and names that no cluster can have. A function can only say that it did not find them.

// usualCleanupKinds are those of Kubernetes' own that people have expire.
var usualCleanupKinds = []kube.Resource{
	kube.Pods, kube.Jobs, kube.CronJobs, kube.Deployments, kube.StatefulSets, kube.Namespaces, kube.PVCs,
	kube.Secrets, kube.ConfigMaps,
}

func validateTargets(s *policy.Scale) error {
	known := []kube.Resource{kube.ReplicaSets, kube.ReplicationControllers}
	for _, row := range slices.Concat(kinds.BuiltIn, kinds.OptIn) {
		known = append(known, row.Resource)
	}
	var errs []error
	for i, target := range s.Spec.Targets {
		field := fmt.Sprintf("spec.targets[%d]", i)
		errs = append(errs, checkKind(field, target.APIVersion, target.Kind, known), checkName(field, target.Name))
	}
	return errors.Join(errs...)
}

func validateResources(c *policy.Cleanup) error {
	var errs []error
	for i, entry := range c.Spec.Resources {
		errs = append(errs, checkKind(fmt.Sprintf("spec.resources[%d]", i), entry.APIVersion, entry.Kind, usualCleanupKinds))
	}
	return errors.Join(errs...)
}

// checkKind refuses what is nearly a known kind. Another project's group may have any kind, even one called Deployment.
func checkKind(field, apiVersion, kind string, known []kube.Resource) error {
	group := schema.FromAPIVersionAndKind(apiVersion, kind).Group
	// The group of every CRD has a dot in it.
	isKubernetesGroup := !strings.Contains(group, ".")
	for _, meant := range known {
		isSameWord := strings.EqualFold(kind, meant.Kind) || strings.EqualFold(kind, wording.Plural(meant.Kind))
		if !isSameWord || group != meant.Group && !isKubernetesGroup {
			continue
		}
		var errs []error
		if group != meant.Group {
			errs = append(errs, fmt.Errorf("%s.apiVersion: %s has no %s that Upkeep can use; write %s",
				field, apiVersion, meant.Kind, meant.TypeMeta().APIVersion))
		}
		if kind != meant.Kind {
			errs = append(errs, fmt.Errorf("%s.kind: there is no kind %q; write %s", field, kind, meant.Kind))
		}
		return errors.Join(errs...)
	}
	return nil
}

func checkName(field, name string) error {
	switch {
	case name == "" || len(validation.IsDNS1123Subdomain(name)) == 0:
		return nil
	case strings.ContainsAny(name, "*?["):
		return fmt.Errorf("%s.name: %q is not read as a pattern; list each name, or use a selector", field, name)
	}
	return fmt.Errorf("%s.name: no workload can be called %q; write one name, in lower case, without its kind or namespace",
		field, name)
}
