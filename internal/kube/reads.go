package kube

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
)

// This file and watched.go let a pass read ahead. A large list takes seconds, so it is made before the instant,
// and watched until then. The pass at the instant reads again only the namespaces in which something has changed.

// Reads are the lists that one pass has made.
type Reads struct {
	// earlier is what is still good of the lists of the pass before.
	earlier map[listKey]staleList

	mu    sync.Mutex
	lists map[listKey]keptList
}

// A listKey is what two lists must have in common for one to stand in for the other.
type listKey struct {
	resource Resource
	query    Query
	kept     reflect.Type
}

// A keptList is never changed.
type keptList struct {
	// items is a []named[U], for the U in its key.
	items   any
	version string
	// places are those whose objects it has kept.
	places places
}

// A staleList is right but for some namespaces.
type staleList struct {
	keptList
	changedIn sets.Set[string]
}

type readsKey struct{}

// WithReads has the lists under the returned context noted in r, and answered from its earlier ones where they can be.
// Their keep functions must give the same for the same object, and what they return must never be changed.
func WithReads(ctx context.Context, r *Reads) context.Context {
	return context.WithValue(ctx, readsKey{}, r)
}

// Afresh undoes WithReads.
func Afresh(ctx context.Context) context.Context {
	return WithReads(ctx, nil)
}

func readsOf(ctx context.Context) *Reads {
	reads, _ := ctx.Value(readsKey{}).(*Reads)
	return reads
}

// listOrReuse is listAll under the context's Reads, if it has any.
func listOrReuse[T, U any](
	ctx context.Context, c *Client, r Resource, q Query, wanted places, keep func(*T) (named[U], bool),
) ([]named[U], error) {
	reads := readsOf(ctx)
	if reads == nil {
		items, _, err := listAll(ctx, c, r, q, keep)
		return items, err
	}

	key := listKey{resource: r, query: q, kept: reflect.TypeFor[U]()}
	var items []named[U]
	var version string
	var err error
	if earlier, ok := reads.earlier[key]; ok && earlier.places.IsSuperset(wanted.Set) {
		version = earlier.version
		items, err = bringUpToDate(ctx, c, key, earlier, keep)
	} else {
		items, version, err = listAll(ctx, c, r, q, keep)
	}
	if err != nil || version == "" { // a single object has no version to watch from
		return items, err
	}

	reads.mu.Lock()
	defer reads.mu.Unlock()
	if reads.lists == nil {
		reads.lists = map[listKey]keptList{}
	}
	reads.lists[key] = keptList{items: items, version: version, places: wanted}
	return items, nil
}

// bringUpToDate returns the items of an earlier list, with those of the namespaces that have changed read again.
func bringUpToDate[T, U any](
	ctx context.Context, c *Client, key listKey, earlier staleList, keep func(*T) (named[U], bool),
) ([]named[U], error) {
	items := earlier.items.([]named[U])
	if earlier.changedIn.Len() == 0 {
		return items, nil
	}
	items = slices.DeleteFunc(slices.Clone(items), func(o named[U]) bool { return earlier.changedIn.Has(o.namespace) })
	answers := Map(c, slices.Collect(maps.Keys(earlier.changedIn)), func(namespace string) answer[U] {
		q := key.query
		q.Namespace = namespace
		objects, _, err := listAll(ctx, c, key.resource, q, keep)
		return answer[U]{objects: objects, err: err}
	})
	for _, a := range answers {
		if a.err != nil {
			return nil, a.err
		}
		items = append(items, a.objects...)
	}
	return items, nil
}
