package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

// gitOpsPolicy is the MutatingAdmissionPolicy that keeps Flux and Argo CD from undoing a resize.
const gitOpsPolicy = "upkeep-gitops"

// checkGitOps has one finding for each Kustomization, HelmRelease or Application that has undone a slot.
func (e *examination) checkGitOps(ctx context.Context) (string, error) {
	seen, err := e.survey()
	if err != nil {
		return "", err
	}
	reverted := map[policy.GitOpsSource][]*kinds.Object{}
	for _, t := range seen.Targets {
		if o := t.Reverted(); o != nil {
			reverted[*o.AppliedBy] = append(reverted[*o.AppliedBy], o)
		}
	}
	version, isInstalled, err := e.findGitOpsPolicy(ctx)
	byName := func(a, b policy.GitOpsSource) int { return strings.Compare(a.String(), b.String()) }
	for _, source := range slices.SortedFunc(maps.Keys(reverted), byName) {
		var names []string
		for _, o := range reverted[source] {
			names = append(names, o.Ref.String())
		}
		slices.Sort(names)
		mend := fmt.Sprintf("add these lines to the spec of %s:\n%s", source, linesToIgnore(source, reverted[source]))
		if version != "" && !isInstalled {
			mend = fmt.Sprintf("install admission policy %s: run `helm upgrade`, or add the component config/gitops/%s. Or %s",
				gitOpsPolicy, version, mend)
		}
		e.note(Problem, fmt.Sprintf("%s has undone the resize of %s", source, wording.FirstFew(names, ", ")), mend)
	}
	if !isInstalled {
		return "", err
	}
	return "admission policy " + gitOpsPolicy + " keeps Flux and Argo CD from undoing a resize", nil
}

// findGitOpsPolicy returns the version in which the server has its API. That is empty if it has none.
func (e *examination) findGitOpsPolicy(ctx context.Context) (version string, isInstalled bool, _ error) {
	for _, version := range []string{"v1", "v1beta1"} {
		served, err := e.Kube.ServedIn(ctx, schema.GroupVersion{Group: admissionv1.GroupName, Version: version})
		if kube.IgnoreNotFound(err) != nil {
			return "", false, err
		}
		if i := slices.IndexFunc(served, func(s kube.Served) bool { return s.Kind == "MutatingAdmissionPolicyBinding" }); i >= 0 {
			binding, err := kube.Find[kube.Metadata](ctx, e.Kube, served[i].Ref("", gitOpsPolicy))
			return version, binding != nil, err
		}
	}
	return "", false, nil
}

// linesToIgnore returns the YAML by which a source leaves the sizes of those objects alone.
func linesToIgnore(source policy.GitOpsSource, objects []*kinds.Object) string {
	if source.Kind == policy.Application {
		return `ignoreDifferences:
- {group: "*", kind: "*", managedFieldsManagers: [` + kube.FieldManager + `]}
syncPolicy:
  syncOptions: [RespectIgnoreDifferences=true]`
	}
	rules := sets.New[string]()
	for _, o := range objects {
		rules.Insert(fmt.Sprintf("- {paths: [%s], target: {kind: %s, name: %q}}", strings.Join(o.SizePointers(), ", "), o.Ref.Kind, o.Ref.Name))
	}
	if source.Kind == policy.HelmRelease {
		return "driftDetection:\n  ignore:\n  " + strings.Join(sets.List(rules), "\n  ") +
			"\n# An upgrade of the release still sets each size that is in its values."
	}
	return "ignore: # from kustomize-controller 1.9; before that, take these fields out of Git\n" + strings.Join(sets.List(rules), "\n")
}
