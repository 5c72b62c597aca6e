package janitor

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// This file reads the part of JMESPath that has an exact equivalent in selectors and name patterns.
// The JMESPath library can evaluate an expression, but does not show its parts.

// longestQuery bounds the work, and the depth of the recursion.
const longestQuery = 2048

const (
	key     = `(?:[A-Za-z_]\w*|"[^"\\]*")`
	field   = `(` + key + `(?:\.` + key + `)*)`
	literal = `(?:'([^'\\]*)'|` + "`\"([^\"\\\\`]*)\"`" + `)`
)

var (
	callForm       = regexp.MustCompile(`^(starts_with|ends_with|contains)\(\s*metadata\.name\s*,\s*` + literal + `\s*\)`)
	comparisonForm = regexp.MustCompile(`^` + field + `\s*(==|!=)\s*` + literal)
	fieldForm      = regexp.MustCompile(`^` + field)
	labelField     = regexp.MustCompile(`^metadata\.labels\.(` + key + `)$`)
)

var globs = map[string]string{"starts_with": "%s*", "ends_with": "*%s", "contains": "*%s*"}

// A parser holds what is left of an expression.
type parser struct {
	rest string
	// isNamespace says that the expression is asked of Namespaces, which have their name as a label too.
	isNamespace bool
}

func parseQuery(text string, isNamespace bool) (anyOf, error) {
	if len(text) > longestQuery {
		return nil, fmt.Errorf("it has over %d characters", longestQuery)
	}
	p := &parser{rest: strings.TrimSpace(text), isNamespace: isNamespace}
	query, err := p.parseOr()
	if err == nil && p.rest != "" {
		err = p.unknown()
	}
	return query, err
}

func (p *parser) unknown() error {
	return fmt.Errorf("%.60q is no test of a name or a label", p.rest)
}

func (p *parser) take(token string) bool {
	rest, found := strings.CutPrefix(p.rest, token)
	p.rest = strings.TrimSpace(rest)
	return found
}

func (p *parser) parseOr() (anyOf, error) {
	query, err := p.parseAnd()
	for err == nil && p.take("||") {
		var other anyOf
		other, err = p.parseAnd()
		query = append(query, other...)
	}
	return query, err
}

func (p *parser) parseAnd() (anyOf, error) {
	query, err := p.parseTest()
	for err == nil && p.take("&&") {
		var other anyOf
		if other, err = p.parseTest(); err == nil {
			query, err = query.and(other)
		}
	}
	return query, err
}

func (p *parser) parseTest() (anyOf, error) {
	if p.take("`true`") {
		return anyOf{{}}, nil
	}
	if p.take("!") {
		return p.parseNegated()
	}
	if p.take("(") {
		query, err := p.parseOr()
		if err == nil && !p.take(")") {
			err = p.unknown()
		}
		return query, err
	}
	if match := callForm.FindStringSubmatch(p.rest); match != nil {
		p.take(match[0])
		return named(globs[match[1]], match[2]+match[3]), nil
	}
	if match := comparisonForm.FindStringSubmatch(p.rest); match != nil {
		return p.parseComparison(match[0], match[1], match[2], match[3]+match[4])
	}
	return p.parseField()
}

// parseNegated needs parentheses. JMESPath reads !a.b as (!a).b, which is never true.
func (p *parser) parseNegated() (anyOf, error) {
	if !strings.HasPrefix(p.rest, "(") && !callForm.MatchString(p.rest) {
		return nil, errors.New("its ! is not followed by parentheses, and so negates only the first word")
	}
	query, err := p.parseTest()
	if err != nil {
		return nil, err
	}
	return query.not()
}

func (p *parser) parseComparison(text, field, operator, value string) (anyOf, error) {
	is := requirement{Key: labelIn(field), Operator: metav1.LabelSelectorOpIn, Values: []string{value}}
	var query anyOf
	switch {
	case field == "metadata.name" && !p.isNamespace:
		query = named("%s", value)
	case len(validation.IsValidLabelValue(value)) > 0:
		return nil, p.unknown()
	case field == "metadata.name":
		is.Key = corev1.LabelMetadataName
		query = anyOf{{Labels: []requirement{is}}}
	case field == "metadata.namespace" && !p.isNamespace:
		is.Key = corev1.LabelMetadataName
		query = anyOf{{Namespaces: []requirement{is}}}
	case is.Key != "":
		query = anyOf{{Labels: []requirement{is}}}
	default:
		return nil, p.unknown()
	}
	p.take(text)
	if operator == "!=" {
		return query.not()
	}
	return query, nil
}

// parseField reads a field that stands alone, which is true if it is there and not empty.
func (p *parser) parseField() (anyOf, error) {
	field := fieldForm.FindString(p.rest)
	label := labelIn(field)
	if field != "metadata.name" && label == "" {
		return nil, p.unknown()
	}
	p.take(field)
	if label == "" {
		return anyOf{{}}, nil
	}
	return anyOf{{Labels: []requirement{
		{Key: label, Operator: metav1.LabelSelectorOpExists},
		{Key: label, Operator: metav1.LabelSelectorOpNotIn, Values: []string{""}},
	}}}, nil
}

// labelIn returns the key of the label that a field is, or nothing.
func labelIn(field string) string {
	match := labelField.FindStringSubmatch(field)
	if match == nil {
		return ""
	}
	return strings.Trim(match[1], `"`)
}

var globCharacters = strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`)

func named(glob, text string) anyOf {
	// An empty pattern would stand for any name.
	if glob == "%s" && text == "" {
		return nil
	}
	return anyOf{{Pattern: fmt.Sprintf(glob, globCharacters.Replace(text))}}
}
