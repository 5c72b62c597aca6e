package kube

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// fieldSet is one level of an entry of the managed fields.
type fieldSet map[string]json.RawMessage

func readFieldSet(data []byte) fieldSet {
	var set fieldSet
	_ = json.Unmarshal(data, &set) // the server drops managed fields that cannot be read
	return set
}

// Owns reports whether an entry of the managed fields has the field at that path.
func Owns(entry metav1.ManagedFieldsEntry, path ...string) bool {
	if entry.FieldsV1 == nil {
		return false
	}
	data := entry.FieldsV1.GetRawBytes()
	for _, name := range path {
		var found bool
		if data, found = readFieldSet(data)["f:"+name]; !found {
			return false
		}
	}
	return true
}

// WasWrittenByUs reports whether we own any field of an object.
func WasWrittenByUs(object metav1.Object) bool {
	isOurs := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == FieldManager }
	return slices.ContainsFunc(object.GetManagedFields(), isOurs)
}

// WithoutOurSpec returns the managed fields less our ownership of the spec, or nil if we have none.
func WithoutOurSpec(entries []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	isOurs := func(e metav1.ManagedFieldsEntry) bool { return e.Manager == FieldManager && Owns(e, "spec") }
	if !slices.ContainsFunc(entries, isOurs) {
		return nil
	}
	var kept []metav1.ManagedFieldsEntry
	for _, entry := range entries {
		if !isOurs(entry) {
			kept = append(kept, entry)
			continue
		}
		rest := readFieldSet(entry.FieldsV1.GetRawBytes())
		delete(rest, "f:spec")
		if len(rest) > 0 {
			data, _ := json.Marshal(rest) // it came from JSON
			entry.FieldsV1 = metav1.NewFieldsV1(string(data))
			kept = append(kept, entry)
		}
	}
	if len(kept) == 0 {
		return []metav1.ManagedFieldsEntry{{}} // the server takes an empty list for "no change"
	}
	return kept
}
