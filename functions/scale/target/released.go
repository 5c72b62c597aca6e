package target

import (
	"slices"
	"time"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
)

// A policy releases a target that it has resized, and no longer has: by except or overridable, by a change of labels,
// or by an edit. It then restores the target. This file finds such targets, by their label upkeep.dev/resized-by.

// ResizedKindsOf returns the kinds in which this namespace looks for a policy's released targets. The server of
// a custom kind may be slow. So other policies wait for an outsider's only while its status lists that kind.
func (n *Namespace) ResizedKindsOf(p *rules.Policy) []rules.ResizedKind {
	if !slices.Contains(n.Outsiders, p) || len(n.Own)+len(n.ClusterWide) == 0 {
		return p.ResizedKinds
	}
	return slices.DeleteFunc(slices.Clone(p.ResizedKinds), func(k rules.ResizedKind) bool {
		return !k.IsInStatus && kinds.BuiltInKind(k.GroupKind) == nil
	})
}

// findTargetsThatLeft marks what a policy has resized, and no longer picks. It comes after the policy's picks.
func (f *targetFinder) findTargetsThatLeft(p *rules.Policy) {
	if slices.ContainsFunc(f.Matches[p], func(m rules.Match) bool { return kinds.IsUnread(m.Err) }) {
		return // an entry that could not be read may still pick them
	}
	for _, d := range f.byWorkload {
		if d.workloadErr != nil && d.isPickedBy(p) {
			return // so may the autoscaler of a workload that could not
		}
	}
	// An autoscaler of the policy's own making is deleted, rather than restored.
	objects := slices.DeleteFunc(f.hpas(), p.Keeps)
	for _, k := range f.ResizedKindsOf(p) {
		found, err := f.candidates(p, k.Selector)
		if kinds.IsUnread(err) && k.IsInStatus {
			f.Unread = append(f.Unread, Result{Policy: p, Failure: rules.NewFailure(k.Describe(p.Namespace), err)})
		}
		if len(found) > 0 && found[0].Kind.Parts != nil {
			found = f.objectsOf(found[0].Kind.Parts.Resource.GroupKind()).In(f.Name, "")
		}
		objects = append(objects, found...)
	}
	for _, o := range objects {
		if p.HasResized(o) {
			f.markIfUnpicked(o, p)
		}
	}
}

func (f *targetFinder) markIfUnpicked(o *kinds.Object, p *rules.Policy) {
	d := f.byWorkload[o.WorkloadID()]
	if d == nil || d.Workload == nil {
		d = f.draftOf(o)
	}
	if d.isPickedBy(p) {
		return
	}
	d.left = append(d.left, p)
	if o.PartOf != nil {
		d.Companion = f.find(*o.PartOf)
	}
}

func (d *draft) isPickedBy(p *rules.Policy) bool {
	return slices.ContainsFunc(d.picks, func(c pick) bool { return c.policy == p })
}

// resizedBy returns the label of the policy that gave the target its size. An earlier release wrote none.
func (t Target) resizedBy() string {
	for _, o := range t.Objects() {
		if o != nil && o.HasSaved {
			return o.ResizedBy
		}
	}
	return ""
}

// isResizedByReleaser reports whether the target is away from its original size because of the policy that released it.
func (t Target) isResizedByReleaser() bool {
	if t.releasedBy == nil || !t.HasSaved() {
		return false
	}
	if label := t.resizedBy(); label != "" {
		return label == t.releasedBy.ResizedBy
	}
	hasIdleTeamPolicy := t.isOverridden && len(t.Policies) == 0
	return !hasIdleTeamPolicy
}

// isTakenOverBy reports whether another policy's rule gives a released target its size, so that it needs no restoring.
func (t Target) isTakenOverBy(active ActiveRule, now time.Time) bool {
	return active.Hold != "" || !active.Since.Before(t.AppliedSlot()) || NeedOf(t, active, now) == CheckDrift
}
