package monitoring

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"upkeep.dev/upkeep/test/harness"
)

// A query with "or" or "by" can give a result although one name in it is wrong. So each name is also checked
// alone. These patterns find the names, which spares the module a dependency on all of Prometheus.
var (
	labelList = regexp.MustCompile(`\b(?:by|without|on|ignoring) *\(([^)]*)\)`)
	byList    = regexp.MustCompile(`\bby *\(([^)]*)\)`)
	// word matches a name with its label matchers, or a function's name with its opening parenthesis.
	word     = regexp.MustCompile(`\b[a-zA-Z_]\w*(?:\{[^}]*\}| *\()?`)
	keywords = []string{"and", "or", "unless", "offset", "bool"}
)

// selectorsIn returns each metric that a query reads, with its label matchers.
func selectorsIn(query string) []string {
	words := word.FindAllString(labelList.ReplaceAllString(query, ""), -1)
	return slices.DeleteFunc(words, func(w string) bool {
		return strings.HasSuffix(w, "(") || slices.Contains(keywords, w)
	})
}

// groupingLabelsIn returns the labels that a query aggregates by.
func groupingLabelsIn(query string) (labels []string) {
	for _, list := range firstGroups(byList, query) {
		labels = append(labels, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
	}
	return labels
}

// firstGroups returns the first group of each match.
func firstGroups(pattern *regexp.Regexp, text string) (groups []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func TestTheNamesInAQueryAreFound(t *testing.T) {
	b := harness.New(t, cluster)
	query := `sum by (a, b) (rate(one{c="d"}[5m]) unless two offset 5m or max without (e) (three) > time())`
	b.Equal("selectors", selectorsIn(query), []string{`one{c="d"}`, "two", "three"})
	b.Equal("labels", groupingLabelsIn(query), []string{"a", "b"})
}
