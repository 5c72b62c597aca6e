package scale

import (
	"context"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file keeps the HPAs that spec.autoscaler asks for.

// decideAutoscalers returns the policies whose autoscaler is to be written for a target, and the failures of the others.
func decideAutoscalers(t Target) (toWrite []*Policy, failed []result) {
	if t.Workload == nil || !t.Workload.canHaveHPA() {
		return nil, nil
	}
	for _, p := range t.Policies {
		if p.Spec.Autoscaler == nil {
			continue
		}
		if t.HPA != nil && !p.keeps(t.HPA) {
			failed = append(failed, result{policy: p, failure: autoscalerExists(t)})
			continue
		}
		if t.HPA != nil && t.HPA.madeFrom == policy.Hash(t.autoscalerOf(p)) {
			continue
		}
		if failure := p.backingOffFrom(t.Ref(), t.created()); failure != nil {
			failed = append(failed, result{policy: p, failure: failure})
			continue
		}
		toWrite = append(toWrite, p)
	}
	return toWrite, failed
}

// keeps reports whether the policy made this autoscaler.
func (p *Policy) keeps(hpa *Object) bool {
	return hpa.isKeptByAPolicy() && hpa.controller.UID == p.UID
}

// wantedState returns the autoscaler's state with the policy's bounds as its
// original, and the rule that was last applied still on top of them.
func wantedState(t Target, p *Policy, now time.Time) sizing.State {
	spec := t.autoscalerOf(p)
	base := sizing.Size{Min: ptr.Deref(spec.MinReplicas, 1), Max: spec.MaxReplicas}
	var state sizing.State
	if t.HPA != nil {
		state = t.HPA.State
	}
	live := t.LivePolicies()
	active, found := RuleInForce(t, live, now)
	if found && NeedOf(t, active, now) != Apply && !active.Goal().Sleeps() {
		state = sizing.Rebase(state, base, new(active.Goal()))
		if state.HasSaved {
			state.ResizedBy = active.author().resizedBy
		}
		return state
	}
	if !slices.ContainsFunc(live, func(p *Policy) bool { return len(p.Rules) > 0 }) {
		state = state.WithoutSaved() // no rule is left that would ever restore the bounds
	}
	return sizing.Rebase(state, base, nil)
}

// keepAutoscaler creates or updates the target's autoscaler for one policy.
func (w *targetWork) keepAutoscaler(ctx context.Context, p *Policy) error {
	if !slices.Contains(w.decision.autoscalers, p) {
		return nil // another policy's autoscaler has just taken the place
	}
	r := result{policy: p, time: w.now}
	w.attempting = r
	hpa, err := w.buildAutoscaler(ctx, p)
	if err != nil {
		return w.fail(r, err)
	}
	r.change = kube.Autoscalers.Of(hpa).String() + " updated"
	if w.target.HPA == nil {
		r.change = kube.Autoscalers.Of(hpa).String() + " created"
	}
	if p.Spec.DryRun {
		w.results = append(w.results, r)
		return nil
	}

	if err := w.storeAutoscaler(ctx, hpa); err != nil {
		return w.fail(r, err)
	}
	w.configured = append(w.configured, r)
	w.target.HPA = newObject(autoscalers, hpa, readHPA)
	w.decide() // the rule in force now applies to its bounds
	return nil
}

func (w *targetWork) buildAutoscaler(ctx context.Context, p *Policy) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	hpa := newAutoscaler(p, w.target.Workload.Ref)
	if old := w.target.HPA; old != nil {
		var err error
		hpa, err = kube.Get[autoscalingv2.HorizontalPodAutoscaler](ctx, w.pass.Kube, old.Ref)
		if err != nil {
			return nil, err
		}
		hpa.ResourceVersion = old.version.ResourceVersion // the precondition is what the decision saw
	}
	spec := w.target.autoscalerOf(p).DeepCopy()
	state := wantedState(w.target, p, w.now)
	hpa.Labels = kmap.Union(
		kmap.ExcludeKeys(hpa.Labels, v1alpha1.LabelSavedMin, v1alpha1.LabelSavedMax, v1alpha1.LabelResizedTo, v1alpha1.LabelResizedBy),
		sizing.Labels(sizing.Bounds, state),
		map[string]string{v1alpha1.LabelAutoscaler: policy.Hash(spec)},
	)
	hpa.Spec.MinReplicas = &state.Size.Min
	hpa.Spec.MaxReplicas = state.Size.Max
	hpa.Spec.Metrics = spec.Metrics
	hpa.Spec.Behavior = spec.Behavior
	return hpa, nil
}

func newAutoscaler(owner *Policy, workload kube.Ref) *autoscalingv2.HorizontalPodAutoscaler {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{}
	hpa.Namespace = workload.Namespace
	hpa.Name = workload.Name
	hpa.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID, Controller: new(true)},
	}
	hpa.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{
		APIVersion: workload.TypeMeta().APIVersion, Kind: workload.Kind, Name: workload.Name,
	}
	return hpa
}

func (w *targetWork) storeAutoscaler(ctx context.Context, hpa *autoscalingv2.HorizontalPodAutoscaler) error {
	c := w.pass.Kube
	ref := kube.Autoscalers.Of(hpa)
	if w.target.HPA != nil {
		return c.Update(ctx, ref, hpa)
	}
	if err := c.Create(ctx, kube.Autoscalers, hpa); !apierrors.IsAlreadyExists(err) {
		return err
	}

	// Another copy may just have made it.
	existing, err := autoscalers.find(ctx, c, ref.Namespace, ref.Name)
	if err != nil {
		return err
	}
	if existing == nil || *existing.Scales != w.target.Workload.ID() {
		return fmt.Errorf("%s exists for something else; rename one of them", ref)
	}
	w.target.HPA = existing
	return kube.ErrChanged
}

// An unwantedHPA is one that a policy made, and no longer asks for.
type unwantedHPA struct {
	*Object
	owner *Policy
}

func (n *namespaceWork) addUnwantedHPA(hpa unwantedHPA) {
	p := hpa.owner
	record := n.findingsOf(p).add
	deleted := result{policy: p, time: p.now, change: hpa.Ref.String() + " deleted"}
	if failure := p.backingOffFrom(hpa.Ref, hpa.created); failure != nil {
		record(result{policy: p, failure: failure})
		return
	}
	if p.Spec.DryRun {
		record(deleted)
		return
	}
	n.tasks = append(n.tasks, reconcile.Task{
		Apply: func(ctx context.Context) error {
			err := n.pass.Kube.Delete(ctx, hpa.Ref, hpa.version, metav1.DeletePropagationBackground)
			if err == nil {
				n.pass.LogDeletion(ctx, hpa.Ref, hpa.version.UID, policy.Ref(p), "the policy no longer asks for it")
			}
			return err
		},
		Done: func(err error) {
			if err == nil {
				record(deleted)
			} else if reconcile.IsFault(err) {
				record(deleted.failed(hpa.Ref, err))
			}
		},
	})
}
