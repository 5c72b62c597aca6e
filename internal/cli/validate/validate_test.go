package validate

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/cli/manifest"
)

// Whatever a file holds, reading and checking it ends, and a policy that passes can be decoded.
func FuzzFile(f *testing.F) {
	examples, err := filepath.Glob("../../../examples/*/*.yaml")
	if err != nil || len(examples) == 0 {
		f.Fatalf("found no examples to start from: %v", err)
	}
	for _, name := range examples {
		data, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		found, _ := manifest.Read([]string{"-"}, bytes.NewReader(data), Interest)
		for _, object := range found.Objects {
			Check(object, time.Time{})
			passes := IsForUpkeep(object) && len(Faults(object)) == 0
			if !passes {
				continue
			}
			if err := object.Into(new(metav1.PartialObjectMetadata)); err != nil {
				t.Errorf("%s passes, but cannot be decoded: %v", object, err)
			}
			if object.GetKind() != "Job" && object.Object["spec"] == nil {
				t.Errorf("%s passes, but has no spec", object)
			}
		}
	})
}
