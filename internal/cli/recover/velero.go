package recover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

var veleroRestores = catalog.VeleroRestores.Resource

func (r recovery) veleroRestore(ctx context.Context) (*unstructured.Unstructured, error) {
	namespaces, _, _ := unstructured.NestedStringSlice(r.backup.Fields, "spec", "includedNamespaces")
	if len(namespaces) == 0 || strings.ContainsAny(strings.Join(namespaces, ""), "*?[{") {
		return nil, errors.New("it does not list its namespaces, so they cannot be mapped to new ones; see docs/guides/restoring.md")
	}
	spec := fields{"backupName": r.backup.Name, "includedNamespaces": namespaces}
	if slices.Equal(namespaces, []string{r.newName}) {
		return r.restoreInPlace(ctx, spec)
	}
	mapping := map[string]string{}
	for _, namespace := range namespaces {
		mapping[namespace] = r.newName
		if len(namespaces) > 1 {
			mapping[namespace] += "-" + namespace
		}
		if slices.Contains(namespaces, mapping[namespace]) {
			return nil, errors.New(mapping[namespace] + " is the name of another namespace in the backup; choose another --name")
		}
		if err := r.checkIsFree(ctx, kube.Namespaces.Ref("", mapping[namespace])); err != nil {
			return nil, err
		}
	}
	// A copy of a policy would go to work in the new namespace, and a copy of a schedule would write where the original does.
	var policies []string
	for _, kind := range append(slices.Clone(policy.Kinds), policy.Overrides) {
		policies = append(policies, kind.Plural+"."+kind.Group)
	}
	spec["namespaceMapping"], spec["excludedResources"] = mapping, policies
	return r.newObject(ctx, veleroRestores, spec)
}

// restoreInPlace brings back a namespace that is gone, under its own name and with its policies.
func (r recovery) restoreInPlace(ctx context.Context, spec fields) (*unstructured.Unstructured, error) {
	ref := kube.Namespaces.Ref("", r.newName)
	original, err := kube.Find[kube.Metadata](ctx, r.kube, ref)
	if err != nil {
		return nil, fmt.Errorf("%s is the name of the original, which may still exist; choose another --name: %w", r.newName, err)
	}
	if original != nil {
		return nil, fmt.Errorf("%s exists; choose another --name", ref)
	}
	return r.newObject(ctx, veleroRestores, spec)
}
