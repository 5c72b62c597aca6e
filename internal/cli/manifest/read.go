// Package manifest reads Kubernetes objects from files as people really save them.
//
// A file is turned into text, the text is split into documents, and each document
// is decoded with kubectl's own libraries, so that it means the same to both.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An Interest says which documents a command is looking for. A folder holds many others, and their faults are not its business.
type Interest struct {
	// Words are in lower case. A document that has one of them is meant for the command, even if it cannot be read.
	Words []string
	// KindOf, if set, may give a kind to a document that has none.
	KindOf func(document map[string]any) string
}

func (i Interest) isMentionedIn(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(i.Words, func(word string) bool { return strings.Contains(text, word) })
}

// Found is what the files hold.
type Found struct {
	Objects []*Object
	// Skipped are the documents in folders that are not whole objects.
	Skipped []Skipped
}

// A Skipped document is a template, a patch, or the like.
type Skipped struct {
	File string
	Line int
	// What is a noun, such as "Helm template".
	What string
	// IsOfInterest says that it seems to be meant for the command.
	IsOfInterest bool
}

// Read reads files, folders with all below them, and "-" for stdin.
// It goes on past what it cannot read, so it may return both objects and an error.
func Read(paths []string, stdin io.Reader, interest Interest) (Found, error) {
	r := reader{interest: interest}
	for _, path := range paths {
		if path == "-" {
			r.readStream(source{name: "standard input"}, stdin)
		} else {
			r.readPath(path)
		}
	}
	r.skipPatches()
	if len(r.errs) == 0 && len(r.Objects) == 0 && len(r.Skipped) == 0 {
		return Found{}, fmt.Errorf("%s: there are no objects in it", strings.Join(paths, ", "))
	}
	return r.Found, errors.Join(r.errs...)
}

// A reader collects the objects and the errors of many files.
type reader struct {
	Found
	interest Interest
	errs     []error
	// patchFiles are those that a kustomization applies as patches.
	patchFiles []string
}

// A source is a file, or standard input.
type source struct {
	name string
	// inFolder says that the user named only a folder above it, which may hold other YAML too.
	inFolder bool
}

func (r *reader) readPath(path string) {
	info, err := os.Stat(path)
	if err != nil {
		r.errs = append(r.errs, err)
		return
	}
	if !info.IsDir() {
		r.readFile(source{name: path})
		return
	}
	names, err := filesBelow(path)
	if err != nil {
		r.errs = append(r.errs, err)
	}
	for _, name := range names {
		r.readFile(source{name: name, inFolder: true})
	}
}

func (r *reader) readFile(from source) {
	file, err := os.Open(from.name)
	if err != nil {
		r.errs = append(r.errs, err)
		return
	}
	defer file.Close()
	r.readStream(from, file)
}

func (r *reader) readStream(from source, stream io.Reader) {
	text, err := readText(stream)
	if err != nil && from.inFolder && text != "" && !r.interest.isMentionedIn(text) {
		r.skip(from, document{line: 1}, otherDocument)
		return
	}
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("%s: %w", from.name, err))
		return
	}
	if from.inFolder && hasTemplateAction(text) && isInChart(from.name) {
		r.skip(from, document{text: text, line: 1}, helmTemplate)
		return
	}
	for _, doc := range split(text) {
		err := r.readDocument(from, doc)
		switch {
		case err == nil:
		case from.inFolder && errors.Is(err, errTemplate):
			r.skip(from, doc, helmTemplate)
		case from.inFolder && !r.interest.isMentionedIn(doc.text):
			r.skip(from, doc, otherDocument)
		default:
			r.errs = append(r.errs, fmt.Errorf("%s:%d: %w", from.name, doc.line, err))
		}
	}
}

func (r *reader) readDocument(from source, doc document) error {
	content, err := doc.decode()
	if err != nil {
		return err
	}
	items, err := objectsIn(content.value, metav1.TypeMeta{}, nil)
	lines := newLineFinder(doc)
	for _, item := range items {
		object := &Object{Unstructured: item.object, File: from.name, Line: doc.line, Repeated: content.repeatedKey}
		object.InFolder = from.inFolder
		object.place = place{lines: lines, path: item.path}
		r.add(from, doc, object)
	}
	return err
}

func (r *reader) add(from source, doc document, object *Object) {
	if object.GetKind() == "" && r.interest.KindOf != nil {
		if kind := r.interest.KindOf(object.Object); kind != "" {
			object.SetKind(kind)
		}
	}
	r.patchFiles = append(r.patchFiles, patchFilesOf(object)...)

	hasType := object.GetKind() != "" || object.GetAPIVersion() != ""
	kindIsMistyped := object.Object["Kind"] != nil && r.interest.isMentionedIn(doc.text)
	switch {
	case from.inFolder && isEncrypted(object):
		r.skip(from, doc, encryptedFile)
	case hasType:
		r.Objects = append(r.Objects, object)
	case from.inFolder && !kindIsMistyped:
		r.skip(from, doc, otherDocument)
	default:
		r.errs = append(r.errs, fmt.Errorf("%s this is not a Kubernetes object: it has no kind, in lower case", object))
	}
}

func (r *reader) skip(from source, doc document, what string) {
	skipped := Skipped{File: from.name, Line: doc.line, What: what}
	skipped.IsOfInterest = what != otherDocument && r.interest.isMentionedIn(doc.text)
	// A list of JSON patches has many items, and is still one document.
	if last := len(r.Skipped) - 1; last < 0 || r.Skipped[last] != skipped {
		r.Skipped = append(r.Skipped, skipped)
	}
}

// plainLines gives all lines one ending. It also drops the byte-order marks
// that are left inside a file which was joined from several.
var plainLines = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "")

// readText reads UTF-8, or UTF-16 with a byte-order mark, which is how PowerShell saves.
// If it refuses the file, it returns the bytes that it has read with the error.
func readText(stream io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(stream, MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return string(data), errors.New("it is over 16 MiB; split it")
	}
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return string(data), errors.New("it is not text in UTF-8; save it as that")
	}
	return plainLines.Replace(string(text)), nil
}
