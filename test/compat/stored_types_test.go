package compat

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/test/harness"
)

func TestStoredPoliciesDecodeStrictlyAndEncodeWhole(t *testing.T) {
	b := harness.New(t, hub)
	scheme := runtime.NewScheme()
	b.Must(v1alpha1.AddToScheme(scheme))
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	files, err := filepath.Glob(filepath.Join(fixtureFolder, "*.yaml"))
	b.Must(err)

	kinds := map[string]bool{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		b.Must(err)
		for _, stored := range b.Parse(string(text)) {
			if !isPolicy(stored) {
				continue
			}
			kinds[stored.GetKind()] = true
			what := file + ": " + stored.GetName()

			data, err := stored.MarshalJSON()
			b.Must(err)
			typed, _, err := decoder.Decode(data, nil, nil)
			b.Equal(what+": error in decoding", err, nil)

			// A function works on a copy and writes it back, so both steps must keep every field too.
			data, err = json.Marshal(typed.DeepCopyObject())
			b.Must(err)
			var encoded map[string]any
			b.Must(json.Unmarshal(data, &encoded))
			b.Equal(what+": fields that the Go type lost", lostFields("", stored.Object, encoded), "[]")
		}
	}
	b.Equal("kinds in the fixtures", slices.Sorted(maps.Keys(kinds)),
		"[BackupSchedule CleanupPolicy ClusterCleanupPolicy ClusterScaleSchedule MemberCluster ScaleSchedule]")
}
