package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// An Object is a Kubernetes object of any kind, with the place where it was found.
type Object struct {
	unstructured.Unstructured
	File string
	// Line is the line on which the object's document starts.
	Line int
	// Repeated names a key that the document has twice. Reading does not fail
	// on that, because the object may be of a kind that the caller skips.
	Repeated error
	// InFolder says that the user named only a folder above its file.
	InFolder bool

	place place
}

func (o *Object) String() string {
	return o.At(o.Line)
}

// At names the object, and one line of its file. An object from a cluster has no file.
func (o *Object) At(line int) string {
	name := strings.TrimSpace(o.GetKind() + " " + path.Join(o.GetNamespace(), o.GetName()))
	if o.File == "" {
		return name
	}
	return strings.TrimSpace(fmt.Sprintf("%s:%d: %s", o.File, line, name))
}

// Into decodes the object into a typed value.
func (o *Object) Into(value any) error {
	data, err := json.Marshal(o.Object)
	if err != nil {
		return err
	}
	return kjson.Unmarshal(data, value)
}

// An item is an object, with its path in the document.
type item struct {
	object unstructured.Unstructured
	path   []string
}

var errBareValue = errors.New("this is not a Kubernetes object, but a bare value")

// objectsIn returns the value itself, or its items if it is a List or an array.
// On an error it also returns the objects that came before.
//
// The API server leaves out the type of the items in a list such as a JobList, so those get itemType.
func objectsIn(value any, itemType metav1.TypeMeta, path []string) ([]item, error) {
	switch value := value.(type) {
	case nil:
		return nil, nil

	case []any:
		var objects []item
		for i, element := range value {
			found, err := objectsIn(element, itemType, append(slices.Clip(path), strconv.Itoa(i)))
			objects = append(objects, found...)
			if err != nil {
				return objects, err
			}
		}
		return objects, nil

	case map[string]any:
		object := unstructured.Unstructured{Object: value}
		items, hasItems := value["items"]
		itemKind, isList := strings.CutSuffix(object.GetKind(), "List")
		if isList && hasItems {
			itemType := metav1.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: itemKind}
			return objectsIn(items, itemType, append(slices.Clip(path), "items"))
		}
		if hasItems && strings.EqualFold(object.GetKind(), "List") {
			return nil, fmt.Errorf("kind: %q is mistyped; write List", object.GetKind())
		}
		if object.GetKind() == "" && itemType.Kind != "" {
			object.SetGroupVersionKind(itemType.GroupVersionKind())
		}
		return []item{{object: object, path: path}}, nil

	default:
		return nil, errBareValue
	}
}
