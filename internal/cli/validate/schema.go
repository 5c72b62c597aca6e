package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	openapi "k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/config/crd"
	"upkeep.dev/upkeep/internal/kube"
)

// serverFaults returns what the API server would refuse in an object, from which it removes the nulls.
// It also reports whether the object is sound enough to be decoded for a function's own checks.
func serverFaults(object map[string]any, resource kube.Resource) (faults []string, decodable bool) {
	schema := SchemaOf(resource)
	unknown := unknownFields(object, schema)
	removeNulls(object, schema)

	invalid := schemaFaults(object, schema, "")
	if len(invalid) == 0 {
		// The rules are written for values that have the right types and are within the limits.
		invalid = ruleFaults(object, schema)
	}
	metadata, err := metadataFaults(object["metadata"])
	if err != nil {
		invalid = append(invalid, explainMetadata(object["metadata"]))
	}

	faults = slices.Concat(unknown, metadata, invalid)
	slices.Sort(faults)
	return slices.Compact(faults), len(invalid) == 0
}

// A CRD is a CustomResourceDefinition, as far as its schema goes.
type CRD struct {
	Spec struct {
		Versions []struct {
			Schema struct {
				OpenAPIV3Schema spec.Schema `json:"openAPIV3Schema"`
			} `json:"schema"`
		} `json:"versions"`
	} `json:"spec"`
}

// Schema returns that of the first version. Every CRD has one.
func (c *CRD) Schema() *spec.Schema {
	return &c.Spec.Versions[0].Schema.OpenAPIV3Schema
}

// schemas holds the *spec.Schema of each kube.Resource that has been asked for.
var schemas sync.Map

// SchemaOf reads a kind's schema from its CRD. It panics on an error, since the CRDs are part of the binary.
func SchemaOf(resource kube.Resource) *spec.Schema {
	if schema, found := schemas.Load(resource); found {
		return schema.(*spec.Schema)
	}
	data, err := crd.Files.ReadFile(fmt.Sprintf("%s_%s.yaml", resource.Group, resource.Plural))
	utilruntime.Must(err)
	var definition CRD
	utilruntime.Must(yaml.Unmarshal(data, &definition))
	schema := definition.Schema()
	schemas.Store(resource, schema)
	return schema
}

func unknownFields(object map[string]any, root *spec.Schema) []string {
	var faults []string
	walk(object, root, "", func(mapping map[string]any, schema *spec.Schema, path string) {
		for key := range mapping {
			if allowsKey(schema, key) {
				continue
			}
			known := slices.Sorted(maps.Keys(schema.Properties))
			faults = append(faults, unknownField(path, key, known))
		}
	})
	return faults
}

const unknownFieldWords = "unknown field"

func unknownField(path, key string, known []string) string {
	return fmt.Sprintf("%s: %s; %s", childPath(path, key), unknownFieldWords, suggest(key, known))
}

// allowsKey is true of every key if the schema names none, as that of matchLabels does.
func allowsKey(schema *spec.Schema, key string) bool {
	_, named := schema.Properties[key]
	return named || len(schema.Properties) == 0
}

// removeNulls does what the API server does before it validates: a field that is null counts as left out.
func removeNulls(object map[string]any, root *spec.Schema) {
	walk(object, root, "", func(mapping map[string]any, schema *spec.Schema, _ string) {
		maps.DeleteFunc(mapping, func(key string, value any) bool {
			return value == nil && allowsKey(schema, key)
		})
	})
}

// schemaFaults gives the validator one value at a time. On a whole object, its time grows with the square of the faults.
func schemaFaults(value any, schema *spec.Schema, path string) []string {
	alone := *schema
	alone.Items, alone.Properties, alone.AdditionalProperties = nil, nil, nil
	var faults []string
	for _, err := range openapi.NewSchemaValidator(&alone, nil, path, strfmt.Default).Validate(value).Errors {
		faults = append(faults, explain(err))
	}
	if items, isList := value.([]any); isList && schema.Items != nil {
		for i, item := range items {
			faults = append(faults, schemaFaults(item, schema.Items.Schema, itemPath(path, i))...)
		}
	}
	mapping, _ := value.(map[string]any)
	for key, field := range mapping {
		if property, isNamed := schema.Properties[key]; isNamed {
			faults = append(faults, schemaFaults(field, &property, childPath(path, key))...)
		} else if others := schema.AdditionalProperties; others != nil && others.Schema != nil {
			faults = append(faults, schemaFaults(field, others.Schema, childPath(path, key))...)
		}
	}
	return faults
}

// explain rewrites the validator's error as "field: problem", and says what to change where that is not plain.
func explain(err error) string {
	path, problem, found := strings.Cut(err.Error(), " in body ")
	if !found {
		return err.Error()
	}
	quotesDurationPattern := strings.Contains(problem, "(ns|us|")
	switch {
	case quotesDurationPattern:
		problem = "is not a duration; write it like 90s, 1h30m or 7d"
	case strings.HasPrefix(problem, "must be of type string"):
		problem += "; put it in quotes, and give a duration its unit"
	}
	return strings.TrimPrefix(path, ".") + ": " + problem
}

// A visitor is given a mapping, with its schema and its path.
type visitor func(mapping map[string]any, schema *spec.Schema, path string)

// walk visits each mapping in a value that the schema describes.
func walk(value any, schema *spec.Schema, path string, visit visitor) {
	switch value := value.(type) {
	case []any:
		if schema.Items == nil {
			return
		}
		for i, item := range value {
			walk(item, schema.Items.Schema, itemPath(path, i), visit)
		}
	case map[string]any:
		visit(value, schema, path)
		for key, property := range schema.Properties {
			walk(value[key], &property, childPath(path, key), visit)
		}
	}
}

func childPath(path, key string) string {
	return strings.TrimPrefix(path+"."+key, ".")
}

func itemPath(path string, index int) string {
	return fmt.Sprintf("%s[%d]", path, index)
}
