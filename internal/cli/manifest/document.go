package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "go.yaml.in/yaml/v3"
	sigsjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// A document is a piece of a file that holds at most one value.
type document struct {
	text   string
	line   int
	isJSON bool
}

// content is what a document holds.
type content struct {
	value any
	// repeatedKey names a key that a mapping has twice. As with kubectl, the value has the last of the two.
	repeatedKey error
}

func (d document) decode() (content, error) {
	if err := d.checkLength(); err != nil {
		return content{}, err
	}
	if d.isJSON {
		return decodeJSON([]byte(d.text))
	}
	if strings.TrimSpace(d.text) == "" {
		return content{}, nil
	}
	return d.decodeYAML()
}

func decodeJSON(data []byte) (content, error) {
	var decoded content
	repeatedKeys, err := sigsjson.UnmarshalStrict(data, &decoded.value, sigsjson.DisallowDuplicateFields)
	if err != nil {
		return content{}, err
	}
	if len(repeatedKeys) > 0 {
		decoded.repeatedKey = repeatedKeys[0]
	}
	return decoded, checkLimits(decoded.value)
}

// decodeYAML converts the document to JSON as kubectl does, so that a word like "no" or "010" means the same to both.
func (d document) decodeYAML() (content, error) {
	data := []byte(d.text)

	// Converting writes out every alias, so the limits are checked first, on a value in which
	// aliases still share their strings. Version 2 is the parser that the conversion uses.
	var value any
	var repeatedKey error
	err := yamlv2.UnmarshalStrict(data, &value)
	if _, repeatsKey := errors.AsType[*yamlv2.TypeError](err); repeatsKey {
		if !d.usesMerge() {
			repeatedKey = d.inFileTerms(err)
		}
		err = yamlv2.Unmarshal(data, &value)
	}
	if err != nil {
		return content{}, d.syntaxError(err)
	}
	if err := checkLimits(value); err != nil {
		return content{}, err
	}

	converted, err := yaml.YAMLToJSON(data)
	if err != nil {
		return content{}, errors.New("it has a key that is not text, or a number that JSON cannot hold; put that in quotes")
	}
	decoded, err := decodeJSON(converted)
	decoded.repeatedKey = repeatedKey
	return decoded, err
}

var errTemplate = errors.New("it is a template; fill it in first, as with: helm template CHART | upkeep COMMAND -f -")

// unquotedAction finds "{{" where a line or a value starts. Elsewhere, it may be the text of a script.
var unquotedAction = regexp.MustCompile(`(?m)^[ -]*([\w./-]+: +)?\{\{`)

func (d document) syntaxError(err error) error {
	if unquotedAction.MatchString(d.text) {
		return errTemplate
	}
	// The parser would print such a key as a Go value.
	if strings.Contains(err.Error(), "invalid map key") {
		return errors.New("it has a mapping or a list as a key; put a value that starts with { or [ in quotes")
	}
	return fmt.Errorf("it is not valid YAML: %w%s", d.inFileTerms(err), d.hint())
}

// usesMerge reports whether the document has a "<<" key. Such a document repeats keys on purpose, to override them.
func (d document) usesMerge() bool {
	var root yamlv3.Node
	if err := yamlv3.Unmarshal([]byte(d.text), &root); err != nil {
		return false
	}
	return hasMergeKey(&root)
}

func hasMergeKey(node *yamlv3.Node) bool {
	return node.Tag == "!!merge" || slices.ContainsFunc(node.Content, hasMergeKey)
}

var lineNumber = regexp.MustCompile(`line \d+`)

// inFileTerms puts the parser's error on one line, and makes its line numbers count from the start of the file.
// The parser has those numbers only in its text.
func (d document) inFileTerms(err error) error {
	message := strings.Join(strings.Fields(err.Error()), " ")
	message = strings.TrimPrefix(message, "yaml: ")
	message = strings.TrimPrefix(message, "unmarshal errors: ")
	message = lineNumber.ReplaceAllStringFunc(message, func(match string) string {
		lineInDocument, _ := strconv.Atoi(strings.TrimPrefix(match, "line "))
		return fmt.Sprintf("line %d", d.line+lineInDocument-1)
	})
	return errors.New(message)
}

// commonMistakes are those for which the parser's own message does not say what to change.
var commonMistakes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{
		pattern: regexp.MustCompile(`(?m)^ *\t`),
		advice:  "indent with spaces, not tabs",
	},
	{
		pattern: regexp.MustCompile(`(schedule:|-) +[*@]`),
		advice:  "put a schedule that starts with * or @ in quotes",
	},
	{
		pattern: regexp.MustCompile("[\u00a0\u201c\u201d]"),
		advice:  "replace curly quotes and no-break spaces with plain ones",
	},
}

// hint returns advice to append to a syntax error, or nothing.
func (d document) hint() string {
	for _, mistake := range commonMistakes {
		if mistake.pattern.MatchString(d.text) {
			return "; " + mistake.advice
		}
	}
	return ""
}
