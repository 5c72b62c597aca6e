package validate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	openapi "k8s.io/kube-openapi/pkg/validation/validate"
	sigsjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/config/crd"
	"upkeep.dev/upkeep/internal/kube"
)

// The schemas are applied with the two libraries that the API server uses. Its own
// wrappers of them would add a third to the binary, which starts for each chore.

// schemaOf panics on a fault, since the files are part of the binary.
func schemaOf(r kube.Resource) *spec.Schema {
	return once(r, func() *spec.Schema {
		var definition struct {
			Spec struct {
				Versions []struct {
					Schema struct{ OpenAPIV3Schema spec.Schema }
				}
			}
		}
		data, err := crd.Files.ReadFile(fmt.Sprintf("%s_%s.yaml", r.Group, r.Plural))
		utilruntime.Must(cmp.Or(err, yaml.Unmarshal(data, &definition)))
		return &definition.Spec.Versions[0].Schema.OpenAPIV3Schema
	})
}

func program(rule string) cel.Program {
	return once(rule, func() cel.Program {
		env, err := cel.NewEnv(cel.Variable("self", cel.DynType))
		utilruntime.Must(err)
		ast, issues := env.Compile(rule)
		utilruntime.Must(issues.Err())
		p, err := env.Program(ast)
		utilruntime.Must(err)
		return p
	})
}

var compiled sync.Map

func once[T any](key any, build func() T) T {
	value, _ := compiled.LoadOrStore(key, sync.OnceValue(build))
	return value.(func() T)()
}

// schemaFaults may change the object. It also reports whether that is sound enough for a function to read.
func schemaFaults(o *unstructured.Unstructured, s *spec.Schema) (faults []string, readable bool) {
	fields := withoutStatus(o).Object
	walk(fields, s, "", func(value map[string]any, s *spec.Schema, at string) {
		for key, item := range value {
			if _, known := s.Properties[key]; !known && len(s.Properties) > 0 {
				faults = append(faults, fmt.Sprintf("%s: unknown field; %s", join(at, key), suggest(key, slices.Sorted(maps.Keys(s.Properties)))))
			} else if item == nil {
				delete(value, key) // as the server does
			}
		}
	})
	var invalid []string
	for _, err := range openapi.NewSchemaValidator(s, nil, "", strfmt.Default).Validate(fields).Errors {
		invalid = append(invalid, describe(err))
	}
	if len(invalid) == 0 { // the rules count on the types and the limits
		walk(fields, s, "", func(value map[string]any, s *spec.Schema, at string) {
			for key, item := range value {
				known := s.Properties[key]
				invalid = append(invalid, brokenRules(item, &known, join(at, key))...)
			}
		})
	}
	named, err := metadataFaults(fields["metadata"])
	if err != nil {
		invalid = append(invalid, fmt.Sprintf("metadata: %v; put numbers and booleans in quotes", err))
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(faults, named, invalid)))), len(invalid) == 0
}

// walk visits each mapping in a value, with its schema and its path.
func walk(value any, s *spec.Schema, at string, visit func(map[string]any, *spec.Schema, string)) {
	switch v := value.(type) {
	case []any:
		for i := 0; i < len(v) && s.Items != nil; i++ {
			walk(v[i], s.Items.Schema, fmt.Sprintf("%s[%d]", at, i), visit)
		}
	case map[string]any:
		visit(v, s, at)
		for key, known := range s.Properties {
			walk(v[key], &known, join(at, key), visit)
		}
	}
}

func join(at, key string) string { return strings.TrimPrefix(at+"."+key, ".") }

// brokenRules applies the CEL rules of a field, and of its items.
func brokenRules(value any, s *spec.Schema, at string) (faults []string) {
	var rules []struct{ Rule, Message string }
	utilruntime.Must(s.Extensions.GetObject("x-kubernetes-validations", &rules))
	for _, r := range rules {
		if holds, _, err := program(r.Rule).Eval(map[string]any{"self": value}); err != nil || holds.Value() != true {
			faults = append(faults, at+": "+r.Message)
		}
	}
	items, _ := value.([]any)
	for i := 0; i < len(items) && s.Items != nil; i++ {
		faults = append(faults, brokenRules(items[i], s.Items.Schema, fmt.Sprintf("%s[%d]", at, i))...)
	}
	return faults
}

func metadataFaults(value any) (faults []string, err error) {
	var m metav1.ObjectMeta
	data, _ := json.Marshal(value) // it came from JSON
	unknown, err := sigsjson.UnmarshalStrict(data, &m)
	if err != nil {
		return nil, err
	}
	for _, stray := range unknown {
		unknown, _ := errors.AsType[sigsjson.FieldError](stray) // which all are
		key := unknown.FieldPath()
		faults = append(faults, fmt.Sprintf("metadata.%s: unknown field; %s", key, suggest(key, []string{"name", "namespace", "labels", "annotations"})))
	}
	if m.Name == "" && m.GenerateName != "" {
		m.Name = m.GenerateName + "x"
	}
	m.Namespace, m.ManagedFields = cmp.Or(m.Namespace, metav1.NamespaceDefault), nil
	for _, e := range apivalidation.ValidateObjectMeta(&m, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		faults = append(faults, e.Error())
	}
	return faults, nil
}

// describe adds the mend to a schema's complaint, where that does not imply it.
func describe(err error) string {
	at, detail, ok := strings.Cut(err.Error(), " in body ")
	switch {
	case !ok:
		return err.Error()
	case strings.Contains(detail, "(ns|us|"):
		detail = "is not a duration; write it like 90s, 1h30m or 7d"
	case strings.HasPrefix(detail, "must be of type string"):
		detail += "; put it in quotes, and give a duration its unit"
	}
	return strings.TrimPrefix(at, ".") + ": " + detail
}
