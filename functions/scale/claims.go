package scale

import (
	"cmp"
	"slices"

	"upkeep.dev/upkeep/api/v1alpha1"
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

// absorb takes over the claims on a ScaledObject's workload, from the policies that list the ScaledObject too.
func (d *draft) absorb(workload *draft) {
	d.Companion = cmp.Or(d.Companion, workload.Workload)
	d.excepting = append(d.excepting, workload.excepting...)
	var others []claim
	var absorbedFrom []*Policy
	for _, c := range workload.claims {
		listsBoth := slices.Contains(d.excepting, c.policy) ||
			slices.ContainsFunc(d.claims, func(own claim) bool { return own.policy == c.policy })
		if listsBoth {
			d.claims = append(d.claims, c)
			absorbedFrom = append(absorbedFrom, c.policy)
		} else {
			others = append(others, c)
		}
	}
	workload.claims = others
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
	overridden := slices.DeleteFunc(slices.Clone(d.claims), func(c claim) bool {
		return !c.policy.Spec.Overridable || slices.Contains(d.excepting, c.policy) || len(f.ownPoliciesOf(d.Target)) == 0
	})
	releasing := d.excepting
	for _, c := range overridden {
		releasing = append(releasing, c.policy)
	}
	d.chooseReleaser(slices.Concat(releasing, d.left))
	claims := slices.DeleteFunc(d.claims, func(c claim) bool { return slices.Contains(releasing, c.policy) })
	if len(claims) > 0 {
		d.chooseWorkload(claims)
	}
	if d.Workload != nil && !d.Workload.canHaveHPA() {
		// Anyone may point an autoscaler at anything. That must give them no say over it.
		d.HPA = nil
		claims = slices.DeleteFunc(claims, func(c claim) bool { return c.object.Scales != nil })
	}
	for _, c := range claims {
		// The policy may name both a workload and its autoscaler.
		if !slices.Contains(d.Policies, c.policy) {
			d.Policies = append(d.Policies, c.policy)
			d.onlyByHPA = append(d.onlyByHPA, c.policy)
		}
		if c.object.Scales == nil {
			d.onlyByHPA = slices.DeleteFunc(d.onlyByHPA, func(p *Policy) bool { return p == c.policy })
		}
	}
	for _, p := range d.Policies {
		if closest(claims, func(c claim) bool { return c.policy == p }).DeleteVolumes {
			d.mayDeleteVolumes = append(d.mayDeleteVolumes, p.Scale)
		}
	}
	d.chooseStage(claims, overridden)
}

// chooseReleaser prefers the policy that has resized the target.
func (d *draft) chooseReleaser(releasing []*Policy) {
	for _, p := range releasing {
		if p.isLive() && (d.releasedBy == nil || p.resizedBy == d.resizedBy()) {
			d.releasedBy = p
		}
	}
}

// chooseStage passes over a policy without stages, so that a team which sets only its own hours keeps the cluster's order.
func (d *draft) chooseStage(claims, overridden []claim) {
	isLive := func(c claim) bool { return c.policy.isLive() }
	d.isOverridden = slices.ContainsFunc(overridden, isLive)
	d.overriddenStage = closest(overridden, isLive).Stage
	d.stage = closest(slices.Concat(claims, overridden), func(c claim) bool {
		return c.policy.hasStages() && (isLive(c) || !slices.ContainsFunc(claims, isLive))
	}).Stage
}

// closest returns the entry that picks a target most closely, of the claims that count. It is empty if none does.
func closest(claims []claim, counts func(claim) bool) v1alpha1.Target {
	claims = slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return !counts(c) })
	if len(claims) == 0 {
		return v1alpha1.Target{}
	}
	return slices.MaxFunc(claims, byCloseness).entry.Target
}

// chooseWorkload is for a custom object, which policies with different sleeps have each read in their own way.
func (d *draft) chooseWorkload(claims []claim) {
	claims = slices.DeleteFunc(slices.Clone(claims), func(c claim) bool {
		return d.Workload == nil || c.object.ID() != d.Workload.ID()
	})
	if len(claims) == 0 {
		return
	}
	d.Workload = slices.MaxFunc(claims, byCloseness).object
	d.hasTwoSleeps = slices.ContainsFunc(claims, func(c claim) bool {
		return !c.policy.Spec.DryRun && c.object.sleep != d.Workload.sleep
	})
}

func byCloseness(a, b claim) int {
	return cmp.Compare(a.closeness(), b.closeness())
}

// closeness ranks the claims on a target: a live policy's first, then a namespace's own, then one by name,
// then one on a workload rather than on what scales it. Among equals, the first counts.
func (c claim) closeness() int {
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
func (f *targetFinder) ownPoliciesOf(t Target) []*Policy {
	return slices.DeleteFunc(slices.Clone(f.Own), func(p *Policy) bool {
		return p.Spec.DryRun || !slices.ContainsFunc(t.Members(), p.picks)
	})
}

func (p *Policy) picks(o *Object) bool {
	return slices.ContainsFunc(p.Selectors, func(s TargetSelector) bool { return s.matches(o, p.share) && !s.excepts(o, p.share) })
}
