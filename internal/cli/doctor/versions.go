package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"upkeep.dev/upkeep/internal/cli/validate"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

var crds = kube.ClusterScoped("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions")

var (
	oldestKubernetes = utilversion.MajorMinor(1, 32)
	// An older Eventing ignores the annotation that spares the access reviews.
	oldestEventing = utilversion.MajorMinor(1, 19)
)

func (e *examination) checkVersions(ctx context.Context) (string, error) {
	kubernetes, err := e.Kube.ServerVersion(ctx)
	if err != nil {
		return "", err
	}
	if isOlder(kubernetes, oldestKubernetes) {
		e.note(Problem, fmt.Sprintf("Kubernetes is %s", kubernetes), fmt.Sprintf("upgrade to %s or later", oldestKubernetes))
	}
	hosts, err := e.hosts()
	if err != nil {
		return "", err
	}
	images := sets.New[string]()
	for _, h := range hosts {
		images.Insert(h.image)
	}
	named := strings.Join(sets.List(images), ", ")
	if images.Len() > 1 {
		e.note(Warning, "the functions run different images: "+named, reinstall)
	}
	if slices.ContainsFunc(hosts, func(h host) bool { return h.usesKnative }) {
		err = e.checkEventingVersion(ctx)
	}
	return fmt.Sprintf("Kubernetes %s; this command %s; image %s", kubernetes, e.Version, cmp.Or(named, "none")), err
}

func (e *examination) checkEventingVersion(ctx context.Context) error {
	definition, err := kube.Get[metav1.PartialObjectMetadata](ctx, e.Kube, crdOf(kube.APIServerSources))
	if err != nil {
		return kube.IgnoreNotFound(err) // checkSources reports that
	}
	if eventing := definition.Labels["app.kubernetes.io/version"]; isOlder(eventing, oldestEventing) {
		e.note(Warning, fmt.Sprintf("Knative Eventing is %s, which reviews the source's rights in every namespace", eventing),
			fmt.Sprintf("upgrade to %s or later, or set sources: none", oldestEventing))
	}
	return nil
}

// isOlder is false for a version that is no number, such as that of a build from source.
func isOlder(text string, oldest *utilversion.Version) bool {
	version, err := utilversion.ParseGeneric(text)
	return err == nil && version.LessThan(oldest)
}

func crdOf(r kube.Resource) kube.Ref {
	return crds.Ref("", r.Plural+"."+r.Group)
}

func (e *examination) checkCRDs(ctx context.Context) (string, error) {
	for _, kind := range policy.AllKinds {
		ref := crdOf(kind)
		installed, err := kube.Find[validate.CRD](ctx, e.Kube, ref)
		if err != nil {
			return "", err
		}
		if installed == nil {
			e.note(Problem, ref.Name+" is not installed", reinstall)
			continue
		}
		if missing := missingFields(installed.Schema(), validate.SchemaOf(kind), ""); len(missing) > 0 {
			e.note(Problem, fmt.Sprintf("%s is older than this command, and drops %s", ref.Name, wording.FirstFew(missing, ", ")),
				reinstall)
		}
	}
	return fmt.Sprintf("all %d have every field that this command knows", len(policy.AllKinds)), nil
}

// missingFields returns the paths that are in the wanted schema, and not in the installed one.
func missingFields(installed, wanted *spec.Schema, path string) []string {
	if wanted.Items != nil && installed.Items != nil {
		return missingFields(installed.Items.Schema, wanted.Items.Schema, path+"[]")
	}
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(wanted.Properties)) {
		field, isThere := installed.Properties[name]
		if !isThere {
			missing = append(missing, path+"."+name)
			continue
		}
		missing = append(missing, missingFields(&field, new(wanted.Properties[name]), path+"."+name)...)
	}
	return missing
}
