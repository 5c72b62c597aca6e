// Package resize is what `wake` and `restore` do to workloads. That takes no policy, and no running Upkeep.
package resize

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
)

// shortNames are kubectl's for the built-in kinds that have no /scale. Discovery gives those of the others.
var shortNames = map[kube.Resource][]string{kube.Autoscalers: {"hpa"}, kube.CronJobs: {"cj"}}

// A Workload is a target as the command line deals with it.
type Workload struct {
	scale.Target
	// HasPolicy says that a policy in force has it as a target.
	HasPolicy bool
	// MayHavePolicy says that one which is not in force, or which the user cannot see, may have it as a target.
	MayHavePolicy bool
	// MayHaveHiddenPolicy says the latter.
	MayHaveHiddenPolicy bool

	shortNames map[kube.Resource][]string
}

// Policies are the scale policies that the user can see.
type Policies struct {
	Visible []policy.Stored[policy.Scale]
	// SomeAreHidden says that the user may not list all kinds of them.
	SomeAreHidden bool
}

// List returns all that can be resized in a namespace, or in any, and a warning for each kind that could not be read.
func List(
	ctx context.Context, env pass.Env, policies Policies, namespace string,
) (workloads []*Workload, warnings []error, err error) {
	resources, err := resizableResources(ctx, env.Kube)
	if err != nil {
		return nil, nil, err
	}
	byID := map[scale.ID]*Workload{}
	q := kube.Query{Namespace: namespace}
	for resource := range resources {
		kind := scale.KindOf(resource)
		gathered := kind.Gather(ctx, env.Kube, q)
		if err := gathered.Err(q); kube.IsUnavailable(err) && slices.Contains(scale.BuiltIn, kind) {
			return nil, nil, err
		} else if err != nil {
			warnings = append(warnings, err)
		}
		for _, name := range gathered.Namespaces() {
			for _, object := range gathered.In(name, "") {
				id := object.WorkloadID()
				byID[id] = cmp.Or(byID[id], &Workload{shortNames: resources})
				byID[id].add(object)
			}
		}
	}
	if err := markThoseWithPolicies(ctx, env, policies, namespace, byID); err != nil {
		return nil, nil, err
	}
	byAddress := func(a, b *Workload) int { return cmp.Compare(a.Ref().String(), b.Ref().String()) }
	return slices.SortedFunc(maps.Values(byID), byAddress), warnings, nil
}

func (w *Workload) add(object *scale.Object) {
	if object.Scales == nil {
		w.Workload = object
	} else {
		w.HPA = cmp.Or(w.HPA, object)
	}
}

// resizableResources returns them with their short names. A group that does not answer is left out.
func resizableResources(ctx context.Context, c *kube.Client) (map[kube.Resource][]string, error) {
	groups, err := c.Groups(ctx)
	if err != nil {
		return nil, err
	}
	resources := maps.Clone(shortNames)
	for _, inGroup := range kube.Map(c, groups, func(g metav1.APIGroup) []kube.Served { return withScale(ctx, c, g) }) {
		for _, served := range inGroup {
			resources[served.Resource] = served.ShortNames
		}
	}
	return resources, nil
}

// withScale returns a group's namespaced resources that have /scale, each in the best version that has it.
func withScale(ctx context.Context, c *kube.Client, group metav1.APIGroup) []kube.Served {
	var found []kube.Served
	seen := sets.New[string]()
	for _, version := range group.Versions {
		all, _ := c.ServedIn(ctx, schema.GroupVersion{Group: group.Name, Version: version.Version})
		for _, served := range all {
			if !served.ClusterScoped && slices.Contains(served.Subresources, "scale") && !seen.Has(served.Plural) {
				seen.Insert(served.Plural)
				found = append(found, served)
			}
		}
	}
	return found
}

func markThoseWithPolicies(
	ctx context.Context, env pass.Env, policies Policies, namespace string, workloads map[scale.ID]*Workload,
) error {
	seen, err := scale.Observe(ctx, env, policies.Visible, nil, namespace)
	if err != nil {
		return err
	}
	for _, n := range seen.Namespaces {
		n.Observe(ctx)
		for _, target := range n.FindTargets().Targets {
			if w := workloads[target.Objects()[0].WorkloadID()]; w != nil {
				w.Target = target
				w.HasPolicy = len(target.LivePolicies()) > 0
			}
		}
	}
	for _, w := range workloads {
		isSelectable := !w.Objects()[0].IsControlled() || w.Original() != ""
		w.MayHaveHiddenPolicy = policies.SomeAreHidden && isSelectable
		w.MayHavePolicy = w.HasPolicy || w.MayHaveHiddenPolicy || slices.ContainsFunc(policies.Visible, w.mayBeMeantBy)
	}
	return nil
}

// mayBeMeantBy is for a policy that finds no targets now, because it is suspended or invalid, but may again.
func (w *Workload) mayBeMeantBy(stored policy.Stored[policy.Scale]) bool {
	s := stored.Object
	isInNamespace := policy.IsClusterWide(s) || s.Namespace == w.Ref().Namespace
	isIdle := s.Spec.Suspend || s.Spec.DryRun || !pass.FaultOf(s).OK
	return isInNamespace && isIdle && scale.MayTarget(s, w.Objects()[0])
}

// Is reports whether the workload, or its autoscaler, goes by that name as kubectl takes it:
// web, deploy/web or deployments.apps/web.
func (w *Workload) Is(text string) bool {
	return slices.ContainsFunc(w.Objects(), func(o *scale.Object) bool { return w.goesBy(o.Ref, text) })
}

func (w *Workload) goesBy(ref kube.Ref, text string) bool {
	kindAndGroup, name, hasKind := strings.Cut(strings.ToLower(text), "/")
	if !hasKind {
		return ref.Name == text
	}
	kind, group, _ := strings.Cut(kindAndGroup, ".")
	spellings := append([]string{strings.ToLower(ref.Kind), ref.Plural}, w.shortNames[ref.Resource]...)
	return ref.Name == name && slices.Contains(spellings, kind) && strings.HasPrefix(ref.Group, group)
}

// Original returns the saved size, or nothing if there is none.
func (w *Workload) Original() string {
	var sizes []string
	for _, o := range w.Objects() {
		if o.HasSaved && o.ViaScale {
			sizes = append(sizes, o.Measure.Format(o.Saved)) // its present size has not been read
		} else if o.HasSaved {
			sizes = append(sizes, o.Measure.Format(o.Original()))
		}
	}
	return strings.Join(sizes, ", ")
}
