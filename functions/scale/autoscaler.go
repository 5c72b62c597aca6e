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
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
)

// keepAutoscaler creates or updates the target's autoscaler for the plans that ask for one.
func (f *Function) keepAutoscaler(ctx context.Context, t *target, now time.Time) error {
	t.results = slices.DeleteFunc(t.results, func(r result) bool { return r.change == "" }) // those of an earlier attempt
	for _, p := range t.plans {
		if p.Spec.Autoscaler == nil || p.peer || t.workload == nil || t.workload.shape == cronJob {
			continue
		}
		r, h := result{plan: p, at: now}, t.hpa
		mine := h != nil && h.ours() && h.controller.UID == p.UID
		switch {
		case mine && h.madeFrom == hash(p.Spec.Autoscaler):
			continue
		case h != nil && !mine:
			r.failure = &v1alpha1.TargetFailure{Target: t.ref().String(), Reason: "AutoscalerExists",
				Message: fmt.Sprintf("it already has %s, which this policy did not make; delete that, or remove spec.autoscaler", h.ref)}
		case chore.OutOfTime(ctx):
			return errOutOfTime
		default:
			if r.failure = waiting(t, p, t.created()); r.failure != nil {
				break
			}
			change, err := f.writeAutoscaler(ctx, t, p, now)
			if kube.IsUnavailable(err) || kube.IsStale(err) {
				return err
			}
			if r.change = change; err != nil {
				r.failure, r.tried = failure(t.ref().String(), err), true
			}
		}
		t.results = append(t.results, r)
	}
	return nil
}

// wantedBounds returns the autoscaler's state with the policy's bounds as its
// original, and the rule that was last applied still on top of them.
func wantedBounds(t *target, p *plan, now time.Time) (s state) {
	base := size{ptr.Deref(p.Spec.Autoscaler.MinReplicas, 1), p.Spec.Autoscaler.MaxReplicas}
	if t.hpa != nil {
		s = t.hpa.state
	}
	switch o := decide(t, t.live(), now); {
	case o != nil && !o.due && !o.rule.sleeps():
		s.size = bounds(base, o.rule)
	case !s.hasSaved, !slices.ContainsFunc(t.live(), func(p *plan) bool { return len(p.rules) > 0 }):
		s.size, s.hasSaved = base, false
	default:
		// The rule no longer counts, but the bounds that it moved say what it was.
		var moved rule
		if s.size.min != s.saved.min {
			moved.MinReplicas = new(s.size.min)
		}
		if s.size.max != s.saved.max && s.size.max != s.size.min {
			moved.MaxReplicas = new(s.size.max)
		}
		s.size = bounds(base, &moved)
	}
	if s.hasSaved = s.hasSaved || s.size != base; s.hasSaved {
		s.saved = base
	}
	return s
}

func (f *Function) writeAutoscaler(ctx context.Context, t *target, p *plan, now time.Time) (change string, err error) {
	c, w, want := f.env.Kube, t.workload.ref, wantedBounds(t, p, now)
	verb, h := "created", &autoscalingv2.HorizontalPodAutoscaler{}
	if t.hpa == nil {
		h.Namespace, h.Name = w.Namespace, w.Name
		h.OwnerReferences = []metav1.OwnerReference{{APIVersion: p.APIVersion, Kind: p.Kind, Name: p.Name, UID: p.UID, Controller: new(true)}}
		h.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{APIVersion: w.TypeMeta().APIVersion, Kind: w.Kind, Name: w.Name}
	} else {
		if h, err = kube.Get[autoscalingv2.HorizontalPodAutoscaler](ctx, c, t.hpa.ref); err != nil {
			return "", err
		}
		verb, h.ResourceVersion = "updated", t.hpa.version.ResourceVersion
	}
	spec := p.Spec.Autoscaler.DeepCopy()
	h.Labels = kmap.Union(kmap.ExcludeKeys(h.Labels, v1alpha1.LabelSavedMin, v1alpha1.LabelSavedMax), (&object{shape: autoscaler}).labels(want), map[string]string{v1alpha1.LabelAutoscaler: hash(spec)})
	h.Spec.MinReplicas, h.Spec.MaxReplicas, h.Spec.Metrics, h.Spec.Behavior = &want.size.min, want.size.max, spec.Metrics, spec.Behavior
	ref := kube.Autoscalers.Of(h)
	switch {
	case p.Spec.DryRun:
		return fmt.Sprintf("%s %s", ref, verb), nil
	case t.hpa != nil:
		err = c.Update(ctx, ref, h)
	default:
		if err = c.Create(ctx, kube.Autoscalers, h); apierrors.IsAlreadyExists(err) {
			return "", f.meetNamesake(ctx, t, ref)
		}
	}
	if err != nil {
		return "", err
	}
	t.hpa = readObject(kube.Autoscalers, h)
	return fmt.Sprintf("%s %s", ref, verb), nil
}

// meetNamesake looks at an autoscaler that has the name we wanted: another copy may just have made it.
func (f *Function) meetNamesake(ctx context.Context, t *target, ref kube.Ref) error {
	h, err := reread(ctx, f.env.Kube, ref)
	if err != nil {
		return err
	}
	if h == nil || h.scales != t.workload.identity() {
		return fmt.Errorf("%s exists for something else; rename one of them", ref)
	}
	t.hpa = h
	return kube.ErrChanged
}

// dropOrphans deletes the autoscalers that the plan no longer wants, and returns those it did.
func (f *Function) dropOrphans(ctx context.Context, p *plan) (results []result, err error) {
	for _, h := range p.orphans {
		r := result{plan: p, at: p.now, failure: waiting(&target{hpa: h}, p, h.created)}
		if r.failure == nil && !p.Spec.DryRun {
			err = f.env.Kube.Delete(ctx, h.ref, h.version, metav1.DeletePropagationBackground)
		}
		switch {
		case kube.IsUnavailable(err):
			return results, err
		case kube.IsStale(err):
			r.pending, err = true, nil
		case err != nil:
			r.failure, err = failure(h.ref.String(), err), nil
		case r.failure == nil:
			r.change = h.ref.String() + " deleted"
		}
		results = append(results, r)
	}
	return results, nil
}
