// Package fieldpath reads the fields of kinds that cannot be imported, by the JSONPaths that kubectl takes.
package fieldpath

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/util/jsonpath"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// maxBranches bounds the alternatives in a JSONPath, such as ['a','b'], multiplied out. Each walks the object again.
const maxBranches = 16

// A Path is a JSONPath without its braces.
type Path string

func (f Path) parse() (*jsonpath.JSONPath, error) {
	parsed := jsonpath.New("").AllowMissingKeys(true)
	return parsed, parsed.Parse("{" + string(f) + "}")
}

// values returns what the path finds. One that does not fit the object finds nothing.
func (f Path) values(fields map[string]any) []string {
	if f == "" || fields == nil {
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

// Text joins what the path finds.
func (f Path) Text(fields map[string]any) string {
	return strings.Join(f.values(fields), ": ")
}

// Time returns zero unless the path finds one in RFC 3339.
func (f Path) Time(fields map[string]any) time.Time {
	t, _ := time.Parse(time.RFC3339, f.Text(fields))
	return t
}

// Number returns false unless the path finds a whole number.
func (f Path) Number(fields map[string]any) (_ int64, found bool) {
	number, err := strconv.ParseInt(f.Text(fields), 10, 64)
	return number, err == nil
}

// branches counts the alternatives in each pair of brackets, and multiplies them out.
func (f Path) branches() int {
	total := 1
	for brackets := range strings.SplitSeq(string(f), "[") {
		total = min(total*(1+strings.Count(brackets, ",")), math.MaxInt16)
	}
	return total
}

// Parse reads a path as users write it, and names the policy's field in the error.
func Parse(field, written string) (Path, error) {
	text := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(written), "{"), "}")
	path := Path(strings.TrimPrefix(text, "$"))
	_, err := path.parse()
	isOnePath := err == nil && strings.HasPrefix(string(path), ".") && !strings.ContainsAny(text, "{}")
	descends := strings.Contains(text, "..") // the cost of that has no bound
	if !isOnePath || descends {
		return "", fmt.Errorf(
			`%s %q is not one path like .status.phase or .status.conditions[?(@.type=="Ready")].status`, field, written)
	}
	if path.branches() > maxBranches {
		return "", fmt.Errorf("%s has more than %d alternatives; name fewer fields", field, maxBranches)
	}
	return path, nil
}

// A Match holds when its field has one of some values. The zero Match never holds.
type Match struct {
	Field  Path
	values []string
}

// OneOf returns the Match of a field with those values.
func OneOf(field Path, values ...string) Match {
	return Match{Field: field, values: values}
}

// ParseMatch reads a policy's field of that name.
func ParseMatch(field string, spec v1alpha1.FieldMatch) (Match, error) {
	path, err := Parse(field+".jsonPath", spec.JSONPath)
	return OneOf(path, spec.Values...), err
}

// Holds reports whether the match holds for an object.
func (m Match) Holds(fields map[string]any) bool {
	return slices.ContainsFunc(m.Field.values(fields), func(v string) bool { return slices.Contains(m.values, v) })
}
