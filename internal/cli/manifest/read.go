// Package manifest reads Kubernetes objects from files as people really save them.
//
// A file is turned into text, the text is split into documents, and each document
// is decoded with kubectl's own libraries, so that it means the same to both.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// extensions are those of the files that are read from a folder.
var extensions = []string{".yaml", ".yml", ".json"}

// Read reads files, folders with all below them, and "-" for stdin.
// It goes on past what it cannot read, so it may return both objects and an error.
func Read(paths []string, stdin io.Reader) ([]*Object, error) {
	var r reader
	for _, path := range paths {
		if path == "-" {
			r.readStream(source{name: "standard input"}, stdin)
		} else {
			r.readPath(path)
		}
	}
	if len(r.errs) == 0 && len(r.objects) == 0 {
		return nil, fmt.Errorf("%s: there are no objects in it", strings.Join(paths, ", "))
	}
	return r.objects, errors.Join(r.errs...)
}

// A reader collects the objects and the errors of many files.
type reader struct {
	objects []*Object
	errs    []error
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

// filesBelow lists the YAML and JSON files below a folder, except for hidden ones such as those in .git.
func filesBelow(folder string) ([]string, error) {
	// Without the separator, WalkDir would not enter a folder that is a symbolic link.
	root := folder + string(filepath.Separator)
	var names []string
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == root {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || entry.IsDir() {
			return nil
		}
		if slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
			names = append(names, name)
		}
		return nil
	})
	return names, err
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
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("%s: %w", from.name, err))
		return
	}
	for _, doc := range split(text) {
		if err := r.readDocument(from, doc); err != nil {
			r.errs = append(r.errs, fmt.Errorf("%s:%d: %w", from.name, doc.line, err))
		}
	}
}

func (r *reader) readDocument(from source, doc document) error {
	content, err := doc.decode()
	if err != nil {
		return err
	}
	found, err := objectsIn(content.value, metav1.TypeMeta{})
	for _, object := range found {
		r.add(from, &Object{Unstructured: object, File: from.name, Line: doc.line, Repeated: content.repeatedKey})
	}
	return err
}

func (r *reader) add(from source, object *Object) {
	hasType := object.GetKind() != "" || object.GetAPIVersion() != ""
	if hasType {
		r.objects = append(r.objects, object)
		return
	}
	kindIsMistyped := object.Object["Kind"] != nil
	if from.inFolder && !kindIsMistyped {
		return
	}
	r.errs = append(r.errs, fmt.Errorf("%s this is not a Kubernetes object: it has no kind, in lower case", object))
}

// plainLines gives all lines one ending. It also drops the byte-order marks
// that are left inside a file which was joined from several.
var plainLines = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "")

// readText reads UTF-8, or UTF-16 with a byte-order mark, which is how PowerShell saves.
func readText(stream io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(stream, MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", errors.New("it is over 16 MiB; split it")
	}
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return "", errors.New("it is not text in UTF-8; save it as that")
	}
	return plainLines.Replace(string(text)), nil
}
