package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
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
		// A directive belongs to the document after it, and makes no difference to a Kubernetes object.
		if strings.HasPrefix(line, "%YAML ") || strings.HasPrefix(line, "%TAG ") {
			lines[i] = "\n"
		}
	}

	// YAML lets no value have a marker at the start of a line. So each one ends a document, and a bad one hides no other.
	var documents []document
	for start := 0; start < len(lines); {
		length := linesUntilMarker(lines[start:])
		documents = append(documents, yamlDocument(lines[start:start+length], start+1))
		start += length
	}
	return documents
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
	text := strings.Join(lines, "")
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
