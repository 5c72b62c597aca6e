package kinds

import (
	"encoding/json"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/fieldpath"
)

// This file reads from a template what it backs up, for the kinds that say.

func isOfKind(template v1alpha1.BackupTemplate, kind *catalog.Kind) bool {
	return schema.FromAPIVersionAndKind(template.APIVersion, template.Kind).GroupKind() == kind.GroupKind()
}

func (s *Series) textIn(kind *catalog.Kind, field fieldpath.Path) string {
	if !isOfKind(s.Spec.Template, kind) {
		return ""
	}
	return field.Text(map[string]any{"spec": s.TemplateSpec()})
}

// SourcePVC names the one PVC of a VolumeSnapshot. It is empty for any other template.
func (s *Series) SourcePVC() string {
	return s.textIn(catalog.VolumeSnapshots, sourcePVC)
}

// PostgresCluster names that of a CloudNativePG Backup in the same way.
func (s *Series) PostgresCluster() string {
	return s.textIn(catalog.PostgresBackups, ".spec.cluster.name")
}

// IsVelero reports whether a template is that of a Velero Backup.
func IsVelero(template v1alpha1.BackupTemplate) bool {
	return isOfKind(template, catalog.VeleroBackups)
}

// VeleroIncludes reports whether such a template takes in a namespace.
func (s *Series) VeleroIncludes(namespace string) bool {
	var spec struct {
		Included []string `json:"includedNamespaces"`
		Excluded []string `json:"excludedNamespaces"`
	}
	_ = json.Unmarshal(s.Spec.Template.Spec.Raw, &spec) // Velero refuses a field of another type
	matches := func(pattern string) bool {
		isMatch, _ := path.Match(pattern, namespace)
		return isMatch
	}
	return (len(spec.Included) == 0 || slices.ContainsFunc(spec.Included, matches)) && !slices.ContainsFunc(spec.Excluded, matches)
}
