package kube

import (
	"encoding/json"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// unreadable marks, in memory only, a policy that was read without its spec. No real annotation can have this key.
const unreadable = "unreadable spec"

// Unreadable returns why a policy's spec could not be read, if it could not.
func Unreadable(policy metav1.Object) error {
	if cause, ok := policy.GetAnnotations()[unreadable]; ok {
		return fmt.Errorf("a value in the spec is out of range: %s", cause)
	}
	return nil
}

// decode reads JSON. A schema lets through some values that Go's types cannot
// hold, and such a policy must not fail the list that it is in.
func decode(data []byte, into any) error {
	cause := json.Unmarshal(data, into)
	policy, ok := into.(interface {
		metav1.Object
		Common() *v1alpha1.PolicyStatus
	})
	var fields map[string]json.RawMessage
	if cause == nil || !ok || json.Unmarshal(data, &fields) != nil {
		return cause
	}
	delete(fields, "spec")
	data, _ = json.Marshal(fields)
	reflect.ValueOf(into).Elem().SetZero()
	if err := json.Unmarshal(data, into); err != nil {
		return err
	}
	policy.SetAnnotations(map[string]string{unreadable: cause.Error()})
	return nil
}

// page is a page of a list in JSON.
type page[T any] struct {
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []*T            `json:"items"`
}

func decodePage[T any](data []byte) (whole page[T], err error) {
	if json.Unmarshal(data, &whole) == nil {
		return whole, nil
	}
	var raw page[json.RawMessage]
	if err := json.Unmarshal(data, &raw); err != nil {
		return whole, err
	}
	whole = page[T]{Metadata: raw.Metadata}
	for _, item := range raw.Items {
		object := new(T)
		if err := decode(*item, object); err != nil {
			return whole, err
		}
		whole.Items = append(whole.Items, object)
	}
	return whole, nil
}
