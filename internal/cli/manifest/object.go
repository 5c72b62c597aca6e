package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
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
}

func (o *Object) String() string {
	name := path.Join(o.GetNamespace(), o.GetName())
	return strings.TrimSpace(fmt.Sprintf("%s:%d: %s %s", o.File, o.Line, o.GetKind(), name))
}

// Into decodes the object into a typed value.
func (o *Object) Into(value any) error {
	data, err := json.Marshal(o.Object)
	if err != nil {
		return err
	}
	return kjson.Unmarshal(data, value)
}

// objectsIn returns the value itself, or its items if it is a List or an array.
// On an error it also returns the objects that came before.
//
// The API server leaves out the type of the items in a list such as a JobList, so those get itemType.
func objectsIn(value any, itemType metav1.TypeMeta) ([]unstructured.Unstructured, error) {
	switch value := value.(type) {
	case nil:
		return nil, nil

	case []any:
		var objects []unstructured.Unstructured
		for _, item := range value {
			found, err := objectsIn(item, itemType)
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
			return objectsIn(items, metav1.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: itemKind})
		}
		if object.GetKind() == "" && itemType.Kind != "" {
			object.SetGroupVersionKind(itemType.GroupVersionKind())
		}
		return []unstructured.Unstructured{object}, nil

	default:
		return nil, errors.New("this is not a Kubernetes object, but a bare value")
	}
}
