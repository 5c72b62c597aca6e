package validate

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/cli/manifest"
)

// Whatever a file holds, reading and checking it ends, and a policy that passes can be decoded.
func FuzzFile(f *testing.F) {
	examples, _ := filepath.Glob("../../examples/*/*.yaml")
	for _, name := range examples {
		data, _ := os.ReadFile(name)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		objects, _ := manifest.Read([]string{"-"}, bytes.NewReader(data))
		for _, o := range objects {
			if Ours(o) && len(Faults(o)) == 0 {
				if err := o.Into(new(metav1.PartialObjectMetadata)); err != nil || o.GetKind() != "Job" && o.Object["spec"] == nil {
					t.Errorf("%s passes, but has no spec, or cannot be decoded: %v", o, err)
				}
			}
		}
	})
}
