package kube

import (
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Drafts are objects of custom kinds that are not stored, or not in that form.
type Drafts map[Resource][]*unstructured.Unstructured

// WithDrafts returns a client whose lists have the drafts in place of the stored objects with their names.
// So code that reads the cluster can be asked "what if". A list's selectors do not apply to the drafts.
func (c *Client) WithDrafts(drafts Drafts) *Client {
	supposing := *c
	supposing.drafts = drafts
	return &supposing
}

// listWithDrafts is List for a resource that has some.
func listWithDrafts[T any](ctx context.Context, c *Client, r Resource, q Query, visit func(*T)) error {
	stored, err := All[unstructured.Unstructured](ctx, c.WithDrafts(nil), r, q)
	if err != nil {
		return err
	}
	var objects []*unstructured.Unstructured
	for _, draft := range c.drafts[r] {
		if placesOf([]Query{r.Ref(q.Namespace, q.Name).Query()}).include(draft.GetNamespace(), draft.GetName()) {
			objects = append(objects, draft)
		}
	}
	drafted := objects
	for _, object := range stored {
		if !slices.ContainsFunc(drafted, func(d *unstructured.Unstructured) bool { return r.Of(d) == r.Of(object) }) {
			objects = append(objects, object)
		}
	}
	for _, object := range objects {
		data, _ := object.MarshalJSON() // it came from JSON
		decoded := new(T)
		if err := json.Unmarshal(data, decoded); err != nil {
			return err
		}
		visit(decoded)
	}
	return nil
}
