package rules

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/wording"
)

// A Selector is one entry of spec.targets.
type Selector struct {
	v1alpha1.Target
	GroupKind schema.GroupKind
	Labels    labels.Selector

	exceptLabels []labels.Selector
	Sleep        kinds.SleepField
}

func parseSelector(field string, target v1alpha1.Target) (Selector, error) {
	s := Selector{Target: target, GroupKind: kinds.GroupKind(target.APIVersion, target.Kind)}
	var labelsErr, sleepErr error
	s.Labels, labelsErr = policy.Selector(field+".selector", target.Selector)
	if s.Sleep, sleepErr = kinds.ParseSleep(target); sleepErr != nil {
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

// Key returns that of the entry's kind.
func (s Selector) Key() kinds.Key {
	return kinds.Key{GroupKind: s.GroupKind, Sleep: s.Sleep}
}

// Measure returns the way in which the entry's objects hold their size.
func (s Selector) Measure() sizing.Measure {
	if s.Sleep.IsSet() {
		return s.Sleep.Measure()
	}
	return kinds.Of(kube.Resource{Group: s.GroupKind.Group, Kind: s.Kind}).Measure
}

// RelatedKinds are those of the other objects that are part of the entry's targets.
func (s Selector) RelatedKinds() []kinds.Key {
	row := kinds.RowOf(s.GroupKind)
	if row == nil {
		return nil
	}
	var keys []kinds.Key
	for _, kind := range append([]*kinds.Kind{row.Parts}, row.Drives...) {
		if kind != nil {
			keys = append(keys, kinds.Key{GroupKind: kind.Resource.GroupKind()})
		}
	}
	return keys
}

// Matches reports whether the entry names or selects an object, leaving except aside.
func (s Selector) Matches(o *kinds.Object, budget *reconcile.Budget) bool {
	if s.GroupKind != o.Ref.GroupKind() {
		return false
	}
	if s.Name != "" {
		return s.Name == o.Ref.Name
	}
	return !o.IsControlled() && budget.Matches(s.Labels, o.Labels)
}

// Excepts reports whether the entry's except leaves an object out.
func (s Selector) Excepts(o *kinds.Object, budget *reconcile.Budget) bool {
	hasName := func(e v1alpha1.Exception) bool { return e.Name == o.Ref.Name }
	hasLabels := func(selector labels.Selector) bool { return budget.Matches(selector, o.Labels) }
	return slices.ContainsFunc(s.Except, hasName) || slices.ContainsFunc(s.exceptLabels, hasLabels)
}

// Describe names the entry in a message.
func (s Selector) Describe(namespace string) string {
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
			failure, isHarmless = *NewFailure(s.Describe(p.Namespace), total.Err), errors.Is(total.Err, kube.ErrNotInstalled)
		}
		if isHarmless && policy.IsClusterWide(p) {
			advice = append(advice, failure.Target+": "+failure.Message)
		} else {
			failures = append(failures, failure)
		}
	}
	return failures, advice
}

// Selects reports whether any entry of spec.targets takes an object.
func (p *Policy) Selects(o *kinds.Object) bool {
	return slices.ContainsFunc(p.Selectors, func(s Selector) bool { return s.Matches(o, p.Budget) && !s.Excepts(o, p.Budget) })
}

// QueryFor selects what one entry of spec.targets names. A cluster-wide policy looks within that namespace, or in all.
func (p *Policy) QueryFor(s Selector, within string) kube.Query {
	return kube.Query{Namespace: cmp.Or(p.Namespace, within), Name: s.Name, Selector: s.Labels.String()}
}

// WideQuery selects all objects of a kind where the policy acts, such as the autoscalers that its targets could have.
func (p *Policy) WideQuery(within string) kube.Query {
	return kube.Query{Namespace: cmp.Or(p.Namespace, within)}
}

// MayTarget reports whether a policy names a workload, or has a selector that could pick it.
func MayTarget(s *policy.Scale, workload *kinds.Object) bool {
	return slices.ContainsFunc(s.Spec.Targets, func(t v1alpha1.Target) bool {
		kind := kinds.GroupKind(t.APIVersion, t.Kind)
		if kind == kinds.HPAKey.GroupKind {
			return true // any autoscaler may be this workload's
		}
		id := *cmp.Or(workload.PartOf, new(workload.WorkloadID()))
		return kind == id.Kind && (t.Name == "" || t.Name == id.Name)
	})
}
