package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
)

// This file refuses an object whose kind or name no server would take. It would otherwise be skipped, or misplaced, in silence.

// leaveOutMisnamed takes such objects out of the sources.
func (in *importer) leaveOutMisnamed() {
	in.Objects = slices.DeleteFunc(slices.Clone(in.Objects), func(object *manifest.Object) bool {
		err := checkIdentity(object)
		if err != nil {
			in.on(object).leaveOut(err)
		}
		return err != nil
	})
}

func checkIdentity(object *manifest.Object) error {
	meant, isKnown := kindMeantBy(kindOf(object))
	if !isKnown {
		return nil
	}
	corrected := &manifest.Object{Unstructured: *object.DeepCopy()}
	corrected.SetGroupVersionKind(meant.GroupKind().WithVersion(meant.Version))
	needsName := isFormat(meant) || len(downscalerAnnotations(corrected)) > 0 || holdsRules(corrected) || isController(corrected)
	if !needsName && !asksJanitor(corrected) {
		return nil
	}
	namespace, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "namespace")
	switch {
	case meant.GroupKind() != kindOf(object):
		return fmt.Errorf("its apiVersion or kind is mistyped; did you mean %s of %s?", meant.Kind, meant.TypeMeta().APIVersion)
	case object.GetName() == "" && (needsName || object.GetGenerateName() == ""):
		return errors.New("metadata.name is missing, or is not text; write it, in quotes if it looks like a number")
	case namespace != nil && namespace != any(object.GetNamespace()):
		return errors.New("metadata.namespace is not text; put it in quotes")
	}
	return nil
}

func isFormat(kind kube.Resource) bool {
	return slices.ContainsFunc(formats, func(f format) bool { return f.Resource == kind })
}

// kindMeantBy returns the kind that import knows by that name, or by nearly that name.
func kindMeantBy(written schema.GroupKind) (_ kube.Resource, isKnown bool) {
	known := slices.Clone(usualKinds)
	for _, f := range formats {
		known = append(known, f.Resource)
	}
	name := strings.TrimRight(written.Kind, " .")
	for _, kind := range known {
		// Another project may have a kind of the same name, but the group of every CRD has a dot in it.
		sameGroup := strings.EqualFold(kind.Group, written.Group) || !strings.Contains(written.Group, ".")
		if sameGroup && (strings.EqualFold(kind.Kind, name) || strings.EqualFold(kind.Plural, name)) {
			return kind, true
		}
	}
	return kube.Resource{}, false
}
