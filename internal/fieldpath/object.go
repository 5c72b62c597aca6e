package fieldpath

import (
	"encoding/json"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// An Object is of any kind.
type Object struct {
	metav1.PartialObjectMetadata
	// Fields are all of it, for paths to read.
	Fields map[string]any
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Object) UnmarshalJSON(data []byte) error {
	return errors.Join(json.Unmarshal(data, &o.PartialObjectMetadata), kjson.Unmarshal(data, &o.Fields))
}
