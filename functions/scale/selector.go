package scale

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/wording"
)

// A TargetSelector is one entry of spec.targets.
type TargetSelector struct {
	v1alpha1.Target
	GroupKind schema.GroupKind
	Labels    labels.Selector

	exceptLabels []labels.Selector
	sleep        sleepField
}

func parseSelector(field string, target v1alpha1.Target) (TargetSelector, error) {
	s := TargetSelector{Target: target, GroupKind: groupKind(target.APIVersion, target.Kind)}
	var labelsErr, sleepErr error
	s.Labels, labelsErr = policy.Selector(field+".selector", target.Selector)
	if s.sleep, sleepErr = parseSleep(target); sleepErr != nil {
		sleepErr = fmt.Errorf("%s: %w", field, sleepErr)
	}
	errs := []error{labelsErr, sleepErr}
	for i, exception := range target.Except {
		if exception.Selector != nil {
			selector, err := policy.Selector(fmt.Sprintf("%s.except[%d].selector", field, i), exception.Selector)
			s.exceptLabels = append(s.exceptLabels, selector)
			errs = append(errs, err)
		}
	}
	return s, errors.Join(errs...)
}

// ValidateTarget returns what the function would find wrong with one entry of spec.targets.
func ValidateTarget(target v1alpha1.Target) error {
	_, err := parseSelector("target", target)
	return err
}

func (s TargetSelector) kindKey() kindKey {
	return kindKey{GroupKind: s.GroupKind, sleep: s.sleep}
}

// Measure returns the way in which the entry's objects hold their size.
func (s TargetSelector) Measure() sizing.Measure {
	if s.sleep.isSet() {
		return s.sleep.measure()
	}
	return KindOf(kube.Resource{Group: s.GroupKind.Group, Kind: s.Kind}).Measure
}

// relatedKinds are those of the other objects that are part of the entry's targets.
func (s TargetSelector) relatedKinds() []kindKey {
	row := RowOf(s.GroupKind)
	if row == nil {
		return nil
	}
	var keys []kindKey
	for _, kind := range append([]*Kind{row.Parts}, row.drives...) {
		if kind != nil {
			keys = append(keys, kindKey{GroupKind: kind.Resource.GroupKind()})
		}
	}
	return keys
}

// matches reports whether the entry names or selects an object, leaving except aside.
func (s TargetSelector) matches(o *Object, share *reconcile.Share) bool {
	if s.GroupKind != o.Ref.GroupKind() {
		return false
	}
	if s.Name != "" {
		return s.Name == o.Ref.Name
	}
	return !o.IsControlled() && share.Matches(s.Labels, o.labels)
}

func (s TargetSelector) excepts(o *Object, share *reconcile.Share) bool {
	hasName := func(e v1alpha1.Exception) bool { return e.Name == o.Ref.Name }
	hasLabels := func(selector labels.Selector) bool { return share.Matches(selector, o.labels) }
	return slices.ContainsFunc(s.Except, hasName) || slices.ContainsFunc(s.exceptLabels, hasLabels)
}

func (s TargetSelector) describe(namespace string) string {
	if s.Name == "" {
		return wording.Shorten(fmt.Sprintf("%s {%s}", s.Kind, s.Labels))
	}
	return s.Kind + " " + path.Join(namespace, s.Name)
}

// A Match says how many objects one entry of spec.targets stands for, or why that is not known.
type Match struct {
	Count int
	Err   error
}

// Unmatched returns a failure for each entry of spec.targets that failed in some namespace, or matched nothing in any.
// A cluster-wide policy is written for whatever may turn up. So for that, a selector that matches nothing,
// or a kind that is not installed, is only advice, which plan and doctor show.
func (p *Policy) Unmatched(inEachNamespace [][]Match) (failures []v1alpha1.TargetFailure, advice []string) {
	if !p.IsActive() {
		return nil, nil
	}
	for i, s := range p.Selectors {
		var total Match
		for _, matches := range inEachNamespace {
			if len(matches) > 0 {
				total = Match{Count: total.Count + matches[i].Count, Err: cmp.Or(total.Err, matches[i].Err)}
			}
		}
		isFound := total.Err == nil && total.Count > 0
		isAbsent := total.Err == nil && total.Count == 0 || errors.Is(total.Err, kube.ErrNotInstalled)
		if isFound || isAbsent && s.Optional {
			continue
		}
		failure, isHarmless := missing(s, p.Namespace), s.Name == ""
		if total.Err != nil {
			failure, isHarmless = *newFailure(s.describe(p.Namespace), total.Err), errors.Is(total.Err, kube.ErrNotInstalled)
		}
		if isHarmless && policy.IsClusterWide(p) {
			advice = append(advice, failure.Target+": "+failure.Message)
		} else {
			failures = append(failures, failure)
		}
	}
	return failures, advice
}
