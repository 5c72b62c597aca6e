package compat

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"upkeep.dev/upkeep/test/harness"
)

var pin = flag.Bool("pin", false, "add new CRD fields to their list; none is removed")

// definition is the part of a CustomResourceDefinition that is pinned. The real type is in a module that we do not use.
type definition struct {
	Spec struct {
		Group string
		Scope string
		Names struct {
			Kind, Plural, Singular string
			ShortNames, Categories []string
		}
		Versions []struct {
			Name   string
			Served bool
			Schema struct{ OpenAPIV3Schema spec.Schema }
		}
	}
}

func TestCRDFieldsArePinned(t *testing.T) {
	b := harness.New(t, hub)
	var installed struct{ Items []definition }
	b.Must(json.Unmarshal([]byte(b.Run("get", "customresourcedefinitions", "--output=json")), &installed))

	var current []string
	for _, crd := range installed.Items {
		if crd.Spec.Group == "upkeep.dev" {
			current = append(current, describeDefinition(crd)...)
		}
	}
	checkPinned(t, "crd-fields.txt", current)
	if *pin {
		appendNewLines(t, "crd-fields.txt", current)
	}
}

func appendNewLines(t *testing.T, file string, current []string) {
	t.Helper()
	pinned := readList(t, file)
	path := filepath.Join(listFolder, file)
	text, err := os.ReadFile(path)
	must(t, err)
	slices.Sort(current)
	for _, line := range slices.Compact(current) {
		if !slices.Contains(pinned, line) {
			text = append(text, line+"\n"...)
		}
	}
	must(t, os.WriteFile(path, text, 0o644))
}

func describeDefinition(crd definition) []string {
	names := crd.Spec.Names
	lines := []string{
		names.Kind + " scope " + crd.Spec.Scope,
		names.Kind + " plural " + names.Plural,
		names.Kind + " singular " + names.Singular,
	}
	for _, name := range names.ShortNames {
		lines = append(lines, names.Kind+" shortName "+name)
	}
	for _, name := range names.Categories {
		lines = append(lines, names.Kind+" category "+name)
	}
	for _, version := range crd.Spec.Versions {
		if version.Served {
			lines = append(lines, describeSchema(names.Kind+"/"+version.Name, version.Schema.OpenAPIV3Schema)...)
		}
	}
	return lines
}

// describeSchema gives a line to a field, to each value of its enum, and to each field below it.
func describeSchema(path string, schema spec.Schema) []string {
	line := path + " " + schemaType(schema)
	if schema.Default != nil {
		line += fmt.Sprintf(" default %v", schema.Default)
	}
	lines := []string{line}
	for _, value := range schema.Enum {
		lines = append(lines, fmt.Sprintf("%s allows %v", path, value))
	}
	for name, field := range schema.Properties {
		lines = append(lines, describeSchema(path+"."+name, field)...)
	}
	if schema.Items != nil {
		lines = append(lines, describeSchema(path+"[]", *schema.Items.Schema)...)
	}
	if values := schema.AdditionalProperties; values != nil && values.Schema != nil {
		lines = append(lines, describeSchema(path+".*", *values.Schema)...)
	}
	return lines
}

func schemaType(schema spec.Schema) string {
	intOrString, _ := schema.Extensions.GetBool("x-kubernetes-int-or-string")
	freeForm, _ := schema.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	switch {
	case intOrString:
		return "int-or-string"
	case freeForm:
		return "free-form"
	case schema.Format != "":
		return schema.Type[0] + "/" + schema.Format
	default:
		return schema.Type[0]
	}
}
