// Package resize is what `wake` and `restore` do to workloads. That takes no policy, and no running Upkeep.
package resize

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A Workload is a target as the command line deals with it.
type Workload struct {
	target.Target
	// HasPolicy says that a policy in force has it as a target.
	HasPolicy bool
	// MayHavePolicy says that one which is not in force, or which the user cannot see, may have it as a target.
	MayHavePolicy bool
	// MayHaveHiddenPolicy says the latter.
	MayHaveHiddenPolicy bool
	// SizeErr says why the size of a custom resource could not be read, if that was tried.
	SizeErr error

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
	ctx context.Context, env reconcile.Env, policies Policies, namespace string,
) (workloads []*Workload, warnings []error, err error) {
	found, err := discover(ctx, env.Kube)
	if err != nil {
		return nil, nil, err
	}
	objects, warnings, err := found.read(ctx, env.Kube, namespace)
	if err != nil {
		return nil, nil, err
	}
	byID := map[kinds.ID]*Workload{}
	for _, object := range objects {
		id := object.WorkloadID()
		byID[id] = cmp.Or(byID[id], &Workload{shortNames: found.shortNames})
		byID[id].add(object)
	}
	joinCompanions(byID)
	if err := markThoseWithPolicies(ctx, env, policies, namespace, byID); err != nil {
		return nil, nil, err
	}
	byAddress := func(a, b *Workload) int { return cmp.Compare(a.Ref().String(), b.Ref().String()) }
	return slices.SortedFunc(maps.Values(byID), byAddress), warnings, nil
}

func (w *Workload) add(object *kinds.Object) {
	if object.Scales == nil {
		w.Workload = object
	} else {
		w.HPA = cmp.Or(w.HPA, object)
	}
}

// joinCompanions gives a ScaledObject its workload, and a Revision its Service. Those are then no workloads
// of their own, unless one has a saved size. Nor is a Revision that is out of use and has none.
func joinCompanions(workloads map[kinds.ID]*Workload) {
	var joined []kinds.ID
	for id, w := range workloads {
		if w.Workload == nil {
			continue
		}
		if companionID := cmp.Or(w.Workload.Drives, w.Workload.PartOf); companionID != nil && workloads[*companionID] != nil {
			w.Companion = workloads[*companionID].Workload
			joined = append(joined, *companionID)
		}
		if !w.IsInUse() {
			joined = append(joined, id)
		}
	}
	for _, id := range joined {
		if w := workloads[id]; w != nil && w.Original() == "" {
			delete(workloads, id)
		}
	}
}

func markThoseWithPolicies(
	ctx context.Context, env reconcile.Env, policies Policies, namespace string, workloads map[kinds.ID]*Workload,
) error {
	seen, err := scale.TakeSurvey(ctx, env, policies.Visible, namespace)
	if err != nil {
		return err
	}
	for _, target := range seen.Targets {
		id := target.Objects()[0].WorkloadID()
		// An object that sleeps by a field is found only through its policy, for as long as it is awake.
		if workloads[id] == nil {
			workloads[id] = &Workload{Target: target}
		}
		// The policy may have lost track of how the object was resized, which its own marks still say.
		if target.Damage() == nil {
			workloads[id].Target = target
		}
		workloads[id].HasPolicy = len(target.LivePolicies()) > 0
	}
	for _, w := range workloads {
		isSelectable := !w.UserFacingObject().IsControlled() || w.Original() != ""
		w.MayHaveHiddenPolicy = policies.SomeAreHidden && isSelectable
		w.MayHavePolicy = w.HasPolicy || w.MayHaveHiddenPolicy || slices.ContainsFunc(policies.Visible, w.mayBeMeantBy)
	}
	return nil
}

// mayBeMeantBy is for a policy that finds no targets now, because it is suspended or invalid, but may again.
func (w *Workload) mayBeMeantBy(stored policy.Stored[policy.Scale]) bool {
	s := stored.Object
	isInNamespace := policy.IsClusterWide(s) || s.Namespace == w.Ref().Namespace
	isIdle := s.Spec.Suspend || s.Spec.DryRun || !reconcile.FaultOf(s).OK
	return isInNamespace && isIdle && rules.MayTarget(s, w.Objects()[0])
}

// Is reports whether the workload, or another object of its target, goes by that name as kubectl takes it:
// web, deploy/web or deployments.apps/web.
func (w *Workload) Is(text string) bool {
	return slices.ContainsFunc(w.Members(), func(o *kinds.Object) bool { return w.goesBy(o.Ref, text) })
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
