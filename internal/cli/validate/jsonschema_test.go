package validate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/policy"
)

// checkByJSONSchema finds the published schema as kubeconform does.
func checkByJSONSchema(t *testing.T, object *manifest.Object) error {
	kind := object.GroupVersionKind()
	name := fmt.Sprintf("../../../config/schemas/%s/%s_%s.json", kind.Group, strings.ToLower(kind.Kind), kind.Version)
	schema, err := jsonschema.NewCompiler().Compile(name)
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(object.Object)
}

func TestTheJSONSchemasTakeEveryExample(t *testing.T) {
	found, err := manifest.Read([]string{"../../../examples"}, nil, Interest)
	if err != nil {
		t.Fatal(err)
	}
	kinds := map[string]bool{}
	for _, object := range found.Objects {
		if !strings.HasPrefix(object.GetAPIVersion(), "upkeep.dev/") {
			continue
		}
		kinds[object.GetKind()] = true
		if err := checkByJSONSchema(t, object); err != nil {
			t.Errorf("%s: %v", object, err)
		}
	}
	if len(kinds) < len(policy.Kinds) {
		t.Errorf("the examples have only %v", kinds)
	}
}

func TestTheJSONSchemasFindTypos(t *testing.T) {
	isValidBySpec := map[string]bool{
		"{failed: {ttl: 1h}, succeeded: null}":    true,
		"{failed: {tll: 1h}}":                     false,
		"{failed: {ttl: 1 hour}}":                 false,
		"{failed: {ttl: 1h}, managedJobs: keep}":  false,
		"{resources: [{kind: Pod, maxAge: 1d}]}":  false,
		"{selector: {matchLabels: {any: label}}}": true,
	}
	for spec, isValid := range isValidBySpec {
		text := "{apiVersion: upkeep.dev/v1alpha1, kind: CleanupPolicy, metadata: {name: x}, spec: " + spec + "}"
		found, err := manifest.Read([]string{"-"}, strings.NewReader(text), Interest)
		if err != nil {
			t.Fatal(err)
		}
		if err := checkByJSONSchema(t, found.Objects[0]); (err == nil) != isValid {
			t.Errorf("%s: %v", spec, err)
		}
	}
}
