package scale

import (
	"context"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file keeps the HPAs that spec.autoscaler asks for.

// keepAutoscaler creates or updates the target's autoscaler for one policy.
func (w *targetWork) keepAutoscaler(ctx context.Context, p *rules.Policy) error {
	if !slices.Contains(w.decision.Autoscalers, p) {
		return nil // another policy's autoscaler has just taken the place
	}
	r := target.Result{Policy: p, Time: w.now}
	w.attempting = r
	hpa, err := w.buildAutoscaler(ctx, p)
	if err != nil {
		return w.fail(r, err)
	}
	r.Change = kube.Autoscalers.Of(hpa).String() + " updated"
	if w.target.HPA == nil {
		r.Change = kube.Autoscalers.Of(hpa).String() + " created"
	}
	if p.Spec.DryRun {
		w.results = append(w.results, r)
		return nil
	}

	store := func(c *kube.Client) error { return w.storeAutoscaler(ctx, c, hpa) }
	if err := w.writeChecked(ctx, target.AutoscalerMayShrink(w.target, p, w.now), store); err != nil {
		return w.fail(r, err)
	}
	w.configured = append(w.configured, r)
	w.target.HPA = kinds.NewObject(kinds.Autoscalers, hpa, kinds.ReadHPA)
	w.decide() // the rule in force now applies to its bounds
	return nil
}

func (w *targetWork) buildAutoscaler(ctx context.Context, p *rules.Policy) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	hpa := newAutoscaler(p, w.target.Workload.Ref)
	if old := w.target.HPA; old != nil {
		var err error
		hpa, err = kube.Get[autoscalingv2.HorizontalPodAutoscaler](ctx, w.pass.Kube, old.Ref)
		if err != nil {
			return nil, err
		}
		hpa.ResourceVersion = old.Version.ResourceVersion // the precondition is what the decision saw
	}
	spec := w.target.AutoscalerOf(p).DeepCopy()
	state := target.WantedState(w.target, p, w.now)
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

func newAutoscaler(owner *rules.Policy, workload kube.Ref) *autoscalingv2.HorizontalPodAutoscaler {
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

func (w *targetWork) storeAutoscaler(ctx context.Context, c *kube.Client, hpa *autoscalingv2.HorizontalPodAutoscaler) error {
	ref := kube.Autoscalers.Of(hpa)
	if w.target.HPA != nil {
		return c.Update(ctx, ref, hpa)
	}
	if err := c.Create(ctx, kube.Autoscalers, hpa); !apierrors.IsAlreadyExists(err) {
		return err
	}

	// Another copy may just have made it.
	existing, err := kinds.Autoscalers.Find(ctx, c, ref.Namespace, ref.Name)
	if err != nil {
		return err
	}
	if existing == nil || *existing.Scales != w.target.Workload.ID() {
		return fmt.Errorf("%s exists for something else; rename one of them", ref)
	}
	w.target.HPA = existing
	return kube.ErrChanged
}

func (n *namespaceWork) addUnwantedHPA(hpa target.UnwantedHPA) {
	p := hpa.Owner
	record := n.findingsOf(p).add
	deleted := target.Result{Policy: p, Time: p.Now, Change: hpa.Ref.String() + " deleted"}
	if failure := p.BackingOffFrom(hpa.Ref, hpa.Created); failure != nil {
		record(target.Result{Policy: p, Failure: failure})
		return
	}
	if p.Spec.DryRun {
		record(deleted)
		return
	}
	n.tasks = append(n.tasks, reconcile.Task{
		Apply: func(ctx context.Context) error {
			err := n.shrink(ctx, func(c *kube.Client) error {
				return c.Delete(ctx, hpa.Ref, hpa.Version, metav1.DeletePropagationBackground)
			})
			if err == nil {
				n.pass.LogDeletion(ctx, hpa.Ref, hpa.Version.UID, policy.Ref(p), "the policy no longer asks for it")
			}
			return err
		},
		Done: func(err error) {
			if err == nil {
				record(deleted)
			} else if reconcile.IsFault(err) {
				record(deleted.Failed(hpa.Ref, err))
			}
		},
	})
}
