package kinds

import (
	"encoding/json"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhenACustomObjectIsReady(t *testing.T) {
	for status, want := range map[string]bool{
		``:                                    true,
		`"no object"`:                         true,
		`{"observedGeneration": 1}`:           false,
		`{"observedGeneration": "1"}`:         false,
		`{"observedGeneration": "2"}`:         true,
		`{"observedGeneration": "7b9c"}`:      true,
		`{"replicas": 3}`:                     false,
		`{"replicas": 3, "readyReplicas": 3}`: true,
		`{"replicas": 3, "conditions": [{"type": "Available", "status": "True"}]}`: true,
		`{"conditions": [{"type": "Ready", "status": "Unknown"}]}`:                 false,
	} {
		custom := &customObject{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: json.RawMessage(status)}
		var o Object
		if custom.readStatus(&o); o.IsReady != want {
			t.Errorf("%s: got %t", status, o.IsReady)
		}
	}
}
