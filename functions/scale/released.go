package scale

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"knative.dev/pkg/kmeta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A policy releases a target that it has resized, and no longer has: by except or overridable, by a change of labels,
// or by an edit. It then restores the target. This file finds such targets, by their label upkeep.dev/resized-by.

// resizedByLabel returns the value of that label on the objects that a policy resizes, like scaleschedule.office.
func resizedByLabel(s *policy.Scale) string {
	kind := policy.ScaleSchedules.Kind
	if policy.IsClusterWide(s) {
		kind = policy.ClusterScaleSchedules.Kind
	}
	return kmeta.ChildName(strings.ToLower(kind)+"."+s.Name, "")
}

func (p *Policy) hasResized(o *Object) bool {
	return o.HasSaved && o.ResizedBy == p.resizedBy
}

// A resizedKind finds the objects of one kind that a policy may have resized.
type resizedKind struct {
	TargetSelector
	// isInStatus says that there were such objects when the status was last written.
	isInStatus bool
}

// findResizedKinds returns the kinds in the status, which outlast an edit, and those in the spec, which outlast the status.
func (p *Policy) findResizedKinds() []resizedKind {
	var kinds []resizedKind
	add := func(target v1alpha1.Target, isInStatus bool) {
		s, err := p.selectorOfResized(target)
		isKnown := slices.ContainsFunc(kinds, func(k resizedKind) bool { return k.kindKey() == s.kindKey() })
		if err == nil && !isKnown && s.kindKey() != hpaKind { // all autoscalers are read in any case
			kinds = append(kinds, resizedKind{TargetSelector: s, isInStatus: isInStatus})
		}
	}
	for _, k := range p.Status.ResizedKinds {
		add(v1alpha1.Target{APIVersion: k.APIVersion, Kind: k.Kind, Resource: k.Resource, Sleep: k.Sleep}, true)
	}
	for _, t := range p.Spec.Targets {
		add(v1alpha1.Target{APIVersion: t.APIVersion, Kind: t.Kind, Resource: t.Resource, Sleep: t.Sleep}, false)
	}
	return kinds
}

// selectorOfResized returns one that picks, at least, all that the policy has resized of a kind.
func (p *Policy) selectorOfResized(kind v1alpha1.Target) (TargetSelector, error) {
	all, err := parseSelector("", kind)
	isReadWhole := slices.ContainsFunc(p.Selectors, func(s TargetSelector) bool {
		return s.kindKey() == all.kindKey() && s.Name == "" && s.Labels.Empty()
	})
	row := RowOf(all.GroupKind)
	hasNoLabels := row != nil && cmp.Or(row.Parts, row).marksPrefix != ""
	if err != nil || isReadWhole || hasNoLabels {
		return all, err
	}
	kind.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelResizedBy: p.resizedBy}}
	return parseSelector("", kind)
}

// selectorsToRead returns those of the policy's targets, and of all else that it may have resized.
func (p *Policy) selectorsToRead() []TargetSelector {
	selectors := slices.Clone(p.Selectors)
	for _, k := range p.resizedKinds {
		selectors = append(selectors, k.TargetSelector)
	}
	return selectors
}

// resizedKindsOf returns the kinds in which this namespace looks for a policy's released targets. The server of
// a custom kind may be slow. So other policies wait for an outsider's only while its status lists that kind.
func (n *Namespace) resizedKindsOf(p *Policy) []resizedKind {
	if !slices.Contains(n.outsiders, p) || len(n.Own)+len(n.ClusterWide) == 0 {
		return p.resizedKinds
	}
	return slices.DeleteFunc(slices.Clone(p.resizedKinds), func(k resizedKind) bool {
		return !k.isInStatus && builtInKind(k.GroupKind) == nil
	})
}

// isUnread reports whether an error may hide targets. Upkeep has resized none of a kind that is not installed, or not granted.
func isUnread(err error) bool {
	return err != nil && !errors.Is(err, kube.ErrNotInstalled) && !errors.As(err, new(notGranted))
}

// findTargetsThatLeft marks what a policy has resized, and no longer picks. It comes after the policy's claims.
func (f *targetFinder) findTargetsThatLeft(p *Policy) {
	if slices.ContainsFunc(f.Matches[p], func(m Match) bool { return isUnread(m.Err) }) {
		return // an entry that could not be read may still pick them
	}
	for _, d := range f.byWorkload {
		if d.workloadErr != nil && d.isClaimedBy(p) {
			return // so may the autoscaler of a workload that could not
		}
	}
	// An autoscaler of the policy's own making is deleted, rather than restored.
	objects := slices.DeleteFunc(f.hpas(), p.keeps)
	for _, k := range f.resizedKindsOf(p) {
		found, err := f.candidates(p, k.TargetSelector)
		if isUnread(err) && k.isInStatus {
			f.unread = append(f.unread, result{policy: p, failure: newFailure(k.describe(p.Namespace), err)})
		}
		if len(found) > 0 && found[0].kind.Parts != nil {
			found = f.objectsOf(found[0].kind.Parts.Resource.GroupKind()).In(f.name, "")
		}
		objects = append(objects, found...)
	}
	for _, o := range objects {
		if p.hasResized(o) {
			f.markIfUnclaimed(o, p)
		}
	}
}

func (f *targetFinder) markIfUnclaimed(o *Object, p *Policy) {
	d := f.byWorkload[o.WorkloadID()]
	if d == nil || d.Workload == nil {
		d = f.draftOf(o)
	}
	if d.isClaimedBy(p) {
		return
	}
	d.left = append(d.left, p)
	if o.PartOf != nil {
		d.Companion = f.find(*o.PartOf)
	}
}

func (d *draft) isClaimedBy(p *Policy) bool {
	return slices.ContainsFunc(d.claims, func(c claim) bool { return c.policy == p })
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
	if t.releasedBy == nil || !t.hasSaved() {
		return false
	}
	if label := t.resizedBy(); label != "" {
		return label == t.releasedBy.resizedBy
	}
	hasIdleTeamPolicy := t.isOverridden && len(t.Policies) == 0
	return !hasIdleTeamPolicy
}

// isTakenOverBy reports whether another policy's rule gives a released target its size, so that it needs no restoring.
func (t Target) isTakenOverBy(active ActiveRule, now time.Time) bool {
	return active.Hold != "" || !active.Since.Before(t.AppliedSlot()) || NeedOf(t, active, now) == CheckDrift
}

// describeResizedKinds forgets a kind only if the pass could have found its objects.
func (s *summary) describeResizedKinds(status *v1alpha1.ScaleScheduleStatus) {
	kinds := map[string]v1alpha1.ResizedKind{}
	if !s.policy.isLive() || status.Failed > 0 {
		for _, kind := range status.ResizedKinds {
			kinds[policy.Hash(kind)] = kind
		}
	}
	for key, resource := range s.resized {
		kind := v1alpha1.ResizedKind{APIVersion: resource.TypeMeta().APIVersion, Kind: resource.Kind, Resource: resource.Plural}
		if key.sleep.isSet() {
			kind.Sleep = &v1alpha1.Sleep{Path: key.sleep.path, Value: runtime.RawExtension{Raw: []byte(key.sleep.value)}}
		}
		kinds[policy.Hash(kind)] = kind
	}
	status.ResizedKinds = nil
	for _, hash := range slices.Sorted(maps.Keys(kinds)) {
		status.ResizedKinds = append(status.ResizedKinds, kinds[hash])
	}
}
