package kube

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestDisown(t *testing.T) {
	const (
		labels    = `"f:metadata":{"f:labels":{"f:a":{}}}`
		replicas  = `"f:spec":{"f:replicas":{}}`
		unchanged = "unchanged"
	)
	for name, c := range map[string]struct {
		manager, fields string
		path            FieldPath
		want            string
	}{
		"a field":                 {FieldManager, labels + "," + replicas, FieldPath{"spec", "replicas"}, "{" + labels + "}"},
		"all below a field":       {FieldManager, labels + "," + replicas, FieldPath{"spec"}, "{" + labels + "}"},
		"the last field":          {FieldManager, replicas, FieldPath{"spec"}, ""},
		"one of that name nearby": {FieldManager, replicas, FieldPath{"status", "replicas"}, unchanged},
		"the empty path":          {FieldManager, replicas, nil, unchanged},
		"another manager's":       {"helm", replicas, FieldPath{"spec"}, unchanged},
	} {
		got := unchanged
		entry := metav1.ManagedFieldsEntry{Manager: c.manager, FieldsV1: metav1.NewFieldsV1("{" + c.fields + "}")}
		switch left := Disown([]metav1.ManagedFieldsEntry{entry}, c.path, nil); {
		case left != nil && left[0].FieldsV1 == nil:
			got = ""
		case left != nil:
			got = string(left[0].FieldsV1.GetRawBytes())
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
