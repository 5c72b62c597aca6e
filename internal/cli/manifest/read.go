// Package manifest reads Kubernetes objects from files as people really save them.
package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// The limits on input.
const (
	MaxSize  = 16 << 20 // of a file, and of a document with its aliases written out
	MaxDepth = 100
)

// An Object is one of any kind, with where it was found.
type Object struct {
	unstructured.Unstructured
	File string
	Line int // of its document
	// Repeated names a key that the document has twice, which matters only if the object does.
	Repeated error
}

func (o *Object) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s:%d: %s %s", o.File, o.Line, o.GetKind(), path.Join(o.GetNamespace(), o.GetName())))
}

// Into decodes the object.
func (o *Object) Into(value any) error {
	data, err := json.Marshal(o.Object)
	return cmp.Or(err, kjson.Unmarshal(data, value))
}

// Read reads files, folders with all below them, and "-" for stdin. It goes on past a file that it cannot read.
func Read(paths []string, stdin io.Reader) (objects []*Object, err error) {
	var errs []error
	add := func(name string, r io.Reader, named bool) {
		found, err := readFile(name, r)
		for _, o := range found {
			if o.GetKind() != "" || o.GetAPIVersion() != "" {
				objects = append(objects, o)
			} else if named || o.Object["Kind"] != nil { // a folder may hold other YAML too
				errs = append(errs, fmt.Errorf("%s this is not a Kubernetes object: it has no kind, in lower case", o))
			}
		}
		errs = append(errs, err)
	}
	for _, root := range paths {
		if root == "-" {
			add("standard input", stdin, true)
			continue
		}
		names, err := expand(root)
		errs = append(errs, err)
		for _, name := range names {
			file, err := os.Open(name)
			if errs = append(errs, err); err == nil {
				add(name, file, name == root)
				file.Close()
			}
		}
	}
	if err = errors.Join(errs...); err == nil && len(objects) == 0 {
		err = fmt.Errorf("%s: there are no objects in it", strings.Join(paths, ", "))
	}
	return objects, err
}

func expand(root string) (names []string, err error) {
	if info, err := os.Stat(root); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []string{root}, nil
	}
	err = filepath.WalkDir(root+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, filepath.Clean(name) == filepath.Clean(root):
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !strings.HasPrefix(entry.Name(), ".") && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			names = append(names, name)
		}
		return err
	})
	return names, err
}

func readFile(name string, r io.Reader) (objects []*Object, err error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err == nil && len(data) > MaxSize {
		err = errors.New("it is over 16 MiB; split it")
	}
	if err == nil { // PowerShell saves as UTF-16
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err == nil && (!utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0) {
		err = errors.New("it is not text in UTF-8; save it as that")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var errs []error
	for _, d := range split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(data))) {
		value, repeated, err := d.decode()
		if err == nil {
			err = unwrap(value, metav1.TypeMeta{}, func(fields map[string]any) {
				objects = append(objects, &Object{unstructured.Unstructured{Object: fields}, name, d.line, repeated})
			})
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s:%d: %w", name, d.line, err))
		}
	}
	return objects, errors.Join(errs...)
}

// unwrap finds the objects in a document: itself, or the items of a List or an array.
func unwrap(value any, implied metav1.TypeMeta, found func(map[string]any)) error {
	switch v := value.(type) {
	case nil:
	case []any:
		for _, item := range v {
			if err := unwrap(item, implied, found); err != nil {
				return err
			}
		}
	case map[string]any:
		o := unstructured.Unstructured{Object: v}
		items, hasItems := v["items"]
		if kind, isList := strings.CutSuffix(o.GetKind(), "List"); isList && hasItems {
			return unwrap(items, metav1.TypeMeta{APIVersion: o.GetAPIVersion(), Kind: kind}, found)
		}
		if o.GetKind() == "" && implied.Kind != "" {
			o.SetGroupVersionKind(implied.GroupVersionKind())
		}
		found(v)
	default:
		return errors.New("this is not a Kubernetes object, but a bare value")
	}
	return nil
}
