package install

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestAPodsNamespaceIsInItsAccountsFolder(t *testing.T) {
	t.Setenv("POD_NAMESPACE", "")
	podNamespaceFile = filepath.Join(t.TempDir(), "namespace")
	if got := PodNamespace(); got != "" {
		t.Errorf("outside a pod: got %q", got)
	}
	if err := os.WriteFile(podNamespaceFile, []byte("platform\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := PodNamespace(); got != "platform" {
		t.Errorf("in a pod: got %q", got)
	}
}

func TestWhenASourceHasSettled(t *testing.T) {
	const source = `
metadata:
  generation: 2
  creationTimestamp: 2027-01-04T08:00:00Z
  managedFields: [{time: 2027-01-04T%s:00Z}, {time: 2027-01-04T23:00:00Z, subresource: status}]
status:
  observedGeneration: %d
  conditions: [{type: Ready, status: %q, lastTransitionTime: 2027-01-04T%s:00Z}]`
	for name, test := range map[string]struct {
		edited         string
		observed       int
		ready, changed string
		want           string
	}{
		"a minute after it became ready":                      {"08:00", 2, "True", "08:02", "08:03"},
		"a minute after an upgrade":                           {"12:00", 2, "True", "08:02", "12:01"},
		"ten minutes after it crashed":                        {"08:00", 2, "False", "15:00", "15:10"},
		"ten minutes after an edit that Knative has not seen": {"12:00", 1, "True", "08:02", "12:10"},
	} {
		var object Object
		if err := yaml.Unmarshal(fmt.Appendf(nil, source, test.edited, test.observed, test.ready, test.changed), &object); err != nil {
			t.Fatal(err)
		}
		if got := settledAt(&object).UTC().Format("15:04"); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
