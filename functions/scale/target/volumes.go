package target

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
)

// A StatefulSet with whenScaled: Delete loses the PVC of each pod that goes. This file says when
// a target is held at its original size for that reason. sizing.Goal.NotBelowOriginal does the rest.

// keepsVolumesUnder reports whether a policy must not take the target below its original size.
func (t Target) keepsVolumesUnder(p *rules.Policy) bool {
	return t.volumeDeleter() != nil && !slices.Contains(t.mayDeleteVolumes, p.Scale)
}

// volumeDeleter returns the target's StatefulSet, if that deletes PVCs when it shrinks.
func (t Target) volumeDeleter() *kinds.Object {
	for _, o := range []*kinds.Object{t.Workload, t.Companion} {
		if o != nil && o.DeletesVolumes {
			return o
		}
	}
	return nil
}

// AutoscalerOf returns a policy's spec.autoscaler as it applies to the target.
func (t Target) AutoscalerOf(p *rules.Policy) *v1alpha1.Autoscaler {
	floor := t.sized().Original().Min
	if !t.keepsVolumesUnder(p) || ptr.Deref(p.Spec.Autoscaler.MinReplicas, 1) >= floor {
		return p.Spec.Autoscaler
	}
	raised := *p.Spec.Autoscaler
	raised.MinReplicas = &floor
	raised.MaxReplicas = max(raised.MaxReplicas, floor)
	return &raised
}

func warnOfKeptVolumes(p *rules.Policy, t Target) string {
	if !t.keepsVolumesUnder(p) {
		return ""
	}
	o := t.sized()
	shrinks := func(r *rules.Rule) bool { return r.Goal().Sleeps() || lowersMinimum(r.Goal(), o) }
	hasRaisedAutoscaler := p.Spec.Autoscaler != nil && t.AutoscalerOf(p) != p.Spec.Autoscaler
	if !hasRaisedAutoscaler && !slices.ContainsFunc(p.Rules, shrinks) {
		return ""
	}
	return fmt.Sprintf("%s stays at its original size or above, since it has whenScaled: Delete and would lose PVCs; "+
		"set that to Retain, or add deleteVolumes: true to its entry in spec.targets", t.volumeDeleter().Ref)
}

func lowersMinimum(goal sizing.Goal, o *kinds.Object) bool {
	return o.Measure.For(o.Original(), goal).Min < o.Original().Min
}
