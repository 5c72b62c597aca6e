package kube

import (
	"bytes"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A FieldPath names a field of an object, from the top.
type FieldPath []string

// fieldSet is one level of an entry of the managed fields.
type fieldSet map[string]json.RawMessage

func readFieldSet(data []byte) fieldSet {
	var set fieldSet
	_ = json.Unmarshal(data, &set) // the server drops managed fields that cannot be read
	return set
}

// Owns reports whether an entry of the managed fields has the field at that path. None has the empty path.
func Owns(entry metav1.ManagedFieldsEntry, path FieldPath) bool {
	if entry.FieldsV1 == nil || len(path) == 0 {
		return false
	}
	data := entry.FieldsV1.GetRawBytes()
	// An entry can be kilobytes long, and most do not so much as mention the field.
	if !bytes.Contains(data, []byte(`"f:`+path[len(path)-1]+`"`)) {
		return false
	}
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

// Disown returns the managed fields less our ownership of those paths, or nil if we have none of them.
func Disown(entries []metav1.ManagedFieldsEntry, paths ...FieldPath) []metav1.ManagedFieldsEntry {
	var kept []metav1.ManagedFieldsEntry
	var hasChanged bool
	for _, entry := range entries {
		for _, path := range paths {
			if entry.Manager == FieldManager && Owns(entry, path) {
				entry.FieldsV1 = metav1.NewFieldsV1(string(without(entry.FieldsV1.GetRawBytes(), path)))
				hasChanged = true
			}
		}
		if entry.FieldsV1 == nil || len(entry.FieldsV1.GetRawBytes()) > 0 {
			kept = append(kept, entry)
		}
	}
	if !hasChanged {
		return nil
	}
	if len(kept) == 0 {
		return []metav1.ManagedFieldsEntry{{}} // the server takes an empty list for "no change"
	}
	return kept
}

// without returns a set of fields less the one at path, or nil if that leaves none.
func without(data []byte, path FieldPath) []byte {
	if len(path) == 0 {
		return nil
	}
	set, key := readFieldSet(data), "f:"+path[0]
	if set[key] = without(set[key], path[1:]); set[key] == nil {
		delete(set, key)
	}
	if len(set) == 0 {
		return nil
	}
	rest, _ := json.Marshal(set) // it came from JSON
	return rest
}
