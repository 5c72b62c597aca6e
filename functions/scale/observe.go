package scale

import (
	"context"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A target is a workload, with the plans that name it and what this pass did to it.
type target struct {
	workload
	plans []*plan

	done   *order
	change string
	at     time.Time
	err    error
}

// workload is what deciding needs of a Deployment or a StatefulSet.
type workload struct {
	ref      kube.Ref
	version  kube.Version
	created  time.Time
	keep     bool
	slot     time.Time
	replicas int32
	saved    *int32
}

type scalable struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas int32 `json:"replicas"`
	} `json:"spec"`
}

func readWorkload(r kube.Resource, o *scalable) workload {
	w := workload{ref: r.Of(o), version: kube.VersionOf(o), created: o.CreationTimestamp.UTC(), keep: kube.Kept(o), replicas: o.Spec.Replicas}
	w.slot, _ = time.Parse(v1alpha1.SlotLayout, o.Labels[v1alpha1.LabelSlot])
	if n, err := strconv.ParseInt(o.Labels[v1alpha1.LabelSavedReplicas], 10, 32); err == nil {
		w.saved = new(int32(n))
	}
	return w
}

func (f *Function) observe(ctx context.Context, policies []*v1alpha1.ScaleSchedule) (plans []*plan, targets []*target, err error) {
	now, byRef := f.env.Now(), map[kube.Ref]*target{}
	kinds := map[schema.GroupKind]kube.Resource{kube.Deployments.GroupKind(): kube.Deployments, kube.StatefulSets.GroupKind(): kube.StatefulSets}
	var timings []*policy.Timing
	for _, s := range policies {
		p := newPlan(s, now)
		if plans = append(plans, p); p.invalid != nil || p.Spec.Suspend {
			continue
		}
		for _, r := range p.rules {
			timings = append(timings, r.slots)
		}
		for _, spec := range p.Spec.Targets {
			r, ok := kinds[schema.FromAPIVersionAndKind(spec.APIVersion, spec.Kind).GroupKind()]
			if !ok {
				p.notFound = append(p.notFound, fmt.Sprintf("%s %s is not a Deployment or a StatefulSet", spec.Kind, spec.Name))
				continue
			}
			ref := r.Ref(p.Namespace, spec.Name)
			if byRef[ref] == nil {
				o, err := kube.Get[scalable](ctx, f.env.Kube, ref)
				if kube.Unavailable(err) {
					return nil, nil, err
				} else if err != nil {
					p.notFound = append(p.notFound, fmt.Sprintf("%s: %v", ref, err))
					continue
				}
				byRef[ref] = &target{workload: readWorkload(r, o)}
				targets = append(targets, byRef[ref])
			}
			byRef[ref].plans, p.targets = append(byRef[ref].plans, p), append(p.targets, byRef[ref])
		}
	}
	return plans, targets, policy.Resolve(ctx, f.env.Kube, timings)
}
