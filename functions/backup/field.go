package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/jsonpath"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// An object is a backup of any kind. Most kinds cannot be imported, so all are read by path.
type object struct {
	metav1.PartialObjectMetadata
	fields map[string]any
}

func (o *object) UnmarshalJSON(data []byte) error {
	return errors.Join(json.Unmarshal(data, &o.PartialObjectMetadata), kjson.Unmarshal(data, &o.fields))
}

// A field is a JSONPath without its braces.
type field string

func (f field) parse() (*jsonpath.JSONPath, error) {
	path := jsonpath.New("").AllowMissingKeys(true)
	return path, path.Parse("{" + string(f) + "}")
}

// values returns what the path finds. One that does not fit the object finds nothing.
func (f field) values(fields map[string]any) (values []string) {
	if f == "" {
		return nil
	}
	path, err := f.parse()
	if err != nil {
		return nil
	}
	results, _ := path.FindResults(fields)
	for _, result := range slices.Concat(results...) {
		if result.IsValid() && result.Interface() != nil && result.Interface() != "" {
			values = append(values, fmt.Sprint(result.Interface()))
		}
	}
	return values
}

func (f field) text(fields map[string]any) string { return strings.Join(f.values(fields), ": ") }

// A match holds when its field has one of the values.
type match struct {
	field  field
	values []string
}

func newMatch(name string, spec v1alpha1.FieldMatch) (match, error) {
	text := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(spec.JSONPath), "{"), "}")
	m := match{field(strings.TrimPrefix(text, "$")), spec.Values}
	// One path, and no recursive descent, whose cost has no bound.
	if _, err := m.field.parse(); err != nil || !strings.HasPrefix(string(m.field), ".") || strings.ContainsAny(text, "{}") || strings.Contains(text, "..") {
		return m, fmt.Errorf(`%s.jsonPath %q is not one path like .status.phase or .status.conditions[?(@.type=="Ready")].status`, name, spec.JSONPath)
	}
	return m, nil
}

func (m match) holds(o *object) bool {
	return slices.ContainsFunc(m.field.values(o.fields), func(v string) bool { return slices.Contains(m.values, v) })
}
