package janitor

import (
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type requirement = metav1.LabelSelectorRequirement

// A Filter is what one entry of a policy can ask of an object. All its parts must hold.
type Filter struct {
	Labels []requirement
	// Namespaces is asked of the labels of the object's namespace.
	Namespaces []requirement
	Pattern    string
}

// anyOf matches what one of its filters does.
type anyOf []Filter

// mostFilters bounds what and and not multiply out. A policy holds far fewer entries.
const mostFilters = 64

func (a anyOf) and(b anyOf) (anyOf, error) {
	if len(a)*len(b) > mostFilters {
		return nil, errors.New("it has too many alternatives")
	}
	var both anyOf
	for _, first := range a {
		for _, second := range b {
			if first.Pattern != "" && second.Pattern != "" {
				return nil, errors.New("it tests the name twice, and an entry has one namePattern")
			}
			both = append(both, Filter{
				Labels:     slices.Concat(first.Labels, second.Labels),
				Namespaces: slices.Concat(first.Namespaces, second.Namespaces),
				Pattern:    first.Pattern + second.Pattern,
			})
		}
	}
	return both, nil
}

func (a anyOf) not() (anyOf, error) {
	none := anyOf{{}}
	for _, filter := range a {
		if filter.Pattern != "" {
			return nil, errors.New("it leaves out names, which a namePattern cannot")
		}
		var failsOne anyOf
		for _, r := range filter.Labels {
			failsOne = append(failsOne, Filter{Labels: []requirement{opposite(r)}})
		}
		for _, r := range filter.Namespaces {
			failsOne = append(failsOne, Filter{Namespaces: []requirement{opposite(r)}})
		}
		var err error
		if none, err = none.and(failsOne); err != nil {
			return nil, err
		}
	}
	return none, nil
}

var opposites = map[metav1.LabelSelectorOperator]metav1.LabelSelectorOperator{
	metav1.LabelSelectorOpIn:           metav1.LabelSelectorOpNotIn,
	metav1.LabelSelectorOpNotIn:        metav1.LabelSelectorOpIn,
	metav1.LabelSelectorOpExists:       metav1.LabelSelectorOpDoesNotExist,
	metav1.LabelSelectorOpDoesNotExist: metav1.LabelSelectorOpExists,
}

func opposite(r requirement) requirement {
	r.Operator = opposites[r.Operator]
	return r
}

// mayOverlap is false only if no object can match both.
func (a anyOf) mayOverlap(b anyOf) bool {
	return slices.ContainsFunc(a, func(first Filter) bool { return slices.ContainsFunc(b, first.mayOverlap) })
}

func (f Filter) mayOverlap(other Filter) bool {
	start, otherStart := f.startOfName(), other.startOfName()
	namesFit := strings.HasPrefix(start, otherStart) || strings.HasPrefix(otherStart, start)
	return namesFit && !contradict(f.Labels, other.Labels) && !contradict(f.Namespaces, other.Namespaces)
}

// startOfName returns the letters with which every matching name starts.
func (f Filter) startOfName() string {
	if i := strings.IndexAny(f.Pattern, `*\`); i >= 0 {
		return f.Pattern[:i]
	}
	return f.Pattern
}

// contradict finds one label that would need two values. A requirement from a query has one value at most.
func contradict(a, b []requirement) bool {
	for _, first := range a {
		for _, second := range b {
			bothIn := first.Operator == metav1.LabelSelectorOpIn && second.Operator == metav1.LabelSelectorOpIn
			if bothIn && first.Key == second.Key && !slices.Equal(first.Values, second.Values) {
				return true
			}
		}
	}
	return false
}
