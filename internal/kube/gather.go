package kube

import (
	"cmp"
	"context"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// fewQueries is the most queries that are cheaper one by one than as a single list.
const fewQueries = 8

// Found is the answer to one query.
type Found[U any] struct {
	Items []U
	Err   error
}

// Gather answers many queries on one resource with a number of requests that
// grows with pages, not with queries. Each query has its own error.
func Gather[T any, PT interface {
	*T
	metav1.Object
}, U any](ctx context.Context, c *Client, r Resource, queries []Query, keep func(*T) (U, bool)) map[Query]Found[U] {
	queries = slices.Compact(slices.SortedFunc(slices.Values(queries), func(a, b Query) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Selector, b.Selector))
	}))
	found := make(map[Query]Found[U], len(queries))
	if len(queries) > fewQueries {
		// A grant for some namespaces only forbids the wide list, but not the narrow ones.
		if err := gatherWide[T, PT](ctx, c, r, queries, keep, found); !apierrors.IsForbidden(err) {
			return found
		}
	}
	var mu sync.Mutex
	_ = Each(c, queries, func(q Query) error {
		items, err := List(ctx, c, r, q, keep)
		mu.Lock()
		defer mu.Unlock()
		found[q] = Found[U]{items, err}
		return nil
	})
	return found
}

func gatherWide[T any, PT interface {
	*T
	metav1.Object
}, U any](ctx context.Context, c *Client, r Resource, queries []Query, keep func(*T) (U, bool), found map[Query]Found[U]) error {
	type place struct{ namespace, name string }
	type wish struct {
		Query
		selector labels.Selector
	}
	wide, wishes := Query{Namespace: queries[0].Namespace, Selector: queries[0].Selector}, map[place][]wish{}
	for _, q := range queries {
		if q.Namespace != wide.Namespace {
			wide.Namespace = ""
		}
		if q.Selector != wide.Selector {
			wide.Selector = ""
		}
		selector, err := labels.Parse(q.Selector)
		if found[q] = (Found[U]{Err: err}); err == nil {
			wishes[place{q.Namespace, q.Name}] = append(wishes[place{q.Namespace, q.Name}], wish{q, selector})
		}
	}
	type answer struct {
		item U
		to   []Query
	}
	answers, err := List(ctx, c, r, wide, func(object *T) (a answer, ok bool) {
		o := PT(object)
		for _, p := range []place{{o.GetNamespace(), o.GetName()}, {o.GetNamespace(), ""}, {"", o.GetName()}, {}} {
			for _, w := range wishes[p] {
				if w.selector.Matches(labels.Set(o.GetLabels())) {
					a.to = append(a.to, w.Query)
				}
			}
		}
		if len(a.to) > 0 {
			a.item, ok = keep(object)
		}
		return a, ok
	})
	if err != nil {
		for _, q := range queries {
			found[q] = Found[U]{Err: err}
		}
	}
	for _, a := range answers {
		for _, q := range a.to {
			found[q] = Found[U]{Items: append(found[q].Items, a.item)}
		}
	}
	return err
}
