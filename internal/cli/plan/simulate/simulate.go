// Package simulate fills in a forecast by running the functions' own deciding code on a made-up clock.
//
// Each function has two ways in. One reads a cluster. The other is for policies from files, and needs none.
package simulate

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// byRef is the order in which a forecast lists policies: the namespaced ones first, each by name.
func byRef(a, b metav1.Object) int {
	return cmp.Or(cmp.Compare(b.GetNamespace(), a.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}
