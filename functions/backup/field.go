package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/jsonpath"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// maxBranches bounds the alternatives in a JSONPath, such as ['a','b'], multiplied out. Each walks the object again.
const maxBranches = 16

// An object is a backup of any kind. Most kinds cannot be imported, so all are read by path.
type object struct {
	metav1.PartialObjectMetadata
	fields map[string]any
}

func (o *object) UnmarshalJSON(data []byte) error {
	return errors.Join(json.Unmarshal(data, &o.PartialObjectMetadata), kjson.Unmarshal(data, &o.fields))
}

// A fieldPath is a JSONPath without its braces.
type fieldPath string

func (f fieldPath) parse() (*jsonpath.JSONPath, error) {
	parsed := jsonpath.New("").AllowMissingKeys(true)
	return parsed, parsed.Parse("{" + string(f) + "}")
}

// values returns what the path finds. One that does not fit the object finds nothing.
func (f fieldPath) values(fields map[string]any) []string {
	if f == "" {
		return nil
	}
	parsed, err := f.parse()
	if err != nil {
		return nil
	}
	results, _ := parsed.FindResults(fields)
	var values []string
	for _, result := range slices.Concat(results...) {
		if result.IsValid() && result.Interface() != nil && result.Interface() != "" {
			values = append(values, fmt.Sprint(result.Interface()))
		}
	}
	return values
}

func (f fieldPath) text(fields map[string]any) string {
	return strings.Join(f.values(fields), ": ")
}

// time returns zero unless the path finds one in RFC 3339.
func (f fieldPath) time(fields map[string]any) time.Time {
	t, _ := time.Parse(time.RFC3339, f.text(fields))
	return t
}

// branches counts the alternatives in each pair of brackets, and multiplies them out.
func (f fieldPath) branches() int {
	total := 1
	for brackets := range strings.SplitSeq(string(f), "[") {
		total = min(total*(1+strings.Count(brackets, ",")), math.MaxInt16)
	}
	return total
}

// A match holds when its field has one of the values.
type match struct {
	field  fieldPath
	values []string
}

func oneOf(path fieldPath, values ...string) match {
	return match{field: path, values: values}
}

func parseMatch(name string, spec v1alpha1.FieldMatch) (match, error) {
	text := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(spec.JSONPath), "{"), "}")
	path := fieldPath(strings.TrimPrefix(text, "$"))
	_, err := path.parse()
	isOnePath := err == nil && strings.HasPrefix(string(path), ".") && !strings.ContainsAny(text, "{}")
	descends := strings.Contains(text, "..") // the cost of that has no bound
	if !isOnePath || descends {
		return match{}, fmt.Errorf(
			`%s.jsonPath %q is not one path like .status.phase or .status.conditions[?(@.type=="Ready")].status`,
			name, spec.JSONPath)
	}
	if path.branches() > maxBranches {
		return match{}, fmt.Errorf("%s.jsonPath has more than %d alternatives; name fewer fields", name, maxBranches)
	}
	return oneOf(path, spec.Values...), nil
}

func (m match) holds(o *object) bool {
	return slices.ContainsFunc(m.field.values(o.fields), func(v string) bool { return slices.Contains(m.values, v) })
}
