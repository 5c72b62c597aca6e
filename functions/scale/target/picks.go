package target

import (
	"cmp"
	"slices"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/policy"
)

// This file settles which of the policies that pick a target's objects have the target, and in which stage.

// joinScaledObjects makes one target of a ScaledObject and its workload. Only KEDA ever resizes the workload.
func (f *targetFinder) joinScaledObjects() {
	for _, d := range f.byWorkload {
		if d.Workload == nil || d.Workload.Drives == nil {
			continue
		}
		id := *d.Workload.Drives
		d.Companion = f.find(id)
		if workload := f.byWorkload[id]; workload != nil {
			d.absorb(workload)
		}
	}
}

// absorb takes over the picks on a ScaledObject's workload, from the policies that list the ScaledObject too.
func (d *draft) absorb(workload *draft) {
	d.Companion = cmp.Or(d.Companion, workload.Workload)
	d.excepting = append(d.excepting, workload.excepting...)
	var others []pick
	var absorbedFrom []*rules.Policy
	for _, c := range workload.picks {
		listsBoth := slices.Contains(d.excepting, c.policy) ||
			slices.ContainsFunc(d.picks, func(own pick) bool { return own.policy == c.policy })
		if listsBoth {
			d.picks = append(d.picks, c)
			absorbedFrom = append(absorbedFrom, c.policy)
		} else {
			others = append(others, c)
		}
	}
	workload.picks = others
	if len(others) > 0 {
		workload.leftTo = d.Workload
		return
	}
	// A policy may have put the workload to sleep before it had a ScaledObject. It gets its size back when that is awake.
	workload.excepting = nil
	if workload.Workload != nil && !d.Workload.IsAsleep() {
		workload.HPA, workload.secondHPA = nil, nil
		workload.excepting = absorbedFrom
	}
}

// settle gives a target its policies and its stage.
func (f *targetFinder) settle(d *draft) {
	overridden := slices.DeleteFunc(slices.Clone(d.picks), func(c pick) bool {
		return !c.policy.Spec.Overridable || slices.Contains(d.excepting, c.policy) || len(f.ownPoliciesOf(d.Target)) == 0
	})
	releasing := d.excepting
	for _, c := range overridden {
		releasing = append(releasing, c.policy)
	}
	d.chooseReleaser(slices.Concat(releasing, d.left))
	picks := slices.DeleteFunc(d.picks, func(c pick) bool { return slices.Contains(releasing, c.policy) })
	if len(picks) > 0 {
		d.chooseWorkload(picks)
	}
	if d.Workload != nil && !d.Workload.CanHaveHPA() {
		// Anyone may point an autoscaler at anything. That must give them no say over it.
		d.HPA = nil
		picks = slices.DeleteFunc(picks, func(c pick) bool { return c.object.Scales != nil })
	}
	for _, c := range picks {
		// The policy may name both a workload and its autoscaler.
		if !slices.Contains(d.Policies, c.policy) {
			d.Policies = append(d.Policies, c.policy)
			d.onlyByHPA = append(d.onlyByHPA, c.policy)
		}
		if c.object.Scales == nil {
			d.onlyByHPA = slices.DeleteFunc(d.onlyByHPA, func(p *rules.Policy) bool { return p == c.policy })
		}
	}
	for _, p := range d.Policies {
		if closest(picks, func(c pick) bool { return c.policy == p }).DeleteVolumes {
			d.mayDeleteVolumes = append(d.mayDeleteVolumes, p.Scale)
		}
	}
	d.chooseStage(picks, overridden)
}

// chooseReleaser prefers the policy that has resized the target.
func (d *draft) chooseReleaser(releasing []*rules.Policy) {
	for _, p := range releasing {
		if p.IsLive() && (d.releasedBy == nil || p.ResizedBy == d.resizedBy()) {
			d.releasedBy = p
		}
	}
}

// chooseStage passes over a policy without stages, so that a team which sets only its own hours keeps the cluster's order.
func (d *draft) chooseStage(picks, overridden []pick) {
	isLive := func(c pick) bool { return c.policy.IsLive() }
	d.isOverridden = slices.ContainsFunc(overridden, isLive)
	d.overriddenStage = closest(overridden, isLive).Stage
	d.stage = closest(slices.Concat(picks, overridden), func(c pick) bool {
		return c.policy.HasStages() && (isLive(c) || !slices.ContainsFunc(picks, isLive))
	}).Stage
}

// closest returns the entry that picks a target most closely, of the picks that count. It is empty if none does.
func closest(picks []pick, counts func(pick) bool) v1alpha1.Target {
	picks = slices.DeleteFunc(slices.Clone(picks), func(c pick) bool { return !counts(c) })
	if len(picks) == 0 {
		return v1alpha1.Target{}
	}
	return slices.MaxFunc(picks, byCloseness).entry.Target
}

// chooseWorkload is for a custom object, which policies with different sleeps have each read in their own way.
func (d *draft) chooseWorkload(picks []pick) {
	picks = slices.DeleteFunc(slices.Clone(picks), func(c pick) bool {
		return d.Workload == nil || c.object.ID() != d.Workload.ID()
	})
	if len(picks) == 0 {
		return
	}
	d.Workload = slices.MaxFunc(picks, byCloseness).object
	d.hasTwoSleeps = slices.ContainsFunc(picks, func(c pick) bool {
		return !c.policy.Spec.DryRun && c.object.Sleep != d.Workload.Sleep
	})
}

func byCloseness(a, b pick) int {
	return cmp.Compare(a.closeness(), b.closeness())
}

// closeness ranks the picks on a target: a live policy's first, then a namespace's own, then one by name,
// then one on a workload rather than on what scales it. Among equals, the first counts.
func (c pick) closeness() int {
	rank := 0
	for _, isSo := range []bool{
		!c.policy.Spec.DryRun,
		!policy.IsClusterWide(c.policy),
		c.entry.Name != "",
		c.object.Scales == nil && c.object.Drives == nil,
	} {
		rank *= 2
		if isSo {
			rank++
		}
	}
	return rank
}

// ownPoliciesOf returns the ScaleSchedules that name or select any part of a target. One that is suspended
// or invalid counts too, since its team would not expect the cluster's schedule to step in.
func (f *targetFinder) ownPoliciesOf(t Target) []*rules.Policy {
	return slices.DeleteFunc(slices.Clone(f.Own), func(p *rules.Policy) bool {
		return p.Spec.DryRun || !slices.ContainsFunc(t.Members(), p.Selects)
	})
}
