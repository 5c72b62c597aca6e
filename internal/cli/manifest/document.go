package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	sigsjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// A document is a piece of a file that holds one value.
type document struct {
	text   string
	line   int
	isJSON bool
}

// separator also takes what may follow the three dashes on their line.
var separator = regexp.MustCompile(`(?m)^(---|\.\.\.)([ \t]|$)|^%YAML .*$`)

func split(text string) []document {
	if documents, ok := splitJSON(text); ok {
		return documents
	}
	var documents []document
	line := 1
	for _, piece := range separator.Split(text, -1) {
		body := strings.TrimLeft(piece, "\n")
		if strings.TrimSpace(body) != "" {
			documents = append(documents, document{text: body, line: line + len(piece) - len(body)})
		}
		line += strings.Count(piece, "\n")
	}
	return documents
}

// splitJSON takes one value or a stream of them. JSON may be indented with tabs, and YAML may not.
func splitJSON(text string) (documents []document, ok bool) {
	decoder, line := json.NewDecoder(strings.NewReader(text)), 1
	for start := int64(0); ; start = decoder.InputOffset() {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		line += strings.Count(text[start:decoder.InputOffset()], "\n")
		documents = append(documents, document{string(value), line - bytes.Count(value, []byte("\n")), true})
	}
}

// decode reads YAML with kubectl's own library, so that both take a file to mean the same.
func (d document) decode() (value any, repeated, err error) {
	data := []byte(d.text)
	if !d.isJSON {
		if data, repeated, err = d.toJSON(); err != nil {
			return nil, nil, err
		}
	}
	twice, err := sigsjson.UnmarshalStrict(data, &value, sigsjson.DisallowDuplicateFields)
	return value, cmp.Or(append(twice, repeated)...), cmp.Or(err, measure(value, 0, new(0)))
}

var (
	lineNumber = regexp.MustCompile(`line \d+`)
	mergeKey   = regexp.MustCompile(`(?m)^[^#\n]*<<: `)
)

func (d document) toJSON() (data []byte, repeated, err error) {
	inFile := func(err error) error {
		text := lineNumber.ReplaceAllStringFunc(strings.Join(strings.Fields(err.Error()), " "), func(place string) string {
			n, _ := strconv.Atoi(strings.TrimPrefix(place, "line "))
			return fmt.Sprint("line ", n+d.line-1)
		})
		return errors.New(strings.TrimPrefix(strings.TrimPrefix(text, "yaml: "), "unmarshal errors: "))
	}
	// Aliases share memory here, so this is where their full size can be measured safely.
	var value any
	err = yamlv2.UnmarshalStrict([]byte(d.text), &value)
	if _, lenient := errors.AsType[*yamlv2.TypeError](err); lenient {
		if !mergeKey.MatchString(d.text) { // a merge repeats keys on purpose
			repeated = inFile(err)
		}
		err = yamlv2.Unmarshal([]byte(d.text), &value)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("it is not valid YAML: %w%s", inFile(err), hint(d.text))
	}
	if err := measure(value, 0, new(0)); err != nil {
		return nil, nil, err
	}
	data, err = yaml.YAMLToJSON([]byte(d.text))
	return data, repeated, err
}

var hints = []struct {
	sign *regexp.Regexp
	text string
}{
	{regexp.MustCompile(`(?m)^ *\t`), "; indent with spaces, not tabs"},
	{regexp.MustCompile(`(schedule:|-) +[*@]`), "; put a schedule that starts with * or @ in quotes"},
	{regexp.MustCompile("[\u00a0\u201c\u201d]"), "; replace curly quotes and no-break spaces with plain ones"},
}

func hint(text string) string {
	for _, h := range hints {
		if h.sign.MatchString(text) {
			return h.text
		}
	}
	return ""
}

// measure holds a decoded value to the limits.
func measure(value any, depth int, size *int) (err error) {
	text, _ := value.(string)
	if *size += len(text) + 1; *size > MaxSize {
		return errors.New("it is over 16 MiB with its aliases written out")
	}
	if depth > MaxDepth {
		return fmt.Errorf("it is nested more than %d deep", MaxDepth)
	}
	if v := reflect.ValueOf(value); v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		for key, item := range v.Seq2() {
			if err := cmp.Or(measure(key.Interface(), depth, size), measure(item.Interface(), depth+1, size)); err != nil {
				return err
			}
		}
	}
	return nil
}
