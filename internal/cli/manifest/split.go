package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// split returns the documents of a file. JSON is tried first, since a stream of JSON values is not valid YAML.
func split(text string) []document {
	if documents, isJSON := splitJSON(text); isJSON {
		return documents
	}
	return splitYAML(text)
}

func splitJSON(text string) (documents []document, isJSON bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	lastLine := 1
	for {
		offset := decoder.InputOffset()
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		lastLine += strings.Count(text[offset:decoder.InputOffset()], "\n")
		firstLine := lastLine - bytes.Count(value, []byte("\n"))
		documents = append(documents, document{text: string(value), line: firstLine, isJSON: true})
	}
}

// splitYAML gives each document the text that the user wrote. To write its nodes
// out again could change the quoting, and with that what kubectl takes it to mean.
func splitYAML(text string) []document {
	lines := slices.Collect(strings.Lines(text))
	for i, line := range lines {
		// The decoder refuses any version but 1.1, and the version makes no difference to the result.
		if strings.HasPrefix(line, "%YAML ") {
			lines[i] = "\n"
		}
	}

	var documents []document
	for start := 0; start < len(lines); {
		for _, length := range documentLengths(lines[start:]) {
			documents = append(documents, yamlDocument(lines[start:start+length], start+1))
			start += length
		}
	}
	return documents
}

// documentLengths returns the number of lines in each document, as far as the decoder gets.
//
// The decoder cannot go on after a syntax error. The document that it was at is then taken to end
// at the next marker, so that the caller can start again there, and one bad document hides no other.
func documentLengths(lines []string) []int {
	decoder := yaml.NewDecoder(&lineReader{lines: lines})
	var lengths []int
	start := 0
	for {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return append(lengths, len(lines)-start)
		}
		if err != nil {
			return append(lengths, linesUntilMarker(lines[start:]))
		}
		// A first document that has no marker starts with the comments above it.
		next := node.Line - 1
		if next > start && hasMarker(lines[next]) {
			lengths = append(lengths, next-start)
			start = next
		}
	}
}

// linesUntilMarker counts the first line, and those after it up to the next marker.
func linesUntilMarker(lines []string) int {
	index := slices.IndexFunc(lines[1:], hasMarker)
	if index < 0 {
		return len(lines)
	}
	return 1 + index
}

// markerLength is that of "---", which starts a document, and of "...", which ends one.
const markerLength = 3

func hasMarker(line string) bool {
	if !strings.HasPrefix(line, "---") && !strings.HasPrefix(line, "...") {
		return false
	}
	rest := line[markerLength:]
	return rest == "" || strings.ContainsAny(rest[:1], " \t\n")
}

// yamlDocument leaves out the markers around a document and the empty lines above it,
// so that its line is the one on which a reader would say that it starts.
func yamlDocument(lines []string, firstLine int) document {
	text := strings.Join(lines[:linesUntilMarker(lines)], "")
	if hasMarker(text) {
		text = text[markerLength:]
		// The space after a marker belongs to the marker, and is no indentation.
		if strings.HasPrefix(text, " ") || strings.HasPrefix(text, "\t") {
			text = text[1:]
		}
	}
	body := strings.TrimLeft(text, "\n")
	emptyLines := len(text) - len(body)
	return document{text: body, line: firstLine + emptyLines}
}

// unicodeBreaks hides the characters that YAML counts as line breaks and editors do not.
var unicodeBreaks = strings.NewReplacer("\u0085", " ", "\u2028", " ", "\u2029", " ")

// A lineReader feeds lines to the decoder so that its line numbers are positions among them.
// It does not join them first, since the decoder may stop after a few.
type lineReader struct {
	lines   []string
	current strings.Reader
}

func (r *lineReader) Read(buffer []byte) (int, error) {
	if r.current.Len() == 0 && len(r.lines) > 0 {
		r.current.Reset(unicodeBreaks.Replace(r.lines[0]))
		r.lines = r.lines[1:]
	}
	return r.current.Read(buffer)
}
