package manifest

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// A place is where an object is in its document. The path is empty unless it is an item of a list.
type place struct {
	lines *lineFinder
	path  []string
}

// unicodeBreaks hides the characters that YAML counts as line breaks and editors do not.
var unicodeBreaks = strings.NewReplacer("\u0085", " ", "\u2028", " ", "\u2029", " ")

// A lineFinder parses a document again for the positions of its fields, if anyone asks for one.
type lineFinder struct {
	document
	root func() *yaml.Node
	// keys has the position of each key, in the mappings that have been searched.
	keys map[*yaml.Node]map[string]int
}

func newLineFinder(doc document) *lineFinder {
	return &lineFinder{document: doc, keys: map[*yaml.Node]map[string]int{}, root: sync.OnceValue(func() *yaml.Node {
		var parsed yaml.Node
		if err := yaml.Unmarshal([]byte(unicodeBreaks.Replace(doc.text)), &parsed); err != nil || len(parsed.Content) == 0 {
			return &yaml.Node{Line: 1}
		}
		return parsed.Content[0]
	})}
}

// A Field is where a value is written.
type Field struct {
	Line int
	// HasVariable says that it is one value, with a ${VARIABLE}, which Flux or envsubst would replace.
	HasVariable bool
}

// FieldAt finds a field by its keys and indices. If it is absent, the result is the nearest field around it.
func (o *Object) FieldAt(path ...string) Field {
	if o.place.lines == nil {
		return Field{Line: o.Line}
	}
	node := o.place.lines.root()
	line := node.Line
	for _, step := range slices.Concat(o.place.path, path) {
		child, childLine := o.place.lines.childOf(node, step)
		if child == nil {
			break
		}
		node, line = child, childLine
	}
	return Field{Line: o.place.lines.line + line - 1, HasVariable: strings.Contains(node.Value, "${")}
}

// childOf returns an item of a sequence with its line, or a value of a mapping with the line of its key.
func (f *lineFinder) childOf(node *yaml.Node, step string) (child *yaml.Node, line int) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind == yaml.SequenceNode {
		index, err := strconv.Atoi(step)
		if err != nil || index < 0 || index >= len(node.Content) {
			return nil, 0
		}
		return node.Content[index], node.Content[index].Line
	}
	if f.keys[node] == nil {
		f.keys[node] = map[string]int{}
		for i := len(node.Content) - 2; i >= 0; i -= 2 {
			f.keys[node][node.Content[i].Value] = i
		}
	}
	i, isThere := f.keys[node][step]
	if !isThere {
		return nil, 0
	}
	return node.Content[i+1], node.Content[i].Line
}
