package kube

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// A FieldPath names a field of an object, from the top.
type FieldPath []string

func (p FieldPath) path() fieldpath.Path {
	path := make(fieldpath.Path, len(p))
	for i := range p {
		path[i].FieldName = &p[i]
	}
	return path
}

func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := fieldpath.NewSet()
	_ = set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) // the server drops managed fields that cannot be read
	return set
}

// Owns reports whether an entry of the managed fields has the field at that path, or one below it. None has the empty path.
func Owns(entry metav1.ManagedFieldsEntry, path FieldPath) bool {
	if entry.FieldsV1 == nil || len(path) == 0 {
		return false
	}
	// An entry can be kilobytes long, and most do not so much as mention the field.
	if !bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+path[len(path)-1]+`"`)) {
		return false
	}
	fields := fieldsOf(entry)
	return fields.RecursiveDifference(fieldpath.NewSet(path.path())).Size() < fields.Size()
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
		if entry.Manager != FieldManager || !slices.ContainsFunc(paths, func(path FieldPath) bool { return Owns(entry, path) }) {
			kept = append(kept, entry)
			continue
		}
		hasChanged = true
		given := fieldpath.NewSet()
		for _, path := range paths {
			given.Insert(path.path())
		}
		if rest := fieldsOf(entry).RecursiveDifference(given); !rest.Empty() {
			data, _ := rest.ToJSON() // it came from JSON
			entry.FieldsV1 = metav1.NewFieldsV1(string(data))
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
