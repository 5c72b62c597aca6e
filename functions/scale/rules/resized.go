package rules

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/kmeta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/internal/policy"
)

// Keeps reports whether the policy made this autoscaler.
func (p *Policy) Keeps(hpa *kinds.Object) bool {
	return hpa.IsKeptByAPolicy() && hpa.Controller.UID == p.UID
}

// resizedByLabel returns the value of that label on the objects that a policy resizes, like scaleschedule.office.
func resizedByLabel(s *policy.Scale) string {
	kind := policy.ScaleSchedules.Kind
	if policy.IsClusterWide(s) {
		kind = policy.ClusterScaleSchedules.Kind
	}
	return kmeta.ChildName(strings.ToLower(kind)+"."+s.Name, "")
}

// HasResized reports whether the object is away from its original size because of this policy.
func (p *Policy) HasResized(o *kinds.Object) bool {
	return o.HasSaved && o.ResizedBy == p.ResizedBy
}

// A ResizedKind finds the objects of one kind that a policy may have resized.
type ResizedKind struct {
	Selector
	// IsInStatus says that there were such objects when the status was last written.
	IsInStatus bool
}

// findResizedKinds returns the kinds in the status, which outlast an edit, and those in the spec, which outlast the status.
func (p *Policy) findResizedKinds() []ResizedKind {
	var found []ResizedKind
	add := func(target v1alpha1.Target, isInStatus bool) {
		s, err := p.selectorOfResized(target)
		isKnown := slices.ContainsFunc(found, func(k ResizedKind) bool { return k.Key() == s.Key() })
		if err == nil && !isKnown && s.Key() != kinds.HPAKey { // all autoscalers are read in any case
			found = append(found, ResizedKind{Selector: s, IsInStatus: isInStatus})
		}
	}
	for _, k := range p.Status.ResizedKinds {
		add(v1alpha1.Target{APIVersion: k.APIVersion, Kind: k.Kind, Resource: k.Resource, Sleep: k.Sleep}, true)
	}
	for _, t := range p.Spec.Targets {
		add(v1alpha1.Target{APIVersion: t.APIVersion, Kind: t.Kind, Resource: t.Resource, Sleep: t.Sleep}, false)
	}
	return found
}

// selectorOfResized returns one that picks, at least, all that the policy has resized of a kind.
func (p *Policy) selectorOfResized(kind v1alpha1.Target) (Selector, error) {
	all, err := parseSelector("", kind)
	isReadWhole := slices.ContainsFunc(p.Selectors, func(s Selector) bool {
		return s.Key() == all.Key() && s.Name == "" && s.Labels.Empty()
	})
	row := kinds.RowOf(all.GroupKind)
	hasNoLabels := row != nil && cmp.Or(row.Parts, row).MarksPrefix != ""
	if err != nil || isReadWhole || hasNoLabels {
		return all, err
	}
	kind.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelResizedBy: p.ResizedBy}}
	return parseSelector("", kind)
}

// SelectorsToRead returns those of the policy's targets, and of all else that it may have resized.
func (p *Policy) SelectorsToRead() []Selector {
	selectors := slices.Clone(p.Selectors)
	for _, k := range p.ResizedKinds {
		selectors = append(selectors, k.Selector)
	}
	return selectors
}
