// Command schemas writes a JSON Schema for each CRD, for editors and kubeconform. `make generate` runs it.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"upkeep.dev/upkeep/internal/cli/validate"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

const folder = "config/schemas"

func main() {
	if err := os.RemoveAll(folder); err != nil {
		log.Fatal(err)
	}
	for _, kind := range policy.AllKinds {
		if err := write(kind); err != nil {
			log.Fatal(err)
		}
	}
}

// write names the file as kubeconform and the catalogues of CRDs do: group/kind_version.json.
func write(kind kube.Resource) error {
	schema := forFiles(*validate.SchemaOf(kind))
	schema.Schema = "http://json-schema.org/draft-07/schema#"
	schema.Title = kind.Kind
	schema.Required = append(schema.Required, "apiVersion", "kind", "metadata")
	schema.Properties["apiVersion"] = *spec.StringProperty().WithEnum(kind.TypeMeta().APIVersion)
	schema.Properties["kind"] = *spec.StringProperty().WithEnum(kind.Kind)
	// The API server ignores the status in a file.
	schema.Properties["status"] = spec.Schema{}

	data, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		return err
	}
	name := filepath.Join(folder, kind.Group, strings.ToLower(kind.Kind)+"_"+kind.Version+".json")
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, append(data, '\n'), 0o644)
}

// forFiles says in JSON Schema's own terms what a CRD leaves to the API server:
// an unknown field is a fault, and a field that is null counts as left out.
func forFiles(schema spec.Schema) spec.Schema {
	schema.Extensions = nil
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties = &spec.SchemaOrBool{Allows: false}
	}
	for name, property := range schema.Properties {
		property = forFiles(property)
		if len(property.Type) > 0 && !slices.Contains(schema.Required, name) {
			property.Type = append(property.Type, "null")
		}
		schema.Properties[name] = property
	}
	if schema.Items != nil {
		schema.Items.Schema = new(forFiles(*schema.Items.Schema))
	}
	return schema
}
