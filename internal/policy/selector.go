package policy

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Selector reads an optional selector of a policy. One that is absent, or invalid, selects everything.
func Selector(field string, spec *metav1.LabelSelector) (labels.Selector, error) {
	if spec == nil {
		return labels.Everything(), nil
	}
	selector, err := metav1.LabelSelectorAsSelector(spec)
	if err != nil {
		// The library's message depends on the order of a map, and a status must read the same in every pass.
		return labels.Everything(), fmt.Errorf("%s is invalid; it needs label keys and values, "+
			"and an operator of In or NotIn with values, or Exists or DoesNotExist without", field)
	}
	return selector, nil
}
