// Package validate finds, without a cluster, what the API server or a function would refuse in a policy.
package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	sigsjson "sigs.k8s.io/json"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/spread"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// Ours reports whether an object is meant for Upkeep, even if its apiVersion is mistyped.
func Ours(o *manifest.Object) bool {
	group, _, _ := strings.Cut(strings.ToLower(o.GetAPIVersion()), "/")
	_, known := policy.KindNamed(o.GetKind())
	manager, _, _ := unstructured.NestedString(o.Object, "spec", "managedBy")
	return group == v1alpha1.GroupVersion.Group || o.GetKind() == "Job" && manager == v1alpha1.SpreadManager ||
		known && (!strings.Contains(group, ".") || strings.Contains(group, "upkeep") || nearest(group, []string{v1alpha1.GroupVersion.Group}) != "")
}

// Faults returns what is wrong with an object of ours, each with its field and its mend.
func Faults(o *manifest.Object) []string {
	r, known := policy.KindNamed(o.GetKind())
	switch {
	case o.Repeated != nil:
		return []string{o.Repeated.Error() + "; remove one of the two, or put --- between two objects"}
	case o.GetKind() == "Job" && o.GetAPIVersion() == "batch/v1":
		return check(o, spread.Validate)
	case !known:
		var kinds []string
		for _, r := range policy.Kinds {
			kinds = append(kinds, r.Kind)
		}
		return []string{fmt.Sprintf("kind: %q is not one of Upkeep's; %s", o.GetKind(), suggest(o.GetKind(), kinds))}
	case o.GetAPIVersion() != v1alpha1.GroupVersion.String():
		return []string{"apiVersion: write " + v1alpha1.GroupVersion.String()}
	}
	faults, readable := schemaFaults(o.DeepCopy(), schemaOf(r))
	if !readable {
		return faults
	}
	switch r {
	case policy.ScaleSchedules, policy.ClusterScaleSchedules:
		return append(faults, check(o, scale.Validate)...)
	case policy.CleanupPolicies, policy.ClusterCleanupPolicies:
		return append(faults, check(o, cleanup.Validate)...)
	case policy.BackupSchedules:
		return slices.Concat(faults, check(o, backup.Validate), check(o, jobTemplate))
	}
	return append(faults, check(o, func(m *v1alpha1.MemberCluster) error {
		_, err := policy.NewReach(m, m.Spec.Reach, "")
		return err
	})...)
}

// check asks a function for what a schema cannot know.
func check[T any](o *manifest.Object, validate func(*T) error) []string {
	typed := new(T)
	err := (&manifest.Object{Unstructured: *withoutStatus(o.DeepCopy())}).Into(typed)
	if err == nil {
		err = validate(typed)
	}
	if err == nil {
		return nil
	}
	return strings.Split(err.Error(), "\n")
}

func withoutStatus(o *unstructured.Unstructured) *unstructured.Unstructured {
	delete(o.Object, "status")
	return o
}

// jobTemplate finds the typos that would otherwise show only at the first slot.
func jobTemplate(s *v1alpha1.BackupSchedule) error {
	t := s.Spec.Template
	if (metav1.TypeMeta{APIVersion: t.APIVersion, Kind: t.Kind}) != kube.Jobs.TypeMeta() || len(t.Spec.Raw) == 0 {
		return nil
	}
	unknown, err := sigsjson.UnmarshalStrict(t.Spec.Raw, new(batchv1.JobSpec))
	if err = cmp.Or(append(unknown, err)...); err != nil {
		return fmt.Errorf("spec.template.spec is not a Job's: %w", err)
	}
	return nil
}

// nearest returns the choice that word is most likely a slip for, if any.
func nearest(word string, choices []string) (best string) {
	least := max(2, len(word)/3) + 1
	for _, choice := range choices {
		a, b := strings.ToLower(word), strings.ToLower(choice)
		distance := levenshtein.ComputeDistance(a[:min(len(a), 64)], b)
		if len(a) > 3 && (strings.Contains(a, b) || strings.Contains(b, a)) {
			distance = min(distance, 2)
		}
		if distance < least {
			best, least = choice, distance
		}
	}
	return best
}

func suggest(word string, choices []string) string {
	if best := nearest(word, choices); best != "" {
		return fmt.Sprintf("did you mean %s?", best)
	}
	return "use one of " + strings.Join(choices, ", ")
}
